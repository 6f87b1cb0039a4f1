"""Which sliders the panel has, and in what groups."""

from tui.state.settings import Settings

FAMILY_GROUPS = {"Linear": "linear", "Forest": "forest", "Neighbours": "knn"}
MAIN_GROUPS = {
    "Linear": ("degree", "lambda", "penalty"),
    "Forest": ("trees", "depth", "max-features", "min-leaf"),
    "Neighbours": ("neighbors",),
    "Data": ("problem", "rows", "noise", "cv"),
}
VIEW_GROUPS = {
    "bias-variance": ("Dartboard", ("query-a", "query-b")),
    "ensemble": ("Ensemble", ("bag", "independent", "blend")),
    "descent": ("Descent", ("rate", "steps")),
}
_FAMILIES = {key: family for name, family in FAMILY_GROUPS.items() for key in MAIN_GROUPS[name]}
_FAMILIES |= dict.fromkeys(("rate", "steps", "basis"), "linear")


def groups(settings: Settings) -> dict[str, tuple[str, ...]]:
    """A view's own knobs come first, and the seldom used ones last."""
    name, own = VIEW_GROUPS.get(settings.view, ("", ()))
    more = ["basis", "loss", "bag"]
    if settings.blend:
        more.append("blend")
    if settings.solver == "descent":
        more += ["rate", "steps"]
    return ({name: own} if own else {}) | MAIN_GROUPS | {"More": tuple(key for key in more if key not in own)}


def keys_in_order(settings: Settings) -> list[str]:
    return [key for keys in groups(settings).values() for key in keys]


def family_of(key: str) -> str | None:
    return _FAMILIES.get(key)

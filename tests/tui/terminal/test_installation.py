"""Where numba has nothing in its cache, or nowhere to keep one."""

import re
import shutil
from pathlib import Path

import engine
import tui


def error_of(screen, group):
    return re.search(rf"^{group}\W+CV \d", screen.text, re.MULTILINE)


def test_the_first_run_answers_keys_and_quits_while_kernels_compile(start, tmp_path):
    screen = start("--trees", 10, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    screen.wait_for(lambda: list(tmp_path.glob("cache/trees_*")))
    screen.turn("t", "trees")
    screen.open_dialog("?")
    screen.close_dialog()
    assert not error_of(screen, "Forest")
    screen.press("ctrl+c")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored


def test_kernels_run_from_a_read_only_installation_without_a_home(start, tmp_path, monkeypatch):
    installation, blocked = tmp_path / "installation", tmp_path / "file"
    for package in (engine, tui):
        source = Path(package.__file__).parent
        shutil.copytree(source, installation / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but nobody can make a folder where there is a file.
    for place in [blocked, *(module.with_name("__pycache__") for module in installation.rglob("*.py"))]:
        place.touch()
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    homeless = {"HOME": str(blocked / "home"), "XDG_CACHE_HOME": str(blocked / "cache")}
    screen = start("--neighbors", 3, size=(120, 40), env=homeless, cwd=installation)
    screen.wait_for(lambda: error_of(screen, "Neighbours"))
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert b"Traceback" not in screen.output

"""Figures as SVG, PDF or PNG. Importing this loads matplotlib, so do that only on use."""

import logging

# Its remarks on font caches and weights would otherwise land on standard error, from the moment it is imported.
logging.getLogger("matplotlib").addHandler(logging.NullHandler())

from tui.render.plots.page import draw_page, to_svg  # noqa: E402

__all__ = ["draw_page", "to_svg"]

"""A map of errors over two knobs."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.patheffects import withStroke

from engine.messages import format_number
from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Heat
from tui.render.cells.heat import RATIOS, shades_of
from tui.render.plots.axes import LINE, NAME_ROOM, TICK_ROOM, framed, typeset
from tui.render.plots.panel import SMALL, Panel, widest
from tui.render.plots.styles import point_look

SWATCH = 12


def draw_heat(panel: Panel, heat: Heat) -> None:
    if not np.isfinite(heat.values).any():
        return
    lowest, colours = float(np.nanmin(heat.values)), colormaps["viridis_r"].resampled(len(RATIOS) + 1)
    shades = np.ma.masked_where(np.isnan(heat.values), shades_of(heat.values, lowest))
    floors = [format_number(lowest * ratio) for ratio in (1, *RATIOS)[: shades.max() + 1]]
    key = panel.inset(panel.width - widest(floors, SMALL) - SWATCH - 4, 6, 0, TICK_ROOM + LINE + NAME_ROOM)
    step = key.height / len(floors)
    for shade, floor in enumerate(floors):
        key.box(key.left, key.bottom - (shade + 1) * step, SWATCH, step, to_hex(colours(shade)))
        key.text(key.left + SWATCH + 4, key.bottom - shade * step, floor, styles.MUTED, SMALL)

    x, y = _axis(heat.x_name, heat.x_labels, heat.x_marked), _axis(heat.y_name, heat.y_labels)
    axes, _, _ = framed(panel.inset(right=key.width), x, y)
    up, across = (np.linspace(0, 1, count + 1) for count in heat.values.shape)
    axes.grid(False)
    # Edges in the cells' own colours close the hairline gaps that viewers leave between them.
    axes.pcolormesh(across, up, shades, cmap=colours, vmin=-0.5, vmax=len(RATIOS) + 0.5, ec="face", lw=0.3)
    for cell, style in ((heat.best, styles.BEST), (heat.here, styles.HERE_ON_MAP)):
        if cell:
            halo = [withStroke(linewidth=3.5, foreground="white")]
            axes.plot(x.unit(cell[1]), y.unit(cell[0]), path_effects=halo, clip_on=False, **point_look(style))


def _axis(name: str, labels: Sequence[str], marked: Sequence[bool] = ()) -> Axis:
    named = tuple((float(at), typeset(label)) for at, label in enumerate(labels) if not marked or marked[at])
    return Axis(name, -0.5, len(labels) - 0.5, named=named, only_named=True)

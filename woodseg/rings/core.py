"""From a survey to the boundaries along a core, a wedge or part of a disc."""

from dataclasses import replace

import numpy as np

from woodseg.maps import OUTWARDS, Look, Maps, Window
from woodseg.rings.course import midline, wood_width_px
from woodseg.rings.rays import Transect
from woodseg.rings.reading import read_rings, working_zoom
from woodseg.rings.straighten import Straightened
from woodseg.rings.survey import MOST_ZOOM, Survey
from woodseg.rings.trace import Traced, trace_edge, trace_rings
from woodseg.rings.unrolled import unroll
from woodseg.tasks import KEPT_RING_MAPS

RAYS = 33
# Shares of the wood's width that are read and that are traced, since its rims are rough.
READ_SHARE, TRACED_SHARE = 0.88, 0.56
WIDEST_READ, WIDEST_TRACED = 192, 48  # pixels of the maps
CLOSER = 1.6
CLARITY_WEIGHT = 5  # against the outward direction, in choosing the bark end
FAR_AWAY_PX = 1e7  # a pith from which outwards is along the path
LOG = []
STEPS_BACK = 2


def trace_core(
    pixels: np.ndarray, found: Survey, look: Look, path_xy: np.ndarray | None, reverse: bool
) -> Traced:
    """Trace along `path_xy`, given from the pith end, or along the middle of the wood."""
    chosen = path_xy is not None
    path_xy = midline(found) if path_xy is None else path_xy
    width_px = wood_width_px(found, path_xy)
    path = Transect(path_xy, READ_SHARE * width_px, RAYS)
    length_px = path.stations_px[-1]
    straight = Straightened.cut(pixels, path, max(width_px, 0.1 * length_px))

    size_px = min(2 * length_px, 30 * width_px)
    if found.is_slender:  # start near the zoom at which the wood was recognised
        size_px = max(size_px, 400 / found.scene.window.zoom)
    probes = straight.at(np.linspace(0.1, 0.9, 6) * length_px)
    zoom = working_zoom(
        straight.pixels, look, probes, None, found.brightness, size_px * straight.zoom
    )
    zoom = min(zoom * CLOSER, MOST_ZOOM)
    box = straight.at(np.array([-FAR_AWAY_PX, FAR_AWAY_PX])) + OUTWARDS * WIDEST_READ / 2 / zoom
    window = Window.over(straight.pixels.shape, zoom, box)

    def read(pith_xy: np.ndarray | None) -> Maps:
        return look(straight.pixels, [window], pith_xy, found.brightness)[0]

    piths = straight.at(np.array([-FAR_AWAY_PX, FAR_AWAY_PX]))
    backwards, near = False, None
    if not chosen:
        looks = [read(pith_xy) for pith_xy in piths]
        ends = (
            window.from_image(straight.at(np.array([0, length_px])))[:, 0]
            .round()
            .astype(int)
            .clip(0)
        )
        backwards, turn = _way_out(read(None), *looks, slice(*ends))
        LOG[:] = [straight, window, ends, found.brightness, looks]
        if turn is not None:
            turn_px = straight.along_px(window.to_image(np.array([turn, 0]))[0])
            path = path.part(0, turn_px) if backwards else path.part(turn_px, length_px)
        backwards = backwards != reverse
        near = looks[backwards]
    maps = read_rings(
        straight.pixels, look, window, piths[int(backwards)], found.brightness, near, STEPS_BACK
    )
    maps = straight.bent_back(maps, KEPT_RING_MAPS, pixels.shape)

    strip = replace(path, width_px=min(TRACED_SHARE * width_px, WIDEST_TRACED / maps.window.zoom))
    strip = strip.reversed() if backwards else strip
    length_px = strip.stations_px[-1]
    unrolled = unroll(
        maps, strip, length_px + (0 if chosen else 0.02 * length_px + 8 / maps.window.zoom)
    )
    # Whatever it looks like, wood that more wood follows is not the end of the core.
    to_go = 0.9 - np.arange(unrolled.wood.shape[1]) * unrolled.step_px / length_px
    edge = trace_edge(unrolled, np.clip(5 * to_go, 0, 1 if chosen else 0.45)[None])
    return Traced(maps, strip, *trace_rings(unrolled, edge))


def _way_out(unguided: Maps, ahead: Maps, back: Maps, wood: slice) -> tuple[bool, int | None]:
    """Whether the bark lies to the left, and the column at which the path passes the pith."""
    outwards = unguided["outward_x"][:, wood].mean(0)
    # Read the right way round, rings end more clearly than read the wrong way.
    clear_ahead, clear_back = ((maps["boundary"][:, wood] ** 3).mean(0) for maps in (ahead, back))
    outwards = (
        outwards
        + CLARITY_WEIGHT * (clear_ahead - clear_back) / (clear_ahead + clear_back + 1e-9).mean()
    )
    turn = int(np.argmin(np.cumsum(outwards)))
    # Doubt about a stretch is no reason to cut a core short: at a pith, the rings turn too.
    near = np.s_[:, max(wood.start + turn - 8, 0) : wood.start + turn + 8]
    at_pith = (
        unguided["pith"][near].max() > 0.3
        or np.abs(unguided["outward_y"][near].mean(1)).mean() > 0.6
    )
    inside = 0.08 < turn / len(outwards) < 0.92
    if at_pith and inside and min(outwards[turn:].mean(), -outwards[:turn].mean()) > 0.4:
        return turn > len(outwards) / 2, wood.start + turn
    return bool(outwards.mean() < 0), None

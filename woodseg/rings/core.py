"""From a survey to the boundaries along a core, a wedge or part of a disc."""

import cv2
import numpy as np

from woodseg.maps import Maps, Window
from woodseg.rings.rays import Transect
from woodseg.rings.reading import working_zoom
from woodseg.rings.survey import Look, Survey
from woodseg.rings.trace import Traced, trace_edge, trace_rings
from woodseg.rings.unrolled import unroll

RAYS = 33
WIDEST_STRIP = 48  # pixels of the maps
CORE_ASPECT = 2.2


def trace_core(
    shape: tuple[int, ...], found: Survey, look: Look, path_xy: np.ndarray | None, reverse: bool
) -> Traced:
    """Trace along `path_xy`, given from the pith end, or along the middle of the wood."""
    chosen = path_xy is not None
    path_xy = _midline(found) if path_xy is None else path_xy
    width_px = _width_px(found, path_xy)
    guess = Transect(path_xy, width_px, RAYS)
    length_px = guess.stations_px[-1]
    probes = guess.points(np.linspace(0.1, 0.9, 6)[None] * length_px)[RAYS // 2]
    zoom = working_zoom(shape, look, probes, None, found.brightness, min(length_px, 25 * width_px))
    strip = Transect(path_xy, min(0.6 * width_px, WIDEST_STRIP / zoom), RAYS)
    margin_px = max(width_px, 96 / zoom)
    box = np.array([path_xy.min(0) - margin_px, path_xy.max(0) + margin_px])
    window = Window.over(shape, zoom, box)
    if not chosen:
        strip = _pith_to_bark(strip, look(window, None, found.brightness), reverse)

    # Seen from far behind the path's start, outwards is along the path.
    behind = strip.points(np.array([[-3 * margin_px]]))[RAYS // 2, 0]
    maps = look(window, behind, found.brightness)
    length_px = strip.stations_px[-1]
    unrolled = unroll(maps, strip, length_px + (0 if chosen else 0.02 * length_px + 8 / zoom))
    # Whatever it looks like, wood that more wood follows is not the end of the core.
    to_go = 0.9 - np.arange(unrolled.wood.shape[1]) * unrolled.step_px / length_px
    edge = trace_edge(unrolled, np.clip(5 * to_go, 0, 0.45)[None])
    return Traced(maps, strip, *trace_rings(unrolled, edge))


def _midline(found: Survey) -> np.ndarray:
    """Down the middle of a long piece; across the rings of a squat one."""
    points = found.scene.window.to_image(np.argwhere(found.wood)[:, ::-1])
    centre = points.mean(0)
    spreads, axes = np.linalg.eigh(np.cov((points - centre).T))
    slender = spreads[1] > CORE_ASPECT**2 * spreads[0] and not found.is_half_disc
    outward = np.array(
        [found.scene[name][found.wood].mean() for name in ("outward_x", "outward_y")]
    )
    ahead = axes[:, 1] if slender else outward / max(np.linalg.norm(outward), 1e-9)
    aside = ahead[::-1] * (-1, 1)
    along, across = (points - centre) @ ahead, (points - centre) @ aside
    half_px = 0.5 / found.scene.window.zoom
    if not slender:
        along = along[np.abs(across) <= np.abs(across).min() + 3 * half_px]
        return centre + np.array([[along.min() - half_px], [along.max() + half_px]]) * ahead
    stations = np.linspace(along.min() - half_px, along.max() + half_px, 9)
    bend = np.polynomial.Polynomial.fit(along, across, 3 if spreads[1] > 100 * spreads[0] else 1)
    return centre + stations[:, None] * ahead + bend(stations)[:, None] * aside


def _width_px(found: Survey, path_xy: np.ndarray) -> float:
    """How wide the wood typically is along the path."""
    padded = np.pad(found.wood, 1).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    on_path = np.zeros(found.wood.shape, np.uint8)
    cv2.polylines(
        on_path, [found.scene.window.from_image(path_xy).round().astype(np.int32)], False, 1
    )
    depths = depth[(on_path > 0) & found.wood]
    return max(2 * float(np.median(depths)) if depths.size else 0, 4) / found.scene.window.zoom


def _pith_to_bark(strip: Transect, maps: Maps, reverse: bool) -> Transect:
    """Turn the path to run outwards. If it passes the pith, keep its longer side."""
    distances_px = np.linspace(0, strip.stations_px[-1], 400)[None]
    x, y, wood = maps.sample(("outward_x", "outward_y", "wood"), strip.points(distances_px))
    ahead = strip.directions(distances_px)
    gained = np.cumsum((wood * (x * ahead[..., 0] + y * ahead[..., 1])).mean(0))
    turn = int(np.argmin(gained))
    forwards, backwards = gained[-1] - gained[turn], -gained[turn]
    turn_px = distances_px[0, turn]
    # Doubt about a few rings is no reason to cut a core short.
    if min(forwards / max(400 - turn, 1), backwards / (turn + 1)) > 0.3 and 30 < turn < 370:
        turn_xy = strip.points(np.array([[turn_px]]))[strip.count // 2]
        outer = (strip.stations_px - turn_px) * (1 if (forwards > backwards) != reverse else -1)
        path_xy = np.vstack([turn_xy, strip.path_xy[np.argsort(outer)][np.sort(outer) > 0]])
        if len(path_xy) > 1:
            return Transect(path_xy, strip.width_px, strip.count)
    return Transect(
        strip.path_xy[:: 1 if (gained[-1] > 0) != reverse else -1], strip.width_px, strip.count
    )

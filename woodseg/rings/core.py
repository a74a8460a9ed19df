"""From a survey to the boundaries along a core, a wedge or part of a disc."""

from dataclasses import replace

import cv2
import numpy as np

from woodseg.maps import Maps, Window
from woodseg.rings.rays import Transect
from woodseg.rings.reading import read_rings, working_zoom
from woodseg.rings.survey import Look, Survey
from woodseg.rings.trace import Traced, trace_edge, trace_rings
from woodseg.rings.unrolled import unroll

RAYS = 33
WIDEST_STRIP = 48  # pixels of the maps
CLARITY_WEIGHT = 5  # against the outward direction, in choosing the bark end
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
    size_px = min(2 * length_px, 30 * width_px)
    if found.is_slender:  # start near the zoom at which the wood was recognised
        size_px = max(size_px, 400 / found.scene.window.zoom)
    zoom = working_zoom(shape, look, probes, None, found.brightness, size_px)
    strip = Transect(path_xy, min(0.6 * width_px, WIDEST_STRIP / zoom), RAYS)
    margin_px = max(width_px, 96 / zoom)
    box = np.array([path_xy.min(0) - margin_px, path_xy.max(0) + margin_px])
    window = Window.over(shape, zoom, box)

    def behind(path: Transect) -> np.ndarray:
        """A pith from which outwards is along the path."""
        return path.points(np.array([[-3 * margin_px]]))[RAYS // 2, 0]

    near = None
    if not chosen:
        [unguided] = look([window], None, found.brightness)
        strip, outwards = _longer_side(strip, unguided)
        # Read the right way round, rings end more clearly than read the wrong way.
        ways = (strip, strip.reversed())
        looks = [look([window], behind(way), found.brightness)[0] for way in ways]
        ahead, back = map(_clarity, ways, looks)
        backwards = bool(outwards + CLARITY_WEIGHT * (ahead - back) / (ahead + back) < 0) != reverse
        strip, near = ways[backwards], looks[backwards]
    maps = read_rings(shape, look, zoom, box, behind(strip), found.brightness, near)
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


def _along(strip: Transect, maps: Maps, *names: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """Distances along the whole strip, a pixel of the maps apart, and the maps there."""
    distances_px = np.arange(0, strip.stations_px[-1], 1 / maps.window.zoom)[None]
    return distances_px, maps.sample(names, strip.points(distances_px))


def _clarity(strip: Transect, maps: Maps) -> float:
    return float(np.mean(_along(strip, maps, "boundary")[1][0] ** 3)) + 1e-9


def _longer_side(strip: Transect, maps: Maps) -> tuple[Transect, float]:
    """Cut a path where it passes the pith. Also gives, from -1 to 1, how far it runs outwards."""
    distances_px, (x, y, pith) = _along(strip, maps, "outward_x", "outward_y", "pith")
    ahead = strip.directions(distances_px)
    outwards = (x * ahead[..., 0] + y * ahead[..., 1]).mean(0)
    turn = int(np.argmin(np.cumsum(outwards)))
    # Doubt about a stretch is no reason to cut a core short: at a pith, the rings turn too.
    near = np.s_[:, max(turn - 8, 0) : turn + 8]
    sideways = (y * ahead[..., 0] - x * ahead[..., 1])[near].mean(1)
    at_pith = pith[near].max() > 0.3 or np.abs(sideways).mean() > 0.6
    inside = 0.08 < turn / len(outwards) < 0.92
    if at_pith and inside and min(outwards[turn:].mean(), -outwards[:turn].mean()) > 0.4:
        if turn > len(outwards) / 2:
            strip, turn = strip.reversed(), len(outwards) - 1 - turn
        turn_xy = strip.points(distances_px[:, turn : turn + 1])[RAYS // 2]
        beyond = strip.path_xy[strip.stations_px > distances_px[0, turn]]
        return replace(strip, path_xy=np.vstack([turn_xy, beyond])), 1.0
    return strip, float(outwards.mean())

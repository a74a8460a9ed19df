"""From a survey to the boundaries along a core, a wedge or part of a disc."""

from dataclasses import replace

import cv2
import numpy as np

from woodseg.maps import OUTWARDS, Look, Maps, Window
from woodseg.rings.course import midline, wood_width_px
from woodseg.rings.direction import BEHIND, find_way_out
from woodseg.rings.rays import Transect
from woodseg.rings.reading import read_rings, working_zoom
from woodseg.rings.straighten import Straightened
from woodseg.rings.survey import MOST_ZOOM, Survey
from woodseg.rings.trace import Traced, trace_edge, trace_rings
from woodseg.rings.unrolled import unroll
from woodseg.tasks import KEPT_RING_MAPS

RAYS = 33
# Shares of the wood's width that are read and that are traced, since its rims are rough.
READ_SHARE, TRACED_SHARE = 0.88, 0.7
WIDEST_READ, WIDEST_TRACED = 192, 48  # pixels of the maps
# A core has few pixels and no way round a flaw, so it is read from closer by, and at more sizes.
CLOSER, STEPS_BACK = 1.6, 2
# A last band that is less like wood than this, and ends less clearly than it starts, is bark.
LEAST_WOOD, FAINTER_BY = 0.75, 0.2


def trace_core(
    pixels: np.ndarray, found: Survey, look: Look, path_xy: np.ndarray | None, reverse: bool
) -> Traced:
    """Trace along `path_xy`, given from the pith end, or along the middle of the wood."""
    chosen = path_xy is not None
    path_xy = midline(found) if path_xy is None else path_xy
    width_px = wood_width_px(found, path_xy)
    path = Transect(path_xy, READ_SHARE * width_px, RAYS)
    straight = Straightened.cut(pixels, path, max(width_px, 0.1 * path.length_px))
    window = _working_window(straight, found, look, width_px)

    leftwards = False
    if not chosen:
        ends_x = straight.at(np.array([0, path.length_px]))[:, 0]
        leftwards, pith_x = find_way_out(straight.pixels, look, window, ends_x, found.brightness)
        if pith_x is not None:  # the longer side is measured
            pith_px = float(straight.along_px(np.array(pith_x)))
            path = path.part(0, pith_px) if leftwards else path.part(pith_px, path.length_px)
        leftwards = leftwards != reverse
    behind = BEHIND[int(leftwards)]
    maps = _read_both_ways_up(straight.pixels, look, window, behind, found.brightness)
    maps = straight.bent_back(maps, pixels.shape)

    strip = replace(path, width_px=min(TRACED_SHARE * width_px, WIDEST_TRACED / maps.window.zoom))
    return _trace_strip(maps, strip.reversed() if leftwards else strip, chosen)


def _working_window(straight: Straightened, found: Survey, look: Look, width_px: float) -> Window:
    length_px = straight.path.length_px
    size_px = min(2 * length_px, 30 * width_px)
    if found.is_slender:  # start near the zoom at which the wood was recognised
        size_px = max(size_px, 400 / found.scene.window.zoom)
    probes, size_px = straight.at(np.linspace(0.1, 0.9, 6) * length_px), size_px * straight.zoom
    zoom = working_zoom(straight.pixels, look, probes, None, found.brightness, size_px)
    zoom = min(zoom * CLOSER, MOST_ZOOM)
    middle_row = straight.at(straight.along_px(np.array([0, straight.pixels.shape[1]])))
    return Window.over(straight.pixels.shape, zoom, middle_row + OUTWARDS * WIDEST_READ / 2 / zoom)


def _read_both_ways_up(
    pixels: np.ndarray, look: Look, window: Window, pith_xy: np.ndarray, brightness: float
) -> Maps:
    """The mean of two readings has fewer of the lines that one imagines in a narrow strip."""
    cut = pixels[window.top : window.bottom, window.left : window.right]
    whole = replace(Window.over(cut.shape, 1), width=window.width, height=window.height)
    upright, turned = (
        read_rings(picture, look, whole, behind, brightness, STEPS_BACK).planes
        for picture, behind in ((cut, pith_xy), (cv2.flip(cut, -1), -pith_xy))
    )
    means = (
        cv2.addWeighted(upright[name], 0.5, cv2.flip(turned[name], -1), 0.5, 0)
        for name in KEPT_RING_MAPS
    )
    return Maps(window, dict(zip(KEPT_RING_MAPS, means, strict=True)))


def _trace_strip(maps: Maps, strip: Transect, chosen: bool) -> Traced:
    beyond_px = 0 if chosen else 0.02 * strip.length_px + 8 / maps.window.zoom
    unrolled = unroll(maps, strip, strip.length_px + beyond_px)
    # Whatever it looks like, wood that more wood follows is not the end of the core.
    to_go = 0.9 - np.arange(unrolled.wood.shape[1]) * unrolled.step_px / strip.length_px
    edge = trace_edge(unrolled, np.clip(5 * to_go, 0, 1 if chosen else 0.45)[None])
    distances_px, confidence = trace_rings(unrolled, edge)
    if len(confidence) > 1 and confidence[-2] - confidence[-1] > FAINTER_BY:
        start, stop = (distances_px[-2:].mean(1) / unrolled.step_px).astype(int)
        if unrolled.wood[:, start : stop + 1].mean() < LEAST_WOOD:
            distances_px, confidence = distances_px[:-1], confidence[:-1]
    return Traced(maps, strip, distances_px, confidence)

"""Maps to rings, with no network: the route for images and for benchmark masks alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from woodseg.maps import Maps
from woodseg.models.outputs import MASK_CLASSES
from woodseg.models.thresholds import RingThresholds
from woodseg.rings.doubt import COUNT_EVIDENCE
from woodseg.rings.rays import Rays
from woodseg.rings.sequence.decide import decide
from woodseg.rings.sequence.evidence import Candidates, band_means
from woodseg.rings.state import OuterEnd
from woodseg.rings.trace import edge as edges
from woodseg.rings.trace.boundaries import as_pixels, trace_candidates, trace_rings
from woodseg.rings.trace.breaks import find_breaks
from woodseg.rings.trace.unrolled import unroll

# What measuring and editing read, and so what a result keeps.
KEPT_MAPS = ("background", "boundary", "latewood", "wood", "gap")
NARROWEST_UNFINISHED_STEPS = 2.5
LEAST_NEAR_MISS = 0.003
# Unless one line is clearer than `boundary` by this, all are noise that happens to line up.
# The grain of a board also gives lines, but unlike a disc's they do not close.
CLEARER_ON_A_DISC, CLEARER_ON_A_CORE = 0.1, 0.2


class Search(NamedTuple):
    """Where to look for boundaries."""

    rays: Rays
    length_px: float  # along each ray
    # From distances in pixels, what a first look at the scene adds to the chance of wood there.
    prior: Callable[[np.ndarray], np.ndarray] = np.zeros_like
    stop_px: float = np.inf  # where a person's path ends, if the wood goes on
    vouched_for: bool = False  # a person says that there are rings


@dataclass(frozen=True, eq=False)
class Traced:
    """Every line that may be a boundary, and how the wood ends. Lines are (line, ray)."""

    rays: Rays
    lines_px: np.ndarray
    candidates: Candidates
    edge_px: np.ndarray  # of all the wood, with any unfinished ring
    least_unfinished_px: float
    broken_px: np.ndarray
    in_bark: bool
    in_view: bool


def rings_from_maps(maps: Maps, search: Search, thresholds: RingThresholds) -> dict[str, Any]:
    """The fields of a `RingState` for the rings that a model's maps show. Empty if there are none.

    Maps that have only the two classes are cut at one threshold.
    """
    if "wood" not in maps.planes:
        unrolled, _ = unroll(maps, search.rays, search.length_px)
        lines = trace_rings(unrolled, edges.beyond_marks(unrolled), thresholds.boundary)
        return {"rays": search.rays, "distances_px": as_pixels(unrolled, lines)}
    kept = Maps(maps.window, {name: maps.planes[name] for name in KEPT_MAPS})
    fields = decided(traced := trace(maps, search, thresholds), thresholds)
    found = traced.candidates
    above_haze = found.confidence - found.inside["boundary"] > thresholds.boundary / 2
    inner = (found.confidence * above_haze)[: found.edge]
    least = thresholds.boundary + (CLEARER_ON_A_DISC if search.rays.closed else CLEARER_ON_A_CORE)
    if not search.vouched_for and not (inner > least).any():
        return {}
    return fields | {"maps": kept}


def trace(maps: Maps, search: Search, thresholds: RingThresholds) -> Traced:
    names = "wood", "unfinished", "bark", "phloem"
    unrolled, (wood, unfinished, bark, phloem) = unroll(maps, search.rays, search.length_px, *names)
    along_px, in_pixels = unrolled.distances_px, unrolled.in_pixels
    bark += phloem
    wood += search.prior(along_px) * (1 - bark)
    edge, outermost = (edges.trace_edge(unrolled, plane) for plane in (wood - unfinished, wood))
    cut = edges.at_frame(unrolled, outermost)
    in_bark = bool(np.mean(edges.outside(bark, outermost, 4) > 0.4) > 0.25)
    broken_px = np.zeros((0, len(edge)))
    if unrolled.closed:
        ends_px, lost_px = find_breaks(maps, search.rays, in_pixels(edges.rough_edge(wood)), cut)
        if lost_px.any():
            broken_px = np.where(
                lost_px > 0, in_pixels(unrolled.in_steps(ends_px) - 4), 2 * along_px[-1]
            )[None]
            whole = along_px < broken_px.T
            unrolled = replace(
                unrolled, seen=unrolled.seen * whole, boundary=unrolled.boundary * whole
            )
            edge = np.where(lost_px > 0, unrolled.in_steps(ends_px + lost_px).astype(int), edge)
        edge = edges.bridged(edge, cut)
    elif outermost.mean() > len(along_px) - 10:
        cut[:] = True

    lines, at_edge = trace_candidates(unrolled, edge, thresholds.boundary)
    if cut.all():
        lines = [line for line in lines if in_pixels(line.steps.mean()) < search.stop_px] or lines
    lines_px = as_pixels(unrolled, lines)
    candidates = Candidates(
        places=lines_px.mean(1) * maps.window.zoom,
        confidence=np.array([line.confidence for line in lines]),
        clearest=np.array([line.clearest for line in lines]),
        inside=band_means(maps, search.rays, lines_px),
        edge=min(at_edge, len(lines) - 1),
        closed=unrolled.closed,
        clear_from=thresholds.boundary,
        zoom=maps.window.zoom,
    )
    edge_px = in_pixels(unrolled.smoothed(outermost.astype(float), 3))
    in_view = bool(cut.mean() < (0.9 if unrolled.closed else 0.5))
    least_px = float(np.median(edge_px - in_pixels(outermost - NARROWEST_UNFINISHED_STEPS)))
    return Traced(search.rays, lines_px, candidates, edge_px, least_px, broken_px, in_bark, in_view)


def decided(traced: Traced, thresholds: RingThresholds) -> dict[str, Any]:
    chances, chosen, hidden, reasons = decide(traced.candidates, thresholds.weights)
    missed = np.setdiff1d(np.flatnonzero(chances > LEAST_NEAR_MISS), chosen)
    last_px, weights = traced.lines_px[chosen[-1]], thresholds.weights
    goes_on = bool(np.median(traced.edge_px - last_px) > traced.least_unfinished_px)
    outer_end = _outer_end(traced, goes_on)
    unfinished = goes_on and outer_end in ("bark", "waney edge")
    return {
        "rays": traced.rays,
        "distances_px": traced.lines_px[chosen],
        "confidence": chances[chosen],
        "hidden": hidden,
        "reasons": reasons,
        "near_misses_px": traced.lines_px[missed],
        "near_miss_chances": chances[missed],
        "unfinished_px": np.maximum(traced.edge_px, last_px + 0.01)[None][: int(unfinished)],
        "broken_px": traced.broken_px,
        "outer_end": outer_end,
        "count_weights": tuple(weights.get(name, 0) for name in COUNT_EVIDENCE),
    }


def _outer_end(traced: Traced, goes_on: bool) -> OuterEnd:
    """`goes_on` says that there is wood beyond the last boundary."""
    if traced.in_bark:
        return "bark"
    if not traced.in_view:
        return "out of frame"
    # Wood that the network takes for whole rings, yet that ends in no boundary, has been cut.
    candidates = traced.candidates
    return (
        "broken"
        if goes_on and candidates.confidence[candidates.edge] < candidates.clear_from
        else "waney edge"
    )


def mask_maps(mask: np.ndarray) -> Maps:
    """A boundary mask as maps, softened so that each line has a ridge to centre on."""
    maps = Maps.from_mask(mask, MASK_CLASSES["rings"])
    maps.planes["boundary"] = cv2.GaussianBlur(maps.planes["boundary"], (0, 0), 0.8)
    maps.planes["background"] = 255 - maps.planes["boundary"]
    return maps

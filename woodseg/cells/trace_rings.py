"""A section's coarse maps to its annual rings, by the ring tracer."""

from dataclasses import replace

import numpy as np

from woodseg.cells.annual_rings import AnnualRings, rays_across, reach_px
from woodseg.cells.shapes import Directions
from woodseg.maps import Maps, Window
from woodseg.rings.rays import Fan, Rays, as_lines
from woodseg.rings.trace.boundaries import as_pixels, in_order, trace_rings, trace_through
from woodseg.rings.trace.unrolled import Unrolled, unroll

OVERVIEW_PITCH_PX = 3  # the spacing of the files at which a boundary is as wide as the tracer likes
OVERVIEW_MAPS = ["brightness", "wood", "bark", "pith", "boundary", "past_boundary"]
OVERVIEW_MAPS += ["radial_cos2", "radial_sin2"]
# In spacings of the files.
SIDE_OF_BOUNDARY, SNAPPING = 1.5, 2.5
# With less agreement than this, the files turn through over a right angle: the pith is near.
LEAST_PARALLEL = 0.55
LEAST_END_SHARE = 0.5  # of the rays through wood, that must meet bark or pith for it to end a ring


def annual_rings(
    overview: Maps, files: Directions, shape: tuple[int, ...], least: float
) -> AnnualRings:
    """The boundaries whose mean chance is `least` or more, and which way the bark lies."""
    rays, planes = _rays(overview, files, shape), overview.planes
    # Cells that the frame cuts look flattened.
    inner = planes["boundary"][
        OVERVIEW_PITCH_PX:-OVERVIEW_PITCH_PX, OVERVIEW_PITCH_PX:-OVERVIEW_PITCH_PX
    ]
    if inner.size:
        planes = planes | {"boundary": np.pad(inner, OVERVIEW_PITCH_PX)}
    seen = np.maximum(planes["boundary"], (planes["wood"] > 127) * np.uint8(255))
    maps = replace(overview, planes=planes | {"background": seen - planes["boundary"]})
    others = ("wood", "pith", "bark", "past_boundary")
    unrolled, (wood, pith, bark, past) = unroll(maps, rays, reach_px(rays, shape), *others)
    last_step = wood.shape[1] - 1
    lines = trace_rings(unrolled, np.full(rays.count, last_step), least)

    on_rays, side = np.arange(rays.count), SIDE_OF_BOUNDARY * OVERVIEW_PITCH_PX
    vote = 0.0
    for line in lines:
        before, on, after = (
            (on_rays, (line.steps + way * side).round().clip(0, last_step).astype(int))
            for way in (-1, 0, 1)
        )
        vote += float((past[after] - past[before]) @ unrolled.boundary[on])
    in_wood = wood > 0.5
    rays_in_wood = int(in_wood.any(1).sum())
    (pith_first, pith_last), (bark_first, bark_last) = (
        _ends(in_wood, t > 0.5) for t in (pith, bark)
    )
    vote += float(
        np.isfinite([pith_first, bark_last]).sum() - np.isfinite([bark_first, pith_last]).sum()
    )
    ends = (pith_first, bark_last) if vote >= 0 or rays.closed else (bark_first, pith_last)
    ends_px = np.array([_end_line(unrolled, end, rays_in_wood) for end in ends])
    distances_px = as_pixels(unrolled, lines)
    ends_px[0] = np.minimum(ends_px[0], distances_px.min(0, initial=np.inf))
    ends_px[1] = np.maximum(ends_px[1], distances_px.max(0, initial=0))
    knows_bark = rays.closed or abs(vote) > 0.05 * rays_in_wood
    rings = AnnualRings(rays, distances_px, ends_px, bool(knows_bark), None, planes["boundary"])
    return rings if vote >= 0 or rays.closed else rings.reversed()


def _rays(overview: Maps, files: Directions, shape: tuple[int, ...]) -> Rays:
    """A fan from where the files meet, if they do so nearby; otherwise parallel rays."""
    rows, columns = np.nonzero(overview.planes["wood"][::4, ::4] > 127)
    xy = overview.window.to_image(4.0 * np.c_[columns, rows])
    ways, spacing_px = files(xy), 1 / overview.window.zoom
    doubled = ((ways @ (1, 1j)) ** 2).sum() / max(len(ways), 1)
    if abs(doubled) < LEAST_PARALLEL and len(ways) > 10:
        normals = ways[:, ::-1] * (-1, 1)
        pith_xy = np.linalg.lstsq(normals, (normals * xy).sum(1))[0]
        furthest_px = np.linalg.norm(xy - pith_xy, axis=1).max()
        return Fan(pith_xy, int(np.clip(np.pi * furthest_px / spacing_px, 90, 4000)))
    angle = np.angle(doubled) / 2
    return rays_across(shape, np.array([np.cos(angle), np.sin(angle)]), spacing_px)


def _ends(wood: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
    """On each ray, the step at which the wood starts after `other`, and ends before it; or NaN."""
    found, rays = [], np.arange(len(wood))
    for way in (1, -1):
        # The cut that leaves the most of the other tissue before it, and the most wood after.
        lead = (other[:, ::way].astype(np.int32) - wood[:, ::way]).cumsum(1)
        cut = lead.argmax(1)
        wood_after = wood.sum(1) - wood[:, ::way].cumsum(1)[rays, cut]
        sound = (lead[rays, cut] > OVERVIEW_PITCH_PX) & (wood_after > OVERVIEW_PITCH_PX)
        found.append(np.where(sound, cut + 0.5 if way == 1 else wood.shape[1] - 1.5 - cut, np.nan))
    return found


def _end_line(unrolled: Unrolled, steps: np.ndarray, rays_in_wood: int) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(steps))
    if len(known) <= LEAST_END_SHARE * rays_in_wood:
        return np.full(len(steps), np.nan)
    period = len(steps) if unrolled.closed else None
    filled = np.interp(np.arange(len(steps)), known, steps[known], period=period)
    return unrolled.in_pixels(unrolled.smoothed(filled, 2 * OVERVIEW_PITCH_PX))


def boundary_through(
    rings: AnnualRings, xy: np.ndarray, shape: tuple[int, ...], pitch_px: float, files: Directions
) -> np.ndarray:
    """The boundaries with one more. It runs like its neighbours, or else across the files."""
    ray, along_px = rings.on_ray(xy)
    index = int(np.searchsorted(rings.distances_px[:, ray], along_px))
    lower, upper = rings.edges_px[index : index + 2]
    if not np.isnan(lower + upper).any():
        guide = lower + (upper - lower) * (along_px - lower[ray]) / max(upper[ray] - lower[ray], 1)
    elif np.isnan(guide := np.fmax(lower, upper)).any():
        guide = _across_files(rings.rays, ray, along_px, files)
    guide = guide - guide[ray] + along_px
    window = replace(
        Window.over(shape, 1), height=len(rings.evidence), width=rings.evidence.shape[1]
    )
    maps = Maps(window, {"boundary": rings.evidence, "background": 255 - rings.evidence})
    if rings.evidence.any():
        unrolled = unroll(maps, rings.rays, reach_px(rings.rays, shape))[0]
        band = guide - SNAPPING * pitch_px, guide + SNAPPING * pitch_px
        if band[0].min() > 0 and band[1].max() < unrolled.distances_px[-1]:
            guide = trace_through(unrolled, *band, ray, 0.5)
    guide = np.fmin(np.fmax(guide, lower + 0.1), upper - 0.1)
    return in_order(np.insert(rings.distances_px, index, guide, 0))


def _across_files(rays: Rays, ray: int, along_px: float, files: Directions) -> np.ndarray:
    line_px = np.full(rays.count, along_px)
    for _ in range(0 if rays.closed else 3):
        ways = files(as_lines(rays, line_px[None])[0])
        ahead = ways @ rays.directions(np.zeros(1))[0]
        aside = ways @ (rays.directions(np.zeros(1))[0, ::-1] * (-1, 1))
        slopes = (-aside * ahead / (ahead**2).clip(0.2)).cumsum() * rays.spacing_px(line_px)
        line_px = along_px + slopes - slopes[ray]
    return line_px

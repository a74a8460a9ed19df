"""Maps to cells: each whole, apart from its neighbours, and of one class."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from woodseg.cells import pixel_loops
from woodseg.cells.outlines import box_of
from woodseg.maps import Maps
from woodseg.models.thresholds import CellThresholds
from woodseg.tissues import FIBRE, REGIONS, TISSUES, VESSEL

# Areas, in squares of the file spacing.
SMALLEST_LUMEN = 0.03
SMALLEST_VESSEL = 2.3
WIDE_VESSEL = 30
EMPTY_SLIDE = 150
LAYER_BLURS = (1.5, 6, 18)  # in file spacings
LEAST_WOOD_AROUND = 0.6  # with less, an opening is in bark or pith
LEAST_SOLIDITY = 0.85  # of a vessel: tears and empty slide are more ragged


class Split(NamedTuple):
    """Planes at the maps' size, then arrays by label."""

    labels: np.ndarray  # a little wider than the lumina, so that `lumen` decides each outline
    lumen: np.ndarray  # bytes
    analysed: np.ndarray
    regions: np.ndarray
    classes: np.ndarray
    counted: np.ndarray  # or else it lies outside the wood
    sure_vessel: np.ndarray
    area_px: np.ndarray
    centre: np.ndarray  # (x, y) of the box round it


class Lumina(NamedTuple):
    labels: np.ndarray
    area_px: np.ndarray  # by label, as the rest are
    votes: dict[int, np.ndarray]  # by tissue code: the mean of its map, out of 255
    classes: np.ndarray  # the code with the most votes


def find_lumina(maps: Maps, thresholds: CellThresholds) -> Lumina:
    """Every lumen that the class maps show, however unlike a cell it is."""
    lumen = 255 - maps.planes["background"]
    labels, count = _label(lumen, thresholds.sure_lumen)
    area_px = pixel_loops.totals(labels, count, np.ones_like(lumen))
    votes = {
        tissue.code: pixel_loops.totals(labels, count, maps.planes[tissue.name]) / area_px.clip(1)
        for tissue in TISSUES
        if tissue.name in maps.planes
    }
    classes = np.array(list(votes), np.uint8)[np.argmax(list(votes.values()), axis=0)]
    classes[0] = 0
    return Lumina(labels, area_px, votes, classes)


def split_cells(maps: Maps, pitch_px: float, thresholds: CellThresholds) -> Split:
    """The lumina that are plausible cells. `pitch_px` is the files' spacing in the maps' pixels."""
    lumen, (analysed, regions) = 255 - maps.planes["background"], _layers(maps, pitch_px)
    labels, area_px, votes, classes = find_lumina(maps, thresholds)
    count = len(classes)
    wood = pixel_loops.totals(labels, count, analysed.view(np.uint8)) / area_px.clip(1)
    boxes, area = pixel_loops.boxes(labels, count), area_px / pitch_px**2
    cut = (boxes[:, :2] == 0).any(1) | (boxes[:, 2:] == labels.shape).any(1)
    classes[(classes == VESSEL.code) & (area <= SMALLEST_VESSEL / (1 + cut))] = FIBRE.code
    is_open = sum(votes.values()) >= thresholds.mean_lumen
    classes *= (area >= SMALLEST_LUMEN) & (area_px >= 3) & is_open
    counted = (classes > 0) & (wood > 0.5)

    # An opening at the frame that dwarfs every whole vessel is the slide beyond the section.
    widest = max(EMPTY_SLIDE, 6 * area[(classes == VESSEL.code) & counted & ~cut].max(initial=0))
    for label in np.flatnonzero((classes == VESSEL.code) & counted).tolist():
        box, around = (box_of(boxes[label], margin_px) for margin_px in (0, 3 * pitch_px))
        others = labels[around] != label
        in_wood = analysed[around][others].sum() >= LEAST_WOOD_AROUND * others.sum()
        plausible, wide = in_wood and area[label] < widest, area[label] > WIDE_VESSEL
        if not (plausible and _make_whole(label, labels[box], classes, lumen[box], wide)):
            counted[label] = False
            analysed[box] &= labels[box] != label
    lumina = pixel_loops.look_up(counted, labels)
    analysed |= lumina

    pixel_loops.spread(labels, cv2.dilate(lumen, np.ones((3, 3), np.uint8)) > 127, 2)
    sure = (classes == VESSEL.code) & (votes[VESSEL.code] > thresholds.sure_vessel) & ~cut
    centre = (boxes[:, 1::-1] + boxes[:, :1:-1] - 1) / 2
    for region in REGIONS[1:]:
        if region.is_wood:
            regions[(maps.planes[region.name] > 127) & analysed & ~lumina] = region.code
    return Split(labels, lumen, analysed, regions, classes, counted, sure, area_px, centre)


def _layers(maps: Maps, pitch_px: float) -> tuple[np.ndarray, np.ndarray]:
    """The wood, and the codes of bark and pith. These are broad, so each place heeds the next."""
    others = [region for region in REGIONS if not region.is_wood]
    size = maps.window.width, maps.window.height
    coarse = [max(round(side / pitch_px), 1) for side in size]
    planes = [maps.planes[region.name] for region in (REGIONS[0], *others)]
    wood, *rivals = (
        np.sum([cv2.GaussianBlur(small, (0, 0), files) for files in LAYER_BLURS], 0)
        for small in (cv2.resize(p, coarse, interpolation=cv2.INTER_AREA) / 255 for p in planes)
    )
    lead = cv2.resize(np.asarray(wood - sum(rivals), np.float32), size) > 0
    codes = np.array([region.code for region in others], np.uint8)[np.argmax(rivals, axis=0)]
    tissue = reduce(cv2.add, planes) > 127
    beside = cv2.resize(codes, size, interpolation=cv2.INTER_NEAREST) * (tissue & ~lead)
    return tissue & lead, beside


def _label(lumen: np.ndarray, sure_lumen: float) -> tuple[np.ndarray, int]:
    """Lumina grow from their sure cores, so that a faint wall still parts two of them."""
    likely = lumen > 127
    sure = cv2.morphologyEx(
        (lumen > sure_lumen).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
    )
    cores, labels = cv2.connectedComponents(sure, connectivity=4)
    pixel_loops.spread(labels, likely, 1000)
    rest = likely & (labels == 0)
    others, faint = cv2.connectedComponents(rest.view(np.uint8), connectivity=4)
    labels[rest] = faint[rest] + cores - 1
    return labels, cores + others - 1


def _make_whole(
    label: int, labels: np.ndarray, classes: np.ndarray, lumen: np.ndarray, wide: bool
) -> bool:
    """Fill in a vessel's tyloses, dirt and doubt. False if it is too ragged to be a vessel.

    The arrays are views of the vessel's bounding box.
    """
    outlines = cv2.findContours(
        (labels == label).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    if not outlines:  # another vessel has taken it in
        return False
    outline = max(outlines, key=cv2.contourArea)
    hull = cv2.convexHull(outline)
    solidity = cv2.contourArea(outline) / max(cv2.contourArea(hull), 1)
    if solidity < LEAST_SOLIDITY:
        return False
    inside = cv2.fillPoly(np.zeros_like(lumen), [outline], 1) > 0
    if wide and solidity < 0.98:  # a bite out of it is a torn wall
        inside |= (cv2.fillPoly(np.zeros_like(lumen), [hull], 1) > 0) & (
            classes[labels] != VESSEL.code
        )
    lumen[inside & (labels != label)], labels[inside] = 255, label
    return True

"""Maps to cells: each whole, apart from its neighbours, and of one class."""

import cv2
import numpy as np

from woodseg.cells import scans
from woodseg.maps import Maps

CLASS_NAMES = ["background", "fibre", "vessel"]
FIBRE, VESSEL = 1, 2
SURE_LUMEN = 200  # of 255
LEAST_MEAN_LUMEN = 175
# Areas, in squares of the file spacing.
SMALLEST_LUMEN, SMALLEST_VESSEL = 0.03, 1.2
# A hardwood's vessels make up far more of its lumina than this.
LEAST_VESSEL_SHARE = 0.04


def split_cells(
    maps: Maps, shape: tuple[int, ...], pitch_px: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels at the image's size, each label's class, and the analysed area at the maps' size.

    `pitch_px` is the spacing of the files in the maps' pixels.
    """
    lumen = 255 - maps.planes["background"]
    labels, count = _label(lumen)
    fibre, vessel, wood = (
        scans.totals(labels, count, maps.planes[name]) for name in ("fibre", "vessel", "wood")
    )
    area = scans.totals(labels, count, np.ones_like(lumen))
    is_vessel = (vessel > fibre) & (area > SMALLEST_VESSEL * pitch_px**2)
    classes = np.where(is_vessel, VESSEL, FIBRE).astype(np.uint8)
    too_small = area < max(SMALLEST_LUMEN * pitch_px**2, 3)
    classes[too_small | (fibre + vessel < LEAST_MEAN_LUMEN * area) | (wood < 127 * area)] = 0
    classes[0] = 0
    if area[classes == VESSEL].sum() < LEAST_VESSEL_SHARE * area[classes > 0].sum():
        classes[classes == VESSEL] = FIBRE
    _fill_vessels(labels, classes, lumen)
    analysed = (maps.planes["wood"] > 127) | (scans.look_up(classes, labels) > 0)

    # Outlines are cut at full size, from the interpolated map, so they keep sub-pixel positions.
    scans.spread(labels, cv2.dilate(lumen, np.ones((3, 3), np.uint8)) > 127, 2)
    kept = classes > 0
    owners = scans.look_up(np.cumsum(kept, dtype=np.int32) * kept, labels)
    method = cv2.INTER_CUBIC if maps.window.zoom < 1 else cv2.INTER_AREA
    full_lumen = cv2.resize(lumen, (shape[1], shape[0]), interpolation=method)
    return scans.enlarge(owners, full_lumen), np.r_[classes[:1], classes[kept]], analysed


def _label(lumen: np.ndarray) -> tuple[np.ndarray, int]:
    """Lumina grow from their sure cores, so that a faint wall still parts two of them."""
    likely = lumen > 127
    sure = cv2.morphologyEx(
        (lumen > SURE_LUMEN).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
    )
    cores, labels = cv2.connectedComponents(sure, connectivity=4)
    scans.spread(labels, likely, 1000)
    rest = likely & (labels == 0)
    others, faint = cv2.connectedComponents(rest.view(np.uint8), connectivity=4)
    labels[rest] = faint[rest] + cores - 1
    return labels, cores + others - 1


def _fill_vessels(labels: np.ndarray, classes: np.ndarray, lumen: np.ndarray) -> None:
    """Whatever one vessel surrounds, be it a tylosis, dirt or doubt, is part of its lumen."""
    vessels = (scans.look_up(classes, labels) == VESSEL).view(np.uint8)
    outlines, nesting = cv2.findContours(vessels, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for outline, (_, _, _, parent) in zip(outlines, nesting[0] if outlines else [], strict=True):
        round_it = np.unique(labels[outline[:, 0, 1], outline[:, 0, 0]]) if parent >= 0 else []
        if len(round_it) == 1:
            cv2.drawContours(labels, [outline], 0, int(round_it[0]), cv2.FILLED)
            cv2.drawContours(lumen, [outline], 0, 255, cv2.FILLED)


def label_mask(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells of a class mask: labels, and the class of each by a vote of its pixels."""
    lumen = (mask == FIBRE) | (mask == VESSEL)
    count, labels = cv2.connectedComponents(lumen.view(np.uint8), connectivity=4)
    fibre, vessel = (
        scans.totals(labels, count, (mask == kind).view(np.uint8)) for kind in (FIBRE, VESSEL)
    )
    classes = np.where(vessel > fibre, VESSEL, FIBRE).astype(np.uint8)
    classes[0] = 0
    return labels, classes

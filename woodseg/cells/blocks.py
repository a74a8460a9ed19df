"""A slide of any size, read in overlapping blocks whose cells are joined into one image of labels.

Only the labels are as large as the slide. Each cell comes whole from the block in which it lies
furthest from the edge, so none is cut where blocks meet.
"""

from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from woodseg.cells import pixel_loops
from woodseg.cells.split import Split, split_cells
from woodseg.cells.trace_rings import OVERVIEW_MAPS, OVERVIEW_PITCH_PX
from woodseg.maps import OUTWARDS, Maps, Window
from woodseg.models.thresholds import CellThresholds
from woodseg.tissues import FIBRE, VESSEL

# At the working zoom, where the widest vessels are about 500 px across.
BLOCK_PX, OVERLAP_PX = 5120, 640
# Two blocks may place one cell's centre differently, so both may claim the cells this near.
CLAIM_SLACK_PX = 24
MOST_WOOD_PIXELS = 32e6
# With fewer vessels than both of these, the section is a conifer's, and they are wide tracheids.
LEAST_VESSEL_SHARE, FEWEST_SURE_VESSELS = 0.04, 3


class Block(NamedTuple):
    window: Window
    own: np.ndarray  # the part that no other block sees better: two corners, in image pixels


class Plan(NamedTuple):
    shape: tuple[int, ...]  # of the image
    zoom: float
    pitch_px: float  # spacing of the radial files, in image pixels

    @property
    def blocks(self) -> list[Block]:
        return _blocks(self.shape, self.zoom)


def _blocks(shape: tuple[int, ...], zoom: float) -> list[Block]:
    lengths_px = np.array(shape[:2])
    counts = np.ceil((lengths_px * zoom - OVERLAP_PX) / (BLOCK_PX - OVERLAP_PX)).clip(1)
    down, across = map(np.linspace, (0, 0), lengths_px, counts.astype(int) + 1)
    owned = [np.array([x, y]).T for y, x in product(pairwise(down), pairwise(across))]
    margin_px = OUTWARDS * OVERLAP_PX / 2 / zoom
    return [Block(Window.over(shape, zoom, own + margin_px), own) for own in owned]


class Mosaic:
    """The cells of the blocks added so far."""

    def __init__(self, shape: tuple[int, ...], zoom: float, pitch_px: float) -> None:
        self.labels = np.zeros(shape[:2], np.int32)
        wood = Window.over(shape, min(zoom, np.sqrt(MOST_WOOD_PIXELS / self.labels.size)))
        self.wood = np.zeros((wood.height, wood.width), bool)
        self.regions = np.zeros(self.wood.shape, np.uint8)
        coarse = Window.over(shape, OVERVIEW_PITCH_PX / pitch_px)
        planes = np.zeros((len(OVERVIEW_MAPS), coarse.height, coarse.width), np.uint8)
        self.overview = Maps(coarse, dict(zip(OVERVIEW_MAPS, planes, strict=True)))
        self._pitch_px = pitch_px
        self._classes, self._counted = [np.zeros(1, np.uint8)], [np.zeros(1, bool)]
        self._area_by_class, self._sure_vessels = np.zeros(256), 0

    @property
    def classes(self) -> np.ndarray:
        return self.likely_classes * np.concatenate(self._counted)

    @property
    def likely_classes(self) -> np.ndarray:
        """Also of the lumina that lie outside the wood."""
        classes = np.concatenate(self._classes)
        few = self._area_by_class[VESSEL.code] < LEAST_VESSEL_SHARE * self._area_by_class.sum()
        conifer = few and self._sure_vessels < FEWEST_SURE_VESSELS
        return np.where(conifer & (classes == VESSEL.code), np.uint8(FIBRE.code), classes)

    def add(self, block: Block, maps: Maps, thresholds: CellThresholds) -> None:
        window = block.window
        split = split_cells(maps, self._pitch_px * window.zoom, thresholds)
        view = self.labels[window.top : window.bottom, window.left : window.right]
        kept = self._claim(block, split, view)
        numbers = (np.cumsum(kept, dtype=np.int32) + sum(map(len, self._classes)) - 1) * kept
        # Outlines are cut at full size, from the interpolated map, to keep sub-pixel positions.
        method = cv2.INTER_CUBIC if window.zoom < 1 else cv2.INTER_AREA
        lumen = cv2.resize(split.lumen, view.shape[::-1], interpolation=method)
        pixel_loops.paint(view, split.labels, numbers, lumen)

        self._classes.append(split.classes[kept])
        self._counted.append(split.counted[kept])
        counted = kept & split.counted
        self._area_by_class += np.bincount(split.classes[counted], split.area_px[counted], 256)
        self._sure_vessels += int(split.sure_vessel[counted].sum())
        self._paste(self.wood, block, split.analysed)
        self._paste(self.regions, block, split.regions)
        coarse = window.zoomed(self.overview.window.zoom / window.zoom)
        planes = maps.planes | {"wood": split.analysed * np.uint8(255)}
        for name, canvas in self.overview.planes.items():
            size = coarse.width, coarse.height
            self._paste(canvas, block, cv2.resize(planes[name], size, interpolation=cv2.INTER_AREA))
        self.overview.coding.update(maps.coding)

    def _claim(self, block: Block, split: Split, view: np.ndarray) -> np.ndarray:
        """By label: whether it is a cell of this block's own part that no earlier block gave."""
        low, high = block.window.from_image(block.own) + OUTWARDS * CLAIM_SLACK_PX
        kept = (split.classes > 0) & ((low <= split.centre) & (split.centre <= high)).all(1)
        if len(self._classes) > 1:
            size = split.labels.shape[::-1]
            taken = cv2.resize(view, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
            kept &= (
                pixel_loops.totals(split.labels, len(kept), taken.view(np.uint8))
                < split.area_px / 5
            )
        return kept

    def _paste(self, canvas: np.ndarray, block: Block, plane: np.ndarray) -> None:
        """From a plane over the block into its own part of one over the slide, at any sizes."""
        window, targets, sources = block.window, [], []
        for axis, (start, stop) in enumerate(
            [(window.top, window.bottom), (window.left, window.right)]
        ):
            centres = (
                (np.arange(canvas.shape[axis]) + 0.5) * self.labels.shape[axis] / canvas.shape[axis]
            )
            targets.append(slice(*np.searchsorted(centres, block.own[:, 1 - axis])))
            sources.append(
                ((centres[targets[-1]] - start) / (stop - start) * plane.shape[axis]).astype(int)
            )
        canvas[*targets] = plane[sources[0]].take(sources[1], 1)

"""The cells of one micrograph. Every table is worked out afresh, so it follows every edit."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from woodseg.cells import measure, pixel_loops, seasons
from woodseg.cells.annual_rings import AnnualRings, Places, perpendicular, rays_across
from woodseg.cells.outlines import Patch
from woodseg.cells.shapes import Directions, Shapes, measure_shapes, upwards
from woodseg.cells.summarise import iawa_classes, summarise
from woodseg.images import Image
from woodseg.state import State
from woodseg.tissues import FIBRE, REGIONS, TISSUES, VESSEL, are_living, as_analysed, mask_values

SAMPLES_FOR_FRACTIONS = 250_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CellState(State):
    task: ClassVar[str] = "cells"

    all_labels: np.ndarray  # (height, width) 32-bit labels, with lumina that are not counted
    classes: np.ndarray  # by label: its tissue's code, or 0 if it is not counted
    likely_classes: np.ndarray  # what each was found to be, counted or not
    shapes: Shapes
    wood: np.ndarray  # a mask of the analysed area, over the whole image at a coarser resolution
    regions: np.ndarray  # as found: the codes of `tissues.REGIONS`, at the size of `wood`
    rings: AnnualRings
    pitch_px: float  # spacing of the radial files
    patches: tuple[Patch, ...] = ()  # what edits have changed in the original's labels

    @classmethod
    def from_labels(
        cls,
        image: Image,
        model: str,
        labels: np.ndarray,
        classes: np.ndarray,
        pitch_px: float,
        *,
        likely_classes: np.ndarray | None = None,
        wood: np.ndarray | None = None,
        regions: np.ndarray | None = None,
        directions: Directions = upwards,
        rings: AnnualRings | None = None,
    ) -> Self:
        """Measure labels from any source. By default all is one ring, with upright files."""
        wood = np.ones((256, 256), bool) if wood is None else wood
        regions = np.zeros(wood.shape, np.uint8) if regions is None else regions
        shapes = measure_shapes(labels, len(classes), directions, pitch_px, are_living(regions))
        if rings is None:
            [way] = directions(np.array([labels.shape[::-1]]) / 2)
            rings = AnnualRings.none_along(rays_across(labels.shape, way, pitch_px / 3))
        return cls(
            image=image,
            model=model,
            all_labels=labels,
            classes=classes * (shapes.area > 0),
            likely_classes=classes if likely_classes is None else likely_classes,
            shapes=shapes,
            wood=wood,
            regions=regions,
            rings=rings,
            pitch_px=pitch_px,
        )

    def __len__(self) -> int:
        return int(np.count_nonzero(self.classes))

    @property
    def unit(self) -> str:
        return "µm" if self.image.scale else "px"

    @property
    def last_year(self) -> int | None:
        return self.rings.last_year

    @property
    def boundaries(self) -> list[np.ndarray]:
        """Between the annual rings, from the pith outwards: (x, y) points in image pixels."""
        return self.rings.lines(self.all_labels.shape)

    @property
    def mask(self) -> np.ndarray:
        """0 for wall or background, 1 for a fibre's or tracheid's lumen, 2 for a vessel's."""
        return pixel_loops.look_up(mask_values()[self.classes], self.all_labels)

    @property
    def labels(self) -> np.ndarray:
        """Each lumen filled with its CID."""
        if not self.shapes.area[1:][self.classes[1:] == 0].any():
            return self.all_labels  # all are counted, and a copy of a gigapixel slide is dear
        return pixel_loops.look_up(
            np.arange(len(self.classes), dtype=np.int32) * (self.classes > 0), self.all_labels
        )

    @property
    def tissues(self) -> np.ndarray:
        """The codes of `tissues.REGIONS`, at the size of `wood`; 0 for empty slide or a tear."""
        return as_analysed(self.regions, self.wood)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per cell."""
        table, places = self._measured, self._places
        across = perpendicular(places.outward, places.normal, self._pixel)
        starts = self._latewood_starts[places.ring]
        season = np.where(np.isnan(starts), -1, (places.across >= starts) & (starts < 1))
        in_ring = {
            "RING": places.ring + 1,
            "YEAR": pd.array(self.rings.years, "Int64").take(places.ring),
            "RADDISTR": places.since_px * across,
            "RRADDISTR": np.where(self.rings.partial[places.ring], np.nan, 100 * places.across),
            "SEASON": pd.Categorical.from_codes(season, seasons.SEASONS),
        }
        return pd.concat([table.iloc[:, :4], pd.DataFrame(in_ring), table.iloc[:, 4:]], axis=1)

    @cached_property
    def ring_table(self) -> pd.DataFrame:
        """One row per annual ring, from the pith outwards; none if there are no cells."""
        rings, scaled = self.rings, bool(self.image.scale)
        shares, widths = rings.extents(self.wood, self.all_labels.shape, self._pixel)
        areas = shares * self._analysed_area
        table = {
            "RING": np.arange(len(rings)) + 1,
            "YEAR": pd.array(rings.years, "Int64"),
            "PARTIAL": rings.partial,
            "RA": areas / 1e6 if scaled else areas,
            "MRW": widths,
            "EWW": widths * self._latewood_starts,
            "LWW": widths * (1 - self._latewood_starts),
            **summarise(self._measured, self._places.ring, areas, self._weights, scaled),
        }
        return pd.DataFrame(table | {"UNIT": self.unit})[: len(rings) if len(self) else 0]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for the image; none if it has no cells."""
        if not len(self):
            return pd.DataFrame(columns=["CNO", "UNIT"])
        area, scaled = self._analysed_area, bool(self.image.scale)
        whole = np.zeros(len(self), int)
        figures = summarise(self._measured, whole, np.array([area]), self._weights, scaled)
        fractions = self._region_fractions()
        lumina = figures["VESSEL_FRACTION"] + figures["FIBRE_FRACTION"]
        living = sum(fractions[region.column] for region in REGIONS if region.living)
        row = {
            "ANALYSED_AREA": area / 1e6 if scaled else area,
            "RINGS": len(self.rings),
            "BARK_BEARING": self.rings.bark_bearing_deg,
            "POROSITY": self.porosity or None,
            **figures,
            "WALL_FRACTION": (100 - lumina - living).clip(0),
            **fractions,
            **iawa_classes(self.table, self.porosity, figures["VESSEL_DENSITY"][0]),
        }
        return pd.DataFrame(row | {"UNIT": self.unit})

    @cached_property
    def porosity(self) -> str:
        """Such as "ring-porous", or a conifer's "non-porous"; empty if it cannot be told."""
        table = self._measured
        is_vessel = self.classes[table["CID"]] == VESSEL.code
        return seasons.porosity(table["D"].to_numpy(), is_vessel, self._places, len(self.rings))

    @property
    def headline(self) -> str:
        vessels, fibres = (np.count_nonzero(self.classes == kind.code) for kind in (VESSEL, FIBRE))
        if not len(self):
            return "no cells found"
        rings = f" in {len(self.rings)} rings" * (len(self.rings) > 1)
        if not vessels:
            return f"{fibres} tracheids or fibres{rings}, no vessels"
        return f"{vessels} vessels and {fibres} fibres{rings}"

    @property
    def _pixel(self) -> np.ndarray:
        return 1000 * self.image.scale.xy_mm if self.image.scale else np.ones(2)

    @cached_property
    def _places(self) -> Places:
        return self.rings.places(self.shapes.centre[self.classes > 0])

    @cached_property
    def _frame_sides(self) -> np.ndarray:
        """How many of them cut each cell."""
        box = self.shapes.box[self.classes > 0]
        return (box == (0, 0, *self.all_labels.shape)).sum(1)

    @property
    def _weights(self) -> np.ndarray:
        """Each side of the frame shares the cells that it cuts with the next field of view."""
        return 0.5**self._frame_sides

    @cached_property
    def _measured(self) -> pd.DataFrame:
        ids, names = np.flatnonzero(self.classes), {tissue.code: tissue.name for tissue in TISSUES}
        shapes, outward = self.shapes.rows(ids), self._places.outward
        lumina = measure.lumen_measures(shapes, self._pixel, bool(self.image.scale))
        walls = measure.wall_measures(
            shapes, self._pixel, lumina, outward if self.rings.knows_bark else None
        )
        is_vessel = self.classes == VESSEL.code
        living = are_living(self.regions) if is_vessel.any() else np.zeros((1, 1), bool)
        groups = measure.group_measures(
            self.all_labels, living, self.shapes, is_vessel, self.pitch_px
        )
        return pd.DataFrame(
            {
                "CID": ids,
                "CLASS": pd.Categorical(self.classes[ids], list(names)).rename_categories(names),
                "XPIX": shapes.centre[:, 0],
                "YPIX": shapes.centre[:, 1],
                **lumina,
                **walls,
                **{name: column[ids] for name, column in groups.items()},
                "CUT": self._frame_sides > 0,
                "UNIT": self.unit,
            }
        ).astype({"NBRID": "str"})

    @cached_property
    def _latewood_starts(self) -> np.ndarray:
        area_px, known = self.shapes.area[self.classes > 0], self.porosity * self.rings.knows_bark
        return seasons.latewood_starts(
            self._measured, area_px, self._places, known, self.rings.partial
        )

    @cached_property
    def _analysed_area(self) -> float:
        share = np.count_nonzero(self.wood) / self.wood.size
        area_px = max(share * self.all_labels.size, self.shapes.area[self.classes > 0].sum())
        return float(area_px * self._pixel.prod())

    def _region_fractions(self) -> dict[str, float]:
        """Per cent of the analysed area or, for bark and pith, of that and both of them."""
        stride = int(np.sqrt(self.wood.size / SAMPLES_FOR_FRACTIONS)) | 1
        codes = as_analysed(self.regions[::stride, ::stride], self.wood[::stride, ::stride])
        counts = np.bincount(codes.ravel(), minlength=256)
        wood = sum(counts[region.code] for region in REGIONS if region.is_wood)
        return {
            region.column: 100
            * counts[region.code]
            / max(wood if region.is_wood else counts[1:].sum(), 1)
            for region in REGIONS[1:]
        }

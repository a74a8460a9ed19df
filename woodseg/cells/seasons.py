"""Where in their rings the vessels lie, and so the wood's porosity; earlywood and latewood."""

import numpy as np
import pandas as pd

from woodseg.cells.annual_rings import Places

# By the least ratio of vessel diameters in the first third of rings to those in the last.
POROSITIES = {"ring-porous": 2.3, "semi-ring-porous": 1.45, "diffuse-porous": 0}
FEWEST_VESSELS = 2
DIFFUSE_LATEWOOD_FROM = 0.75  # a convention: such wood has no change to go by
SEASONS = ("earlywood", "latewood")


def porosity(diameters: np.ndarray, is_vessel: np.ndarray, places: Places, rings: int) -> str:
    """Empty where no ring boundary is in view, or too few vessels lie by one."""
    if not is_vessel.any():
        return "non-porous"
    early = diameters[is_vessel & (places.ring > 0) & (places.across < 1 / 3)]
    late = diameters[is_vessel & (places.ring < rings - 1) & (places.across > 2 / 3)]
    if min(len(early), len(late)) < FEWEST_VESSELS:
        return ""
    ratio = _conducting(early) / _conducting(late)
    return next(name for name, least in POROSITIES.items() if ratio >= least)


def latewood_starts(
    table: pd.DataFrame, area_px: np.ndarray, places: Places, porosity: str, partial: np.ndarray
) -> np.ndarray:
    """For each ring, how far across it the latewood starts, from 0 to 1; NaN if unknown."""
    starts, is_vessel = np.full(len(partial), np.nan), (table["CLASS"] == "vessel").to_numpy()
    diameters, mork = table["D"].to_numpy(), table["RTSR"].to_numpy()
    if porosity == "non-porous":  # the place that best parts the cells by Mork's index
        for ring, own in enumerate(_in_order(places, len(partial))):
            lead = np.r_[0, np.nan_to_num(np.sign(1 - mork[own])).cumsum()]
            starts[ring] = np.r_[0, places.across[own][1:], 1.0, 1.0][lead.argmax()]
    elif porosity == "ring-porous":  # the outer edge of the band of wide vessels
        wide = is_vessel & (diameters > _conducting(diameters[is_vessel]) / 2)
        reach_px = np.sqrt(area_px / np.pi)
        for ring, own in enumerate(_in_order(places, len(partial))):
            band = own[wide[own] & np.isfinite(places.since_px[own])]
            if len(band):
                end_px = np.quantile(places.since_px[band] + reach_px[band], 0.9)
                starts[ring] = places.across[own][places.since_px[own] > end_px].min(initial=1)
            else:
                starts[ring] = 0
    elif porosity:
        starts[:] = DIFFUSE_LATEWOOD_FROM
        starts[-1] = 1 if partial[-1] else starts[-1]
    return starts


def _in_order(places: Places, rings: int) -> list[np.ndarray]:
    """Each ring's cells, from its start to its end."""
    order = np.lexsort((places.across, places.ring))
    return np.split(order, np.searchsorted(places.ring[order], np.arange(1, rings)))


def _conducting(diameters: np.ndarray) -> float:
    return float((diameters**5).sum() / (diameters**4).sum())

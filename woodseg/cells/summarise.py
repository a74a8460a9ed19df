"""The cells of each ring, or of the whole image, as one row. docs/cells.md defines the columns."""

import numpy as np
import pandas as pd

from woodseg.cells.measure import Columns
from woodseg.tissues import FIBRE, VESSEL

AVERAGED = ["DH", "DRAD", "DTAN", "ASP", "CWTPI", "CWTBA", "CWTLE", "CWTRI", "CWTTAN", "CWTRAD"]
AVERAGED += ["CWTALL", "RTSR", "CTSR", "TB2", "CWA", "RWD"]
IAWA_POROSITIES = {"ring-porous": 3, "semi-ring-porous": 4, "diffuse-porous": 5}
IAWA_DIAMETERS_UM = {40: 50, 41: 100, 42: 200, 43: np.inf}
IAWA_DENSITIES_PER_MM2 = {46: 5, 47: 20, 48: 40, 49: 100, 50: np.inf}


def conduits(table: pd.DataFrame) -> np.ndarray:
    """Which cells conduct: the vessels or, where there are none, the tracheids."""
    is_vessel = (table["CLASS"] == VESSEL.name).to_numpy()
    return is_vessel if is_vessel.any() else (table["CLASS"] == FIBRE.name).to_numpy()


@np.errstate(invalid="ignore", divide="ignore")
def summarise(
    table: pd.DataFrame, parts: np.ndarray, areas: np.ndarray, weights: np.ndarray, scaled: bool
) -> Columns:
    """A value for each part of the image, given each cell's part and each part's analysed area.

    `weights` is what each cell counts for in an unbiased density.
    """
    is_vessel, is_fibre = ((table["CLASS"] == kind.name).to_numpy() for kind in (VESSEL, FIBRE))
    conducts, lumen, count = conduits(table), table["LA"].to_numpy(), len(areas)
    whole, hydraulic = conducts & ~table["CUT"].to_numpy(), table["DH"].to_numpy()

    def total(values: np.ndarray | float, among: np.ndarray) -> np.ndarray:
        return np.bincount(parts[among], np.broadcast_to(values, among.shape)[among], count)

    def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        among = among & ~np.isnan(values)
        return total(values, among) / total(1.0, among)

    least, most = np.full((2, count), np.nan)
    np.fmin.at(least, parts[whole], lumen[whole])
    np.fmax.at(most, parts[whole], lumen[whole])
    per_mm2, per_m2 = (1e6 / areas, 1e12 / areas) if scaled else (np.nan * areas,) * 2
    flow, sizes = table["KH"].to_numpy(), table["NBRNO"].to_numpy()
    conductivity = total(flow, conducts) if scaled else np.nan * areas
    vessel_share, fibre_share = (100 * total(lumen, kind) / areas for kind in (is_vessel, is_fibre))
    return {
        "CNO": total(1.0, conducts).astype(int),
        "CD": total(1.0, conducts) * per_mm2,
        "CTA": total(lumen, conducts) / (1e6 if scaled else 1),
        "RCTA": 100 * total(lumen, conducts) / areas,
        **{"MLA": mean(lumen, whole), "MINLA": least, "MAXLA": most},
        "KH": conductivity,
        "KS": conductivity * per_m2,
        "DHW": total(hydraulic**5, whole) / total(hydraulic**4, whole),
        "DHM": mean(hydraulic**4, whole) ** 0.25,
        "RVGI": 1 / mean(1 / sizes, is_vessel),
        "RVSF": 100 * mean(1.0 * (sizes == 1), is_vessel),
        "RGSGV": 1 / mean(1 / sizes, sizes > 1),
        **{name: mean(table[name].to_numpy(), whole) for name in AVERAGED},
        "VESSELS": total(1.0, is_vessel).astype(int),
        "FIBRES": total(1.0, is_fibre).astype(int),
        "VESSEL_DENSITY": total(weights, is_vessel) * per_mm2,
        "KS_UNBIASED": mean(flow, whole) * total(weights, conducts) * per_m2,
        "VESSEL_FRACTION": vessel_share,
        "FIBRE_FRACTION": fibre_share,
        "FIBRE_CWTALL": mean(table["CWTALL"].to_numpy(), is_fibre),
    }


def iawa_classes(table: pd.DataFrame, porosity: str, density_per_mm2: float) -> dict[str, float]:
    """Ring-porous wood has no density class, and only its earlywood vessels give the diameter."""
    vessels = table.loc[(table["CLASS"] == VESSEL.name) & ~table["CUT"], ["DTAN", "SEASON"]]
    diameters = vessels["DTAN"][: len(vessels) if np.isfinite(density_per_mm2) else 0]
    if porosity == "ring-porous":
        diameters = diameters[vessels["SEASON"][: len(diameters)] == "earlywood"]
    if porosity == "ring-porous" or vessels.empty:
        density_per_mm2 = np.nan
    return {"IAWA_POROSITY": IAWA_POROSITIES.get(porosity, np.nan)} | {
        name: next((code for code, most in limits.items() if value <= most), np.nan)
        for name, limits, value in (
            ("IAWA_DIAMETER", IAWA_DIAMETERS_UM, diameters.mean()),
            ("IAWA_DENSITY", IAWA_DENSITIES_PER_MM2, density_per_mm2),
        )
    }

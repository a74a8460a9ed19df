"""Annual rings in sections, on drawn wood whose measures are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import measured, save

from woodseg import WoodsegError, open_result
from woodseg.cells import edit_rings
from woodseg.cells.by_year import profiles, series_of, tracheidograms
from woodseg.cells.files import file_directions
from woodseg.cells.trace_rings import annual_rings
from woodseg.maps import Maps, Window
from woodseg.models.outputs import USUAL_OUTPUTS

# A year's lumina and double walls, in the order in which they grew.
EARLY, LATE = [(26, 4)] * 5, [(8, 8)] * 3
RING_PX = 198


def conifer(years=4, **others):
    """Growing downwards, dated, with its boundaries drawn in."""
    rows = np.concatenate([[0] * (w // 2) + [1] * d + [0] * (w // 2) for d, w in EARLY + LATE])
    mask = np.tile(rows, years)[:, None] * (np.arange(2, 202) % 20 > 3)
    cells = edit_rings.set_bark_direction(measured(mask, (2, 2), **others), (0, 0), (0, 1))
    for year in range(1, years):
        cells = edit_rings.add_boundary(cells, (100, year * RING_PX - 0.5))
    return edit_rings.set_last_year(cells, 2020)


def test_each_cell_gets_its_year_place_and_season():
    table = conifer().table
    file = table[(table["XPIX"] - 109.5).abs().lt(1) & (table["YEAR"] == 2018)]
    assert file["RING"].tolist() == [2] * 8
    assert file["RADDISTR"].tolist() == pytest.approx([30, 90, 150, 210, 270, 316, 348, 380])
    assert file["RRADDISTR"].tolist() == pytest.approx((file["RADDISTR"] / 3.96).tolist())
    assert file["SEASON"].tolist() == ["earlywood"] * 5 + ["latewood"] * 3
    assert table["RRADDISTR"][table["RING"].isin([1, 4])].isna().all()


def test_the_table_by_ring_and_its_series():
    cells = conifer()
    table = cells.ring_table
    assert table["YEAR"].tolist() == [2017, 2018, 2019, 2020]
    assert table["PARTIAL"].tolist() == [True, False, False, True]
    assert table["RA"].tolist() == pytest.approx([0.396 * 0.4] * 4, rel=0.01)
    assert table[["MRW", "EWW", "CNO"]].iloc[1].tolist() == pytest.approx([396, 300, 80], rel=0.06)
    assert table["KH"].sum() == pytest.approx(cells.summary["KH"][0])
    assert series_of(cells).by_year()["drawn"].to_dict() == pytest.approx(
        {2018: 0.396, 2019: 0.396}
    )
    assert series_of(cells, "DHW").series[0].values.tolist() == table["DHW"][1:3].tolist()
    with pytest.raises(WoodsegError, match="no measure 'UNIT'"):
        series_of(cells, "UNIT")


def test_a_tracheidogram_is_the_file_that_was_drawn():
    cells = conifer()
    file = tracheidograms(cells).query("YEAR == 2019")
    assert file["RANK"].tolist() == [*range(1, 9)]
    assert file["DRAD"].tolist() == pytest.approx([52] * 5 + [16] * 3, rel=0.01)
    walls = profiles(cells).query("YEAR == 2019").set_index("SECTOR")["CWTTAN"]
    assert walls[[3, 9]].tolist() == pytest.approx([4, 8], rel=0.02)


def test_boundaries_are_moved_and_removed_and_the_bark_turned_round():
    cells = conifer()
    moved = edit_rings.move_boundary(cells, (100, 396), (100, 426))
    assert moved.boundaries[1][:, 1].max() == pytest.approx(426)
    assert moved.ring_table["MRW"][1:3].sum() == pytest.approx(792, rel=0.01)
    assert edit_rings.remove_boundary(cells, (9, 390)).ring_table["MRW"][1] == pytest.approx(792)
    turned = edit_rings.set_bark_direction(cells, (0, 9), (3, 0))
    assert (turned.table["RING"] + cells.table["RING"] == 5).all()
    assert [c.summary["BARK_BEARING"][0] for c in (cells, turned)] == [180, 0]
    with pytest.raises(WoodsegError, match="does not cross"):
        edit_rings.set_bark_direction(cells, (0, 0), (9, 0))


@pytest.mark.parametrize(
    ("late_px", "verdict", "code"),
    [(16, "ring-porous", 3), (32, "semi-ring-porous", 4), (50, "diffuse-porous", 5)],
)
def test_porosity_is_told_by_where_the_vessels_lie(late_px, verdict, code):
    y, x = np.indices((720, 240)) + 0.5
    diameter_px = np.where(y % 360 < 120, 54, late_px)
    cells = measured(2 * (np.hypot(x % 60 - 30, y % 60 - 30) < diameter_px / 2), pitch_px=5)
    assert cells.summary[["POROSITY", "IAWA_POROSITY"]].isna().all(axis=None)
    cells = edit_rings.set_bark_direction(cells, (0, 0), (0, 1))
    cells = edit_rings.add_boundary(cells, (9, 360))
    summary = cells.summary.iloc[0]
    assert summary[["POROSITY", "IAWA_POROSITY"]].tolist() == [verdict, code]
    assert np.isnan(summary["IAWA_DENSITY"]) == (code == 3)
    if code == 3:
        early = cells.table["YPIX"].between(360, 480)
        assert (cells.table["SEASON"] == "earlywood").equals(early)


def rings_in(radial_px, tangential_px, angle, boundaries_px, wood=True, **masks):
    """From the overview of a network that is 15 degrees out about the files."""
    past = np.inf
    for at in boundaries_px:
        past = np.where(np.abs(radial_px - at) < np.abs(past), radial_px - at, past)
    values = {"boundary": 255 * np.exp(-((past / 3) ** 2)), "wood": 255 * wood}
    values |= {name: 255 * masks.get(name, 0) for name in ("bark", "pith")}
    signed = {"past_boundary": np.tanh(past / 3)}
    signed |= {"radial_cos2": np.cos(2 * angle + 0.5), "radial_sin2": np.sin(2 * angle + 0.5)}
    signed["brightness"] = np.random.default_rng(0).uniform(-1, 1, 999)[
        (tangential_px // 2).astype(int)
    ]
    values |= {name: 128 + 127 * value for name, value in signed.items()}
    planes = {name: (value + 0 * past).astype(np.uint8) for name, value in values.items()}
    overview = Maps(Window.over(past.shape, 1), planes, dict(USUAL_OUTPUTS["cells"].values))
    return annual_rings(overview, file_directions(overview), past.shape, 0.3)


@given(st.floats(-np.pi, np.pi))
def test_boundaries_and_the_bark_are_found_whichever_way_a_section_lies(angle):
    y, x = np.indices((200, 240)) - np.array([99.5, 119.5])[:, None, None]
    radial_px = x * np.cos(angle) + y * np.sin(angle)
    rings = rings_in(radial_px, y * np.cos(angle) - x * np.sin(angle), angle, [-50, -10, 60])
    shares, widths_px = rings.extents(np.ones((8, 8), bool), x.shape, np.ones(2))
    assert widths_px[1:3].tolist() == pytest.approx([40, 70], abs=1)
    assert shares[0] == pytest.approx((radial_px < -50).mean(), abs=0.01)
    assert np.cos(np.radians(rings.bark_bearing_deg - 90) - angle) > 0.999


def test_a_whole_stem_has_whole_rings_from_its_pith_to_its_bark():
    y, x = np.indices((300, 300)) - np.array([140, 160])[:, None, None]
    radius_px = np.hypot(x, y)
    pith, bark = radius_px < 25, radius_px > 120
    angle = np.arctan2(y, x)
    rings = rings_in(radius_px, 70 * angle, angle, [60, 100], ~(pith | bark), pith=pith, bark=bark)
    assert rings.rays.pith_xy == pytest.approx([160, 140], abs=4)
    assert not rings.partial.any()
    shares, widths_px = rings.extents(~(pith | bark), x.shape, np.ones(2))
    assert widths_px.tolist() == pytest.approx([35, 40, 20], abs=1)
    assert shares == pytest.approx(np.diff(np.square([25, 60, 100, 120])) / 13775, abs=0.01)


def test_a_painted_mask_keeps_the_rings_and_each_cells_direction(tmp_path):
    cells = conifer(directions=lambda xy: np.where(xy[:, 1:] < 600, (0, 1), (1, 0)))
    cells.save(tmp_path)
    mask = cells.mask
    mask[10, 0] = 0
    save(tmp_path / "mask.png", mask)
    kept = ["YEAR", "DRAD", "DTAN"]
    pd.testing.assert_frame_equal(open_result(tmp_path).table[kept], cells.table[kept])
    assert len(pd.read_csv(tmp_path / "tracheidograms.csv")) == 16

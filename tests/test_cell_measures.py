import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import measured

from woodseg import Cells, WoodsegError, open_result
from woodseg.cells import edit, edit_rings
from woodseg.cells.blocks import Plan
from woodseg.cells.from_maps import cells_from_maps, label_mask
from woodseg.images import Image
from woodseg.maps import Maps
from woodseg.models.outputs import USUAL_OUTPUTS
from woodseg.models.thresholds import CellThresholds


def discs(*specifications, size=300):
    y, x = np.indices((size, size))
    return sum(2 * (np.hypot(x - cx, y - cy) < diameter / 2) for cx, cy, diameter in specifications)


@pytest.mark.parametrize("zoom", [1, 0.5])
@pytest.mark.parametrize("diameter_px", [10, 14, 30, 61])
def test_areas_are_unbiased_from_map_to_table(diameter_px, zoom):
    """Discs at random sub-pixel positions, as exact maps at the working scale."""
    pitch, count = 80, 10
    centres = pitch / 2 + np.random.default_rng(0).uniform(-3, 3, (count, count, 2))
    y, x = (np.indices((int(pitch * count * zoom),) * 2) + 0.5) / zoom
    centre = centres[(y // pitch).astype(int), (x // pitch).astype(int)]
    depth = diameter_px / 2 - np.hypot(x % pitch - centre[..., 0], y % pitch - centre[..., 1])
    lumen = np.rint(255 * np.clip(0.5 + depth * zoom / 1.5, 0, 1)).astype(np.uint8)
    shape = (pitch * count,) * 2
    planes = {
        "background": 255 - lumen,
        "fibre": lumen,
        "vessel": 0 * lumen,
        "wood": 255 + 0 * lumen,
    }
    planes = dict.fromkeys((*USUAL_OUTPUTS["cells"].names, "brightness"), 0 * lumen) | planes
    plan = Plan(shape, zoom, diameter_px)
    found = cells_from_maps([Maps(plan.blocks[0].window, planes)], CellThresholds(), plan)
    image = Image(np.zeros((*shape, 3), np.uint8))
    errors = (
        Cells.from_labels(image, "", found.labels, found.classes, pitch).table["LA"]
        / (np.pi * diameter_px**2 / 4)
        - 1
    )
    assert len(errors) == count**2
    assert abs(errors.mean()) < 0.02
    assert diameter_px < 30 or errors.abs().max() < 0.02


def test_a_round_vessel_of_100_um():
    cells = measured(discs((150.3, 149.6, 200)), um=(0.5, 0.5))
    vessel, summary = cells.table.iloc[0], cells.summary.iloc[0]
    assert vessel[["D", "DH", "DRAD", "DTAN"]].tolist() == pytest.approx([100] * 4, rel=8e-3)
    assert vessel["KH"] == pytest.approx(2.4495e-9, rel=2e-3)
    assert summary["KS"] == pytest.approx(2.4495e-9 / 150e-6**2, rel=2e-3)
    assert summary["VESSEL_DENSITY"] == pytest.approx(1 / 0.15**2)
    assert summary["VESSEL_FRACTION"] + summary["WALL_FRACTION"] == pytest.approx(100)


@given(st.floats(1, 3), st.floats(0, np.pi))
def test_an_ellipse_at_any_angle(aspect, angle):
    y, x = np.indices((200, 200)) - 99.7
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    cell = measured(np.hypot(along / aspect, across) < 30).table.iloc[0]
    assert cell["ASP"] == pytest.approx(aspect, rel=0.01)
    assert cell["DH"] == pytest.approx(60 * aspect * np.sqrt(2 / (1 + aspect**2)), rel=0.01)


def test_pixels_that_are_not_square():
    cell = measured(discs((150, 150, 100)), um=(1, 2)).table.iloc[0]
    assert cell[["DTAN", "DRAD", "ASP"]].tolist() == pytest.approx([100, 200, 2], rel=0.015)


@given(st.floats(0, np.pi))
def test_bricks_have_their_true_diameters_and_walls_at_any_angle(angle):
    """Lumina of 40 by 30, in walls of 3 and 5."""
    way = np.array([np.cos(angle), np.sin(angle)])
    y, x = np.indices((300, 300)) + 0.3
    along, across = x * way[0] + y * way[1], y * way[0] - x * way[1]
    mask = (along % 46 >= 6) & (across % 40 >= 10)
    table = measured(mask, pitch_px=40, directions=lambda xy: np.tile(way, (len(xy), 1))).table
    expected = {"DRAD": 40, "DTAN": 30, "CWTTAN": 3, "CWTRAD": 5, "RTSR": 0.3, "CWA": 640}
    expected |= {"TB2": (6 / 30) ** 2, "RWD": 640 / 1840, "DRAD_ELLIPSE": 45.1}
    inner = table[np.hypot(table["XPIX"] - 150, table["YPIX"] - 150) < 110]
    assert inner[list(expected)].mean().to_dict() == pytest.approx(expected, rel=0.04)


def test_the_four_walls_follow_the_bark():
    y, x = np.indices((200, 200))
    rows = np.isin(y // 2, [*range(20, 35), *range(40, 55), *range(59, 75)])
    columns = np.isin(x // 2, [*range(20, 37), *range(40, 55), *range(59, 75)])
    cells, sides = measured(rows & columns, pitch_px=40), ["CWTPI", "CWTBA", "CWTLE", "CWTRI"]
    assert cells.table[sides].isna().all(axis=None)
    up, down = (
        edit_rings.set_bark_direction(cells, (0, 0), (0, way)).table[sides].iloc[4].tolist()
        for way in (-1, 1)
    )
    assert up == pytest.approx([4, 5, 3, 4], abs=0.1)
    assert down == pytest.approx([5, 4, 4, 3], abs=0.1)


def test_vessels_are_not_grouped_across_a_ray_or_a_fibre():
    pair = discs((100, 150, 60), (170, 150, 60))
    assert measured(pair).table["NBRID"].tolist() == ["[1, 2]"] * 2
    regions = np.zeros((300, 300), np.uint8)
    regions[:, 131:139] = 2
    across_ray = measured(pair, wood=regions >= 0, regions=regions)
    pair[120:180, 133:137] = 1
    for cells in (across_ray, measured(pair)):
        assert cells.summary["RVSF"][0] == 100
        assert cells.table["NBRID"].isna().all()
    assert across_ray.summary["RAY_FRACTION"][0] == pytest.approx(100 * 8 / 300)


def test_roxas_names_count_only_what_conducts():
    mask = discs((80, 80, 60), (200, 200, 90)) + discs((200, 60, 20), (60, 220, 20)) // 2
    summary = measured(mask).summary.iloc[0]
    assert summary[["CNO", "FIBRES"]].tolist() == [2, 2]
    assert summary["RCTA"] == summary["VESSEL_FRACTION"]
    assert summary["CD"] == pytest.approx(2 / 0.09)
    assert summary["CTA"] == pytest.approx(2 * summary["MLA"] / 1e6)


def test_a_cell_is_added_by_its_colour_split_and_merged_again():
    lumina = discs((60, 60, 60), (200, 200, 150))
    pixels = np.where(lumina[..., None], 235, (170, 40, 90)).astype(np.uint8)
    pixels[195:205, 230:240] = 0  # dirt
    cells = measured(lumina * (np.indices(lumina.shape)[0] < 100), pixels=pixels)
    added = edit.add_cell(cells, (190, 210))
    assert added.table["D"].tolist() == pytest.approx([60, 150], rel=0.02)
    assert added.table["CLASS"].tolist() == ["vessel"] * 2
    halves = edit.split_cell(added, (100, 190), (300, 200))
    assert halves.table["NBRNO"].tolist() == [1, 2, 2]
    assert len(label_mask(halves.mask)[1]) == 4
    merged = edit.merge_cells(halves, (200, 160), (200, 240))
    assert merged.table["LA"].tolist() == pytest.approx(added.table["LA"].tolist(), rel=0.002)
    assert edit.add_cell(edit.remove_cell(cells, (60, 60)), (60, 60)).table.equals(cells.table)
    with pytest.raises(WoodsegError, match="share a wall"):
        edit.merge_cells(added, (60, 60), (200, 200))
    with pytest.raises(WoodsegError, match="already"):
        edit.add_cell(added, (60, 60))


def test_hydraulic_diameters_groups_and_iawa_classes():
    summary = measured(discs((60, 60, 60), (124, 60, 60), (200, 200, 90))).summary.iloc[0]
    diameters = np.array([60, 60, 90.0])
    assert summary["DHW"] == pytest.approx((diameters**5).sum() / (diameters**4).sum(), rel=0.005)
    assert summary["DHM"] == pytest.approx((diameters**4).mean() ** 0.25, rel=0.005)
    assert summary[["RVGI", "RVSF", "RGSGV"]].tolist() == pytest.approx([1.5, 100 / 3, 2])
    assert summary[["IAWA_DIAMETER", "IAWA_DENSITY"]].tolist() == [41, 48]


def test_a_cut_vessel_counts_a_half_and_gives_no_diameter():
    cells = measured(discs((0, 150, 120), (200, 150, 60)))
    assert cells.table["CUT"].tolist() == [True, False]
    assert cells.summary["VESSEL_DENSITY"][0] == pytest.approx(1.5 / 0.09)
    assert cells.summary["DHW"][0] == pytest.approx(60, rel=0.005)


def test_without_a_scale_nothing_physical_is_invented():
    summary = measured(discs((150, 150, 60)), um=None).summary.iloc[0]
    assert summary["UNIT"] == "px"
    assert summary[["KH", "KS", "CD", "VESSEL_DENSITY", "IAWA_DIAMETER"]].isna().all()


def test_100_000_cells_keep_distinct_labels_in_their_file(tmp_path):
    y, x = np.indices((1280, 1280))
    measured((x % 4 > 0) & (y % 4 > 0), pitch_px=4).save(tmp_path / "result")
    assert len(np.unique(open_result(tmp_path / "result").labels)) == 320**2 + 1


def test_every_table_follows_the_edits():
    cells = measured(discs((60, 60, 60), (200, 60, 40), (200, 200, 90)))
    assert edit.remove_cell(cells, (60, 60)).summary["VESSELS"][0] == 2
    changed = edit.change_class(cells, (200, 60))
    assert changed.summary[["VESSELS", "FIBRES"]].iloc[0].tolist() == [2, 1]
    assert changed.mask[60, 200] == 1
    excluded = edit.exclude_region(cells, [(-1, -1), (300, -1), (300, 149.5), (-1, 149.5)])
    assert len(excluded.table) == 1
    assert excluded.summary["ANALYSED_AREA"][0] == pytest.approx(0.045, rel=0.01)
    restored = edit.restore_region(excluded, [(-1, -1), (300, -1), (300, 300), (-1, 300)])
    assert restored.summary.equals(cells.summary)
    assert len(cells) == 3
    with pytest.raises(WoodsegError, match="no cell"):
        edit.remove_cell(cells, (60, 250))

import json
import runpy

import cv2
import numpy as np
import pandas as pd
import pytest
from samples import REAL, needs_real_wood, save

import woodseg
from woodseg.cells import blocks
from woodseg.cells.edit import restore_region
from woodseg.cells.from_maps import label_mask
from woodseg.cells.shapes import as_nearest_cells
from woodseg.cli import main
from woodseg.datasets.known_cells import true_cells
from woodseg.datasets.simulated import pixels_of
from woodseg.metrics.pixels import class_ious, confusion_matrix
from woodseg.simulate.cells import simulate_cells

# Sections in which a person can see the boundaries, the bark and the pith.
RINGED_SEEDS, BARK_SEED = {"conifer": 3, "ring-porous": 5, "diffuse-porous": 3}, 3


def test_vessels_and_fibres_need_no_setting(section, cells):
    fibre_iou, vessel_iou = class_ious(confusion_matrix(section.mask, cells.mask, 3))[1:]
    assert fibre_iou > 0.74
    assert vessel_iou > 0.92


def test_neighbours_never_touch(cells):
    labels = cells.labels.astype(np.float32)
    assert (cv2.dilate(labels, np.ones((3, 3))) == labels)[labels > 0].all()


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_halving_or_doubling_changes_little(zoom):
    pixels = pixels_of(
        simulate_cells(4, 1, (900, 900), anatomy="diffuse-porous", pitch_px=(22, 24)).image
    )
    resized = cv2.resize(
        pixels,
        None,
        fx=zoom,
        fy=zoom,
        interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC,
    )
    before = woodseg.find_cells(pixels, um_per_px=1).summary.iloc[0]
    after = woodseg.find_cells(resized, um_per_px=1 / zoom).summary.iloc[0]
    assert after[["VESSELS", "DHW"]].tolist() == pytest.approx(
        before[["VESSELS", "DHW"]].tolist(), rel=0.05
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_conifer_has_no_vessels(seed):
    cells = woodseg.find_cells(
        pixels_of(simulate_cells(seed, anatomy="conifer", pitch_px=(20, 30)).image)
    )
    assert cells.headline.endswith("no vessels")
    assert cells.summary["DHW"][0] > 5


@pytest.mark.parametrize("anatomy", RINGED_SEEDS)
def test_cells_get_their_rings_and_files_however_the_section_lies(anatomy):
    ring_cells = (12, 14) if anatomy == "conifer" else (40, 44)
    true = true_cells(
        simulate_cells(RINGED_SEEDS[anatomy], 1, (640, 640), anatomy=anatomy, ring_cells=ring_cells)
    )
    found, xy = woodseg.find_cells(true.image), true.table[["XPIX", "YPIX"]].to_numpy()
    assert len(true.rings) > 1
    assert np.mean(found.rings.places(xy).ring + 1 == true.table["RING"]) > 0.95
    ours = as_nearest_cells(found.shapes.area, found.shapes.centre, found.shapes.radial)(xy)
    assert np.median(np.abs((ours * true.shapes.radial[true.table["CID"]]).sum(1))) > 0.99
    assert found.summary["RAY_FRACTION"][0] == pytest.approx(
        true.summary["RAY_FRACTION"][0], rel=0.5
    )


def test_inverted_images_and_filled_vessels_keep_their_conductivity(section, cells):
    widest = cells.table.nlargest(5, "LA")["CID"]
    filled = np.where(
        np.isin(cells.labels, widest)[..., None], np.uint8([140, 85, 40]), section.image
    )
    for pixels in (255 - section.image, filled):
        found = woodseg.find_cells(pixels, um_per_px=2)
        assert found.summary["KH"][0] == pytest.approx(cells.summary["KH"][0], rel=0.1)


@pytest.mark.parametrize("view", ["bark", "pith"])
def test_bark_and_pith_are_left_out_and_can_be_restored(view):
    truth = simulate_cells(BARK_SEED, view=view, anatomy="diffuse-porous")
    found = woodseg.find_cells(pixels_of(truth.image))
    column, row = np.rint(found.table[["XPIX", "YPIX"]].to_numpy()).astype(int).T
    assert truth.wood[0, 0].numpy()[row, column].mean() > 0.9
    assert found.summary[f"{view.upper()}_FRACTION"][0] > 10
    restored = restore_region(found, [(-1, -1), (512, -1), (512, 512), (-1, 512)])
    assert restored.summary[f"{view.upper()}_FRACTION"][0] == 0
    assert len(restored) > len(found)


def test_a_dated_section_is_a_series_for_the_command_line(tmp_path):
    truth = simulate_cells(3, anatomy="conifer", pitch_px=(14, 16), ring_cells=(7, 8))
    image, out = save(tmp_path / "pine.png", pixels_of(truth.image)), tmp_path / "out"
    for year in ("1990", "2024"):
        assert main(["cells", str(image), "--out", str(out), "--last-year", year, "--report"]) == 0
    assert main(["series", str(out), "--measure", "DHW", "--out", str(tmp_path / "dhw.csv")]) == 0
    by_ring = pd.read_csv(out / "pine/by_ring.csv")
    assert by_ring["YEAR"].max() == 2024
    whole = by_ring.loc[~by_ring["PARTIAL"], ["YEAR", "DHW"]].to_numpy()
    assert len(whole) > 1
    assert pd.read_csv(tmp_path / "dhw.csv").to_numpy() == pytest.approx(whole)
    assert cv2.imread(str(out / "pine/tissues.png"), 0).shape == (512, 512)


def test_blocks_of_a_slide_neither_cut_nor_repeat_cells(section, cells, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_PX", 340)
    monkeypatch.setattr(blocks, "OVERLAP_PX", 200)
    assert len(blocks.Plan(section.mask.shape, 13 / cells.pitch_px, 1).blocks) >= 4
    joined = woodseg.find_cells(section.image, um_per_px=2)
    assert len(joined) == pytest.approx(len(cells), rel=0.02)
    assert len(label_mask(joined.mask)[1]) - 1 >= len(joined)  # no two touch
    whole, pieced = (
        np.sort(result.table["LA"][result.table["CLASS"] == "vessel"])[-8:]
        for result in (cells, joined)
    )
    assert pieced == pytest.approx(whole, rel=0.03)
    assert joined.wood.mean() == pytest.approx(cells.wood.mean(), rel=0.02)


@needs_real_wood
def test_real_sections_against_their_masks(tmp_path):
    scorer, folder = (
        runpy.run_path(str(REAL.parent / "tools/score_cells.py")),
        REAL / "cells/with_masks",
    )
    assert (
        main(
            [
                "cells",
                *map(str, folder.glob("*.jpg")),
                str(folder / "oak.png"),
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    scores = scorer["score_folder"](tmp_path, folder)
    oak_iou, oak_f, _ = scores.pop("oak vessels")
    iou, f_score, vessel_share = np.mean(list(scores.values()), axis=0)
    assert oak_iou >= 0.89
    assert oak_f >= 0.89
    assert iou >= 0.86
    assert f_score >= 0.86
    assert vessel_share <= 0.005
    rings = runpy.run_path(str(REAL.parent / "tools/score_cell_rings.py"))["score_image"]
    for name, truth in json.loads((folder.parent / "annual_rings.json").read_text()).items():
        if (tmp_path / name).exists():
            assert rings(pd.read_csv(tmp_path / name / "cells.csv"), truth)[1]

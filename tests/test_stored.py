"""Files that released versions wrote. They are never regenerated: a new format adds new ones."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from samples import ROOT

import woodseg
from leaderboard.entries import results
from leaderboard.store import FolderStore
from leaderboard.tables import ranking
from woodseg.inference.loading import predictor_for
from woodseg.maps import Window
from woodseg.models.model import save_model

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(
    ("name", "table", "edits"),
    [
        ("disc", "rings", 1),
        ("core", "rings", 0),
        ("section", "cells", 1),
        ("radii", "rings", 3),
        ("excluded", "cells", 2),
    ],
)
def test_a_result_of_format_1_opens_with_the_table_it_was_saved_with(name, table, edits, tmp_path):
    result = woodseg.open_result(STORED / f"{name}-v1.zip")
    with zipfile.ZipFile(STORED / f"{name}-v1.zip") as archive:
        saved = pd.read_csv(archive.open(f"{table}.csv"))
    if table == "cells":  # its diameters were the ellipse's, and its walls lay on one line
        renamed = {"DRAD": "DRAD_ELLIPSE", "DTAN": "DTAN_ELLIPSE"}
        saved = saved.rename(columns=renamed).filter(regex="^(?!CWT|RTSR|NBR)")
    pd.testing.assert_frame_equal(
        result.table[saved.columns], saved, check_dtype=False, check_categorical=False, rtol=1e-4
    )
    assert len(result.edits) == result.corrections == edits
    result.with_scale(None).save(tmp_path)
    pd.testing.assert_frame_equal(woodseg.open_result(tmp_path).undo().table, result.table)


def test_the_area_that_was_excluded_in_format_1_stays_so():
    with zipfile.ZipFile(STORED / "excluded-v1.zip") as archive:
        saved = pd.read_csv(archive.open("summary.csv"))
    summary = woodseg.open_result(STORED / "excluded-v1.zip").summary
    renamed = {"RA": "ANALYSED_AREA", "KS": "KS_UNBIASED"}
    saved = saved.rename(columns=renamed).filter(regex="AREA|KS|VESSEL|FIBRE|DH|MLA")
    pd.testing.assert_frame_equal(summary[saved.columns], saved, check_dtype=False, rtol=1e-4)


def test_a_leaderboard_result_of_format_1_is_still_ranked(tmp_path):
    (tmp_path / "results").mkdir()
    stored = shutil.copy(STORED / "leaderboard-result-v1.json", tmp_path / "results/old.json")
    [result] = results(FolderStore(tmp_path))
    assert ranking([result])["miou"][0] == round(
        json.loads(stored.read_text())["scores"]["miou"], 4
    )


def test_a_model_of_format_1_gives_the_maps_it_gave_from_the_same_pixels():
    y, x = np.indices((64, 64))
    pixels = np.dstack([x * 4, y * 3, x * y % 251]).astype(np.uint8)
    predict = predictor_for("rings", STORED / "model-v1", borrow=False)
    [maps] = predict(pixels, [Window.over(pixels.shape, 1)], np.array([5.0, 9]))
    found = np.array([plane[30, 20:36] for plane in maps.planes.values()], float)
    assert found == pytest.approx(np.loadtxt(STORED / "model-v1" / "maps.txt"), abs=2)


@pytest.mark.parametrize(("complete", "trained"), [(True, 9), (False, 2)])
def test_a_model_of_format_1_describes_itself_once_saved_again(tmp_path, complete, trained):
    old = shutil.copytree(STORED / "model-v1", tmp_path / "old")
    config = json.loads((old / "config.json").read_text())
    (old / "config.json").write_text(json.dumps(config | {"complete": complete}))
    save_model(model := woodseg.load_model(old), tmp_path / "new")
    assert woodseg.load_model(tmp_path / "new").config == model.config
    assert len(model.config.trained) == trained


def test_a_model_of_format_1_gives_the_outputs_it_gave():
    network = woodseg.load_model(STORED / "model-v1").network
    with torch.no_grad():
        outputs = network(torch.linspace(-3, 3, 4 * 32 * 32).view(1, 4, 32, 32).sin())
    expected = np.loadtxt(STORED / "model-v1" / "outputs.txt")
    assert outputs[0, :, 15, 14:17].numpy() == pytest.approx(expected, abs=1e-4)

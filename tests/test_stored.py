"""Files that released versions wrote. They are never regenerated: a new format adds new ones."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from samples import ROOT

import woodseg

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(
    ("name", "table", "edits"),
    [("disc", "rings", 1), ("core", "rings", 0), ("section", "cells", 1)],
)
def test_a_result_of_format_1_opens_with_the_table_it_was_saved_with(name, table, edits):
    result = woodseg.open_result(STORED / f"{name}-v1.zip")
    with zipfile.ZipFile(STORED / f"{name}-v1.zip") as archive:
        saved = pd.read_csv(archive.open(f"{table}.csv"))
    pd.testing.assert_frame_equal(
        result.table, saved, check_dtype=False, check_categorical=False, rtol=1e-4
    )
    assert len(result.edits) == edits


def test_a_model_of_format_1_gives_the_outputs_it_gave():
    network = woodseg.load_model(STORED / "model-v1").network
    with torch.no_grad():
        outputs = network(torch.linspace(-3, 3, 4 * 32 * 32).view(1, 4, 32, 32).sin())
    expected = np.loadtxt(STORED / "model-v1" / "outputs.txt")
    assert outputs[0, :, 15, 14:17].numpy() == pytest.approx(expected, abs=1e-4)

"""A new output or tissue needs no change to the source that uses it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import woodseg
from woodseg import tissues
from woodseg.cells.edit import SetTissue
from woodseg.inference.loading import predictor_for
from woodseg.maps import Window
from woodseg.models.model import Model, copy_weights, save_model
from woodseg.results.overlay import overlay


def test_a_model_gains_outputs_and_the_old_one_still_loads(disc, rings, tmp_path):
    old = woodseg.load_model("dafnet-rings")
    outputs = old.config.outputs
    outputs = replace(
        outputs, masks=("knot", *outputs.masks), values={"age": (2.0, 100.0)} | outputs.values
    )
    config = replace(old.config, outputs=outputs)
    copy_weights(old, network := config.build(), outputs)
    save_model(Model("new", config, network), tmp_path)

    pixels = disc.image.pixels[200:328, 200:328]
    [maps] = predictor_for("rings", tmp_path)(pixels, [Window.over(pixels.shape, 1)])
    assert maps["knot"].max() < 0.05
    assert maps["age"] == pytest.approx(-4)
    found = woodseg.find_rings(disc.image, model=tmp_path)
    assert found.distances_px == pytest.approx(rings.distances_px, abs=0.1)
    assert "knot" not in woodseg.load_model("dafnet-rings").config.outputs.names


def test_a_tissue_in_the_table_is_found_counted_drawn_and_saved(section, cells, tmp_path, request):
    tissues.TISSUES.append(stone := tissues.Tissue("stone", 7, (255, 0, 255), 1, mask_value=0))
    request.addfinalizer(lambda: tissues.TISSUES.remove(stone))
    # The bundled model, with what it calls fibres given to a new class.
    old = woodseg.load_model("cellnet-cells")
    outputs = replace(old.config.outputs, classes=("background", "stone", "vessel", "fibre"))
    config = replace(old.config, outputs=outputs, trained=outputs.names)

    class Renamed(torch.nn.Module):
        size_multiple = old.size_multiple

        def __init__(self):
            super().__init__()
            self.old = old.network

        def forward(self, images):
            classes, others = self.old(images).tensor_split([3], 1)
            return torch.cat([classes, 0 * classes[:, :1] - 30, others], 1)

    found = woodseg.find_cells(section.image, model=Model("stones", config, Renamed()))
    stones = found.table[found.table["CLASS"] == "stone"]
    assert len(stones) == pytest.approx(cells.summary["FIBRES"][0], rel=0.15)
    assert found.summary["FIBRES"][0] == (found.table["CLASS"] == "fibre").sum() < len(stones) / 20
    lumen = found.labels == stones["CID"].iloc[0]
    assert not found.mask[lumen].any()
    assert (overlay(found, Window.over(lumen.shape, 1))[lumen] == stone.colour).all()

    cells.apply(SetTissue(int(cells.table["CID"][0]), "stone")).save(tmp_path, report=True)
    assert woodseg.open_result(tmp_path).table["CLASS"][0] == "stone"
    assert np.array_equal(woodseg.find_cells(section.image).mask, cells.mask)

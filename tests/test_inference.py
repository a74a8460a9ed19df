import numpy as np
import pytest
import torch

import woodseg
from woodseg import WoodsegError
from woodseg.inference import predictor, torch_backend
from woodseg.inference.loading import predictor_for
from woodseg.maps import Window


@pytest.fixture
def model():
    yield woodseg.load_model("cellnet-cells")
    torch_backend._backend.cache_clear()


def walls(model, pixels, windows=None):
    windows = windows or [Window.over(pixels.shape, 1)]
    return [
        maps["background"] > 0.5
        for maps in predictor_for(model.config.task, model)(pixels, windows)
    ]


def patches(pixels):
    centres = np.array([(0, 0), (100, 300), (220, 220), (300, 90), (440, 440)])
    return [Window.patch(pixels.shape, 1, centre, 128) for centre in centres]


def with_memory_for(model, most_tiles):
    """The real network, on a device that fails as a full GPU does. Returns the batches it ran."""
    ran = []

    def check(_, inputs):
        if len(inputs[0]) > most_tiles:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        ran.append(len(inputs[0]))

    torch_backend.backend_for(model).network.register_forward_pre_hook(check)
    return ran


@pytest.mark.parametrize("name", ["cellnet-cells", "dafnet-rings"])  # the second pools globally
def test_tiles_leave_no_seams(name, section, disc, monkeypatch):
    model = woodseg.load_model(name)
    pixels = section.image if model.config.task == "cells" else disc.image.pixels
    [whole] = walls(model, pixels)
    monkeypatch.setattr(predictor, "TILE_PX", 256)
    changed = walls(model, pixels)[0] != whole
    assert changed.mean() < 0.01
    assert max(changed.mean(0).max(), changed.mean(1).max()) < 0.06  # in no row or column either


def test_windows_of_any_sizes_come_back_as_if_run_alone(model, section):
    windows = patches(section.image)
    windows.insert(2, Window.over(section.image.shape, 0.4))
    ran = with_memory_for(model, 100)
    together = walls(model, section.image, windows)
    assert ran == [5, 1]
    for window, found in zip(windows, together, strict=True):
        assert (walls(model, section.image, [window])[0] != found).mean() < 0.002


def test_running_out_of_memory_shrinks_the_batch(model, section):
    expected = np.array(walls(model, section.image, patches(section.image)))
    ran = with_memory_for(model, 2)
    assert (walls(model, section.image, patches(section.image)) != expected).mean() < 0.002
    assert sum(ran) == 5


def test_no_memory_for_one_tile_says_what_to_do(model, section):
    with_memory_for(model, 0)
    with pytest.raises(WoodsegError, match="WOODSEG_DEVICE=cpu"):
        walls(model, section.image)


def test_bfloat16_and_float32_find_the_same(model, section, monkeypatch):
    masks = {}
    for fast in (False, True):  # a processor that lacks it emulates it
        monkeypatch.setattr(torch_backend, "has_fast_bfloat16", lambda _, fast=fast: fast)
        torch_backend._backend.cache_clear()
        [masks[torch_backend.backend_for(model).dtype]] = walls(model, section.image[:160, :160])
    assert (masks[torch.float32] != masks[torch.bfloat16]).mean() < 0.02


def test_any_back_end_serves(model):
    class Darkness:
        def run(self, tiles):
            for tile in tiles:
                yield np.repeat(255 - tile.pixels[None, ..., 0], len(model.config.outputs.names), 0)

    pixels = np.random.default_rng(0).integers(0, 256, (900, 700, 3), np.uint8)
    predict = predictor.Predictor("darkness", model.config, Darkness())
    [maps] = predict(pixels, [Window.over(pixels.shape, 1)])
    assert (maps.planes["wood"] == 255 - pixels[..., 0]).all()

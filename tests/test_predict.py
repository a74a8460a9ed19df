import numpy as np
import pytest
import torch

import woodseg
from woodseg import WoodsegError, predict, runtime
from woodseg.maps import Window


@pytest.fixture
def model():
    yield woodseg.load_model("cellnet-cells")
    runtime._runtime.cache_clear()


def walls(model, pixels, windows=None):
    windows = windows or [Window.over(pixels.shape, 1)]
    return [maps["background"] > 0.5 for maps in predict.predict(model, pixels, windows)]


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

    runtime.runtime_for(model).network.register_forward_pre_hook(check)
    return ran


def test_tiles_leave_no_seams(model, section, monkeypatch):
    [whole] = walls(model, section.image)
    monkeypatch.setattr(predict, "TILE_PX", 256)
    assert (walls(model, section.image)[0] != whole).mean() < 0.01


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


def test_a_processor_without_bfloat16_finds_the_same(model, section, cells, monkeypatch):
    monkeypatch.setattr(runtime, "has_fast_bfloat16", lambda _: False)
    runtime._runtime.cache_clear()
    assert (woodseg.find_cells(section.image).mask != cells.mask).mean() < 0.02
    assert runtime.runtime_for(model).dtype == torch.float32

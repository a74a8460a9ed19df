"""ZeroGPU's side is played by a decorator that pickles as it does, with the processor for a GPU."""

import pickle

import numpy as np
import pytest

import woodseg
from woodseg.inference import loading, zero_gpu
from woodseg.inference.backend import Tile


class Slots:
    def __init__(self):
        self.calls, self.notices, self.has_quota = [], [], True

    def __call__(self, duration):
        def decorate(function):
            def in_slot(*arguments):
                if not self.has_quota:
                    raise RuntimeError("You have exceeded your GPU quota")
                self.calls.append((duration(*arguments), arguments))
                return pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments)))))

            return in_slot

        return decorate


@pytest.fixture
def slots(monkeypatch):
    monkeypatch.setattr(loading, "_backend_for", loading._backend_for)
    monkeypatch.setattr(zero_gpu, "FEWEST_SLOT_PIXELS", 1)
    zero_gpu.use_zero_gpu(slots := Slots(), slots.notices.append, "cpu")
    return slots


def test_only_tiles_go_to_a_slot_and_the_cells_are_the_same(cells, slots, section):
    assert (woodseg.find_cells(section.image).mask == cells.mask).all()
    assert slots.calls and not slots.notices
    for seconds, (name, tiles) in slots.calls:
        assert seconds < 60 and name == cells.model and {type(tile) for tile in tiles} == {Tile}


def test_a_small_pass_spends_no_quota(slots, section, monkeypatch):
    monkeypatch.setattr(zero_gpu, "FEWEST_SLOT_PIXELS", 10**7)
    assert len(woodseg.find_cells(section.image)) and not slots.calls


def test_a_refused_slot_is_told_and_runs_on_the_processor(cells, slots, section):
    slots.has_quota = False
    assert len(woodseg.find_cells(section.image)) == len(cells)
    assert "processor" in slots.notices[0]


def test_an_error_in_the_slot_is_an_error_with_its_message(slots):
    four_colours = Tile(np.zeros((128, 128, 4), np.uint8), 100, np.zeros(2))
    with pytest.raises(woodseg.WoodsegError, match=r"failed on the GPU: .*size"):
        list(loading.predictor_for("cells").backend.run([four_colours]))
    assert not slots.notices

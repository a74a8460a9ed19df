"""Edits as records: applied, sent as JSON, stored, replayed and undone."""

import json

import msgspec
import numpy as np
import pandas as pd
import pytest
from drawn import drawn_core
from hypothesis import given
from hypothesis import strategies as st
from samples import circles, measured

from woodseg import Scale, WoodsegError, open_result, read_edit
from woodseg.cells import edit as cell_edit
from woodseg.cells import edit_rings
from woodseg.cli import main
from woodseg.rings import edit
from woodseg.state import Describe, SetScale

scales = st.builds(SetScale, st.none() | st.floats(0.01, 2).map(lambda mm: Scale(mm, mm)))


def ring_edits(rings):
    """Only those that are sure to be accepted."""
    ids, inside = st.sampled_from(rings.ids.tolist()), st.tuples(*[st.floats(110, 290)] * 2)
    inner = st.sampled_from(rings.ids[:-1].tolist()) if len(rings.ids) > 1 else st.nothing()
    near_pith = st.tuples(*[st.floats(-1, 1)] * 2).map(
        lambda xy: tuple((rings.pith_xy + xy).tolist())
    )
    return st.one_of(
        st.builds(edit.AddRing, inside),
        st.builds(edit.RemoveRing, inner),
        st.builds(edit.PullBoundary, inner, inside),
        st.builds(edit.ConfirmRing, ids),
        st.builds(edit.MarkAbsent, ids),
        st.builds(edit.TypeWidth, ids, st.none() | st.floats(0, 9)),
        st.builds(edit.SetYear, st.integers(1, 2100), ids),
        st.builds(Describe, site=st.text(max_size=4), checked=st.booleans()),
        st.builds(edit.MovePith, near_pith) if rings.distances_px[-1].min() > 3 else st.nothing(),
        st.builds(edit.SetLastYear, st.none() | st.integers(-500, 2100)),
        st.builds(edit.SetRadii, st.tuples(st.floats(0, 359))),
        scales,
    )


def cell_edits(cells):
    ids = st.sampled_from(cells.table["CID"].tolist())
    corner = st.tuples(st.floats(0, 30), st.floats(0, 30))
    halvings = [
        cell_edit.SplitCell(cell.CID, ((cell.XPIX, 0), (cell.XPIX, 80)))
        for cell in cells.table.query("LA == 49").itertuples()
    ]
    return st.one_of(
        st.builds(cell_edit.RemoveCell, ids),
        st.builds(cell_edit.SetTissue, ids, st.sampled_from(["fibre", "vessel"])),
        st.builds(cell_edit.ExcludeRegion, st.tuples(corner, corner, corner)),
        st.builds(cell_edit.RestoreRegion, st.tuples(corner, corner, corner)),
        st.sampled_from(halvings) if halvings else st.nothing(),
        st.builds(edit_rings.AddBoundary, corner),
        st.builds(edit_rings.MoveBoundary, corner, corner) if cells.boundaries else st.nothing(),
        st.builds(edit_rings.RemoveBoundary, corner) if cells.boundaries else st.nothing(),
        st.builds(
            edit_rings.SetBarkDirection, st.just((0, 40)), st.sampled_from([(0, 0), (9, 99)])
        ),
        st.builds(edit_rings.SetSectionYear, st.none() | st.integers(-500, 2100)),
        scales,
    )


def grid_of_cells():
    y, x = np.indices((80, 80))
    return measured((x % 10 > 2) & (y % 10 > 2), None, 10)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.table, other.table)
    assert one.edits == other.edits
    for name in ("ids", "distances_px") if one.task == "rings" else ("wood", "labels"):
        assert np.array_equal(getattr(one, name), getattr(other, name))


@pytest.mark.parametrize("task", ["rings", "cells"])
@given(data=st.data())
def test_random_edits_are_stored_replayed_and_undone(tmp_path_factory, task, data):
    start = circles([20, 50, 90, 150]) if task == "rings" else grid_of_cells()
    start.save(folder := tmp_path_factory.mktemp("edited"))
    states = [start]
    for _ in range(data.draw(st.integers(1, 5))):
        edits = (ring_edits if task == "rings" else cell_edits)(states[-1])
        states.append(states[-1].apply(data.draw(edits)))
        assert task == "cells" or (np.diff(states[-1].distances_px, axis=0) > 0).all()
    replayed = start
    for record in states[-1].edits:
        replayed = replayed.apply(read_edit(msgspec.json.encode(record)))
    replayed.save_edits(folder)
    reopened = open_result(folder)
    while len(states) > 1:
        assert_same(reopened, states.pop())
        reopened = reopened.undo()
    assert_same(reopened, start)
    with pytest.raises(WoodsegError, match="no edit"):
        reopened.undo()


def test_ids_stay_with_their_boundaries_and_are_never_given_twice():
    rings = edit.add_ring(circles([20, 50, 90]), (270, 200))
    assert rings.ids.tolist() == [1, 2, 4, 3]
    again = edit.add_ring(edit.remove_ring(rings, (270, 200)), (210, 200))
    assert again.ids.tolist() == [5, 1, 2, 3]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("{", "not a sound edit"),
        ('{"kind": "os.system"}', "Invalid value"),
        ('{"kind": "add_ring", "xy": [1]}', "length 2"),
        ('{"kind": "add_ring", "xy": [1e9, 0]}', "outside the image"),
        ('{"kind": "remove_ring", "boundary": 9}', "no boundary 9"),
        ('{"kind": "remove_cell", "cell": 1}', "for cells, not for rings"),
        ('{"kind": "set_scale", "scale": {"x_mm": 0, "y_mm": 1}}', "positive length"),
        ('{"kind": "set_last_year", "year": 20240}', "9998"),
    ],
)
def test_a_bad_record_names_the_cause(record, cause):
    with pytest.raises(WoodsegError, match=cause):
        circles([20, 50]).apply(read_edit(record))


def test_saving_an_edit_writes_one_file_and_a_rerun_exports_it(disc_file, tmp_path):
    assert main(words := ["rings", str(disc_file), "--out", str(tmp_path)]) == 0
    folder = tmp_path / "disc"
    before = {path: path.stat().st_ino for path in folder.iterdir()}
    open_result(folder).apply(edit.SetLastYear(1999)).save_edits(folder)
    assert [p.name for p in folder.iterdir() if p.stat().st_ino != before[p]] == [
        "state.safetensors"
    ]
    assert main(words) == 0
    assert pd.read_csv(folder / "rings.csv")["year"].max() == 1999


def test_a_stale_labelme_file_never_overrides_later_edits(tmp_path):
    (rings := circles([20, 50, 90])).save(tmp_path)
    edit.add_ring(rings, (270, 200)).save_edits(tmp_path)
    document = json.loads((tmp_path / "rings.json").read_text())
    (tmp_path / "rings.json").write_text(json.dumps(document | {"shapes": document["shapes"][1:]}))
    with pytest.raises(WoodsegError, match="lacks the edits"):
        open_result(tmp_path)
    (tmp_path / "rings.json").unlink()
    assert len(open_result(tmp_path)) == 4


@given(st.floats(-15, 15), st.floats(-8, 8))
def test_a_shifted_boundary_and_a_moved_path_leave_the_others_where_they_lie(shift_px, aside_px):
    core = drawn_core()
    shifted = core.apply(edit.ShiftBoundary(3, (110 + shift_px, 30)))
    assert shifted.distances_px[2] == pytest.approx(110 + shift_px)
    moved = shifted.apply(edit.SetPath(((50, 40), (270, 40 + aside_px), (480, 40))))
    assert moved.ids.tolist() == list(range(2, 13))
    assert moved.boundaries[..., 0] == pytest.approx(shifted.boundaries[1:-1, :, 0], abs=0.3)

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from samples import save

import woodseg
from woodseg import WoodsegError, find_rings, open_result
from woodseg.cells import edit as cell_edit
from woodseg.cli import main
from woodseg.datasets.parquet import open_dataset
from woodseg.formats.coorecorder import read_pos
from woodseg.formats.tucson import read_rwl
from woodseg.results.reopen import unpacked
from woodseg.rings import edit


@pytest.fixture
def corrected(rings):
    return edit.mark_absent(edit.remove_ring(rings, rings.boundaries[3, 0]), rings.boundaries[7, 0])


def test_every_export_follows_the_edits(corrected, tmp_path):
    corrected.save(tmp_path, report=True)
    widths = corrected.table.set_index("year")["width_mm"]
    assert read_rwl(tmp_path / "rings.rwl").iloc[:, 0].to_dict() == widths.round(3).to_dict()
    assert read_pos(tmp_path / "rings.pos").widths.index.tolist() == widths.index.tolist()
    assert pd.read_csv(tmp_path / "rings.csv")["width_mm"].tolist() == pytest.approx(
        widths.tolist(), rel=1e-5
    )
    assert np.array(PIL.Image.open(tmp_path / "labels.png")).max() == len(corrected) - 1
    assert (tmp_path / "report.pdf").read_bytes().count(b"/Type /Page ") == 1
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (len(summary["edits"]), summary["scale"]["source"]) == (2, "typed")
    assert summary["model"].startswith("dafnet-rings")


def test_rings_reopen_from_a_zip_for_more_editing(rings, corrected, tmp_path):
    corrected.save(tmp_path / "result")
    again = open_result(shutil.make_archive(tmp_path / "saved", "zip", tmp_path, "result"))
    pd.testing.assert_frame_equal(again.table, corrected.table)
    assert again.provenance == corrected.provenance
    restored = edit.add_ring(again, rings.boundaries[3, 0])
    assert np.abs(restored.distances_px[3] - rings.distances_px[3]).mean() < 0.5


def test_a_core_reopens_and_its_labelme_file_imports(disc, tmp_path):
    core = find_rings(disc.image, path=[disc.pith_xy, (510, disc.pith_xy[1])], mm_per_px=1)
    core.save(tmp_path)
    pd.testing.assert_frame_equal(open_result(tmp_path).table, core.table)
    imported = open_result(tmp_path / "rings.json", core.image)
    assert imported.table["width_mm"][2:].tolist() == pytest.approx(
        core.table["width_mm"][2:].tolist(), abs=0.5
    )


def test_cells_reopen(cells, tmp_path):
    changed = cell_edit.remove_cell(cells, cells.table.loc[9, ["XPIX", "YPIX"]])
    changed.save(tmp_path, report=True)
    again = open_result(tmp_path)
    pd.testing.assert_frame_equal(again.table, changed.table)
    pd.testing.assert_frame_equal(again.summary, changed.summary)


def test_corrections_made_in_other_programs_are_taken_up(corrected, cells, tmp_path):
    corrected.save(tmp_path / "rings")
    document = json.loads((tmp_path / "rings/rings.json").read_text())
    del document["shapes"][1]
    (tmp_path / "rings/rings.json").write_text(json.dumps(document))
    again = open_result(tmp_path / "rings")
    assert (len(again), again.table["absent"].sum(), again.last_year) == (
        len(corrected) - 1,
        1,
        2020,
    )

    cells.save(tmp_path / "cells")
    save(tmp_path / "cells/mask.png", cells.mask * (cells.mask == 2))
    assert len(open_result(tmp_path / "cells")) == cells.summary["VESSELS"][0]


def test_saving_never_loses_other_files(rings, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(WoodsegError, match="already holds other files"):
        rings.save(tmp_path)
    rings.save(tmp_path / "result")
    (tmp_path / "result/notes.txt").write_text("mine")
    rings.with_scale(None).save(tmp_path / "result")
    assert (tmp_path / "result/notes.txt").read_text() == "mine"
    assert not (tmp_path / "result/rings.rwl").exists()


@pytest.mark.parametrize("file", ["state.safetensors", "maps.png", "summary.json"])
def test_a_damaged_result_says_so(rings, tmp_path, file):
    rings.save(tmp_path)
    (tmp_path / file).write_bytes(b"{")
    with pytest.raises(WoodsegError):
        open_result(tmp_path)


def test_corrected_results_become_a_dataset(corrected, tmp_path):
    for name in ("T1a", "T1b", "T2a", "T3a"):
        replace(corrected, image=replace(corrected.image, name=name)).save(
            tmp_path / "results" / name
        )
    assert (
        main(["dataset", "rings", str(tmp_path / "results"), "--out", str(tmp_path / "dataset")])
        == 0
    )
    splits = [
        open_dataset(tmp_path / "dataset").rows("rings", split)
        for split in ("train", "validation", "test")
    ]
    assert sorted(sorted({row.group for row in rows}) for rows in splits) == [
        ["T1"],
        ["T2"],
        ["T3"],
    ]
    assert len(splits[0][0].boundaries) == len(corrected.boundaries)


def test_radii_and_the_report_outlive_reopening(rings, tmp_path):
    replace(rings, bearings_deg=(90,)).save(tmp_path, report=True)
    edit.remove_ring(open_result(tmp_path), rings.boundaries[3, 0]).save(tmp_path)
    assert pd.read_csv(tmp_path / "rings.csv")["width_mm_at_90"].count() == len(rings) - 1
    assert (tmp_path / "report.pdf").exists()


def test_our_labelme_file_alone_keeps_scale_date_and_marks(rings, tmp_path):
    doubted = replace(rings, confidence=np.where(np.arange(len(rings)) == 2, 0.4, 0.9))
    (marked := edit.mark_absent(doubted, rings.boundaries[5, 0])).save(tmp_path)
    table = open_result(tmp_path / "rings.json", rings.image.pixels).table
    columns = ["year", "width_mm", "doubtful", "absent"]
    pd.testing.assert_frame_equal(table[columns], marked.table[columns], atol=0.01)


def test_a_zip_unpacks_only_inside_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../up.txt", "a")
        archive.writestr("/root/b.txt", "b")
    with unpacked(tmp_path / "a.zip", 1000) as root:
        assert sorted(path.name for path in root.rglob("*.txt")) == ["b.txt", "up.txt"]


def test_a_drawn_path_can_be_measured_by_hand_where_nothing_is_found():
    blank = woodseg.find_rings(np.full((80, 400, 3), 150, np.uint8), path=[(10, 40), (390, 40)])
    by_hand = edit.add_ring(edit.add_ring(blank, (100, 40)), (160, 40))
    assert by_hand.table["width_px"][1] == pytest.approx(60, abs=3)

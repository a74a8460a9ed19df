"""A folder that is worked on for weeks."""

import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import torch
from drawn import drawn_core
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)
from samples import ROOT, circles, python, save, save_plain_disc

from woodseg import Project, Scale, WoodsegError, open_result
from woodseg.cli import main
from woodseg.files import safe_name, write_image
from woodseg.formats.tucson import read_rwl
from woodseg.inference.hardware import best_device
from woodseg.rings import edit
from woodseg.state import Describe

DATED = ("--mm-per-px", 0.5, "--last-year", 2020)


def run(*words, task="rings"):
    return main([task, *map(str, words)])


def combined(out):
    """Each sample's last year, and how many absent rings it has."""
    table = pd.read_csv(out / "all_rings.csv", dtype={"id": str}).groupby("id")
    return {id: (rows["year"].max(), rows["absent"].sum()) for id, rows in table}


@pytest.fixture(scope="module")
def first_batch(tmp_path_factory):
    root = tmp_path_factory.mktemp("batch")
    for count, name in enumerate("abc", 4):
        save_plain_disc(root / f"in/{name}.png", count)
    assert run(root / "in", "--out", root / "out", *DATED) == 0
    open_result(root / "out/a").apply(edit.MarkAbsent(1)).save(root / "out/a")
    return root


@pytest.fixture
def site(first_batch, tmp_path):
    """Three discs, of which `a` is corrected."""
    shutil.copytree(first_batch, tmp_path, dirs_exist_ok=True)
    return tmp_path / "in", tmp_path / "out"


BATCH = {"a": (2020, 1), "b": (2020, 0), "c": (2020, 0)}


def test_the_combined_files_follow_a_save_and_hold_every_run(site, tmp_path):
    _, out = site
    assert combined(out) == BATCH
    assert run(save_plain_disc(tmp_path / "d.png", 7), "--out", out, *DATED) == 0
    assert combined(out) == BATCH | {"d": (2020, 0)}
    assert list(read_rwl(out / "all_rings.rwl")) == Project(out).samples["id"].tolist() == [*"abcd"]


def test_an_input_that_is_moved_or_saved_again_is_the_same_and_a_copy_is_another(site):
    inputs, out = site
    save_plain_disc(inputs / "a.png", 4, dpi=(600, 600))
    save_plain_disc(inputs / "moved/renamed.tif", 5)
    (inputs / "b.png").unlink()
    save_plain_disc(inputs / "more/a.png", 4)
    assert run(inputs, "--out", out, *DATED) == 0
    assert combined(out) == BATCH | {"more_a": (2020, 0)}
    assert Project(out).samples["file"].tolist() == ["a.png", "renamed.tif", "c.png", "a.png"]


def test_a_new_year_reaches_a_corrected_sample_and_a_persons_own_is_not_undone(site):
    inputs, out = site
    assert run(inputs / "a.png", "--out", out, "--last-year", 1999) == 0
    open_result(out / "b").with_scale(Scale(2, 2)).apply(edit.SetLastYear(1800)).save(out / "b")
    assert run(inputs / "b.png", inputs / "c.png", "--out", out, *DATED) == 0
    assert combined(out) == {"a": (1999, 1), "b": (1800, 0), "c": (2020, 0)}
    assert run(inputs, "--out", out, "--last-year", 2021, "--mm-per-px", 0.25) == 0
    assert combined(out) == {"a": (2021, 1), "b": (1800, 0), "c": (2021, 0)}
    assert Project(out).samples["mm_per_px"].tolist() == [0.25, 2, 0.25]
    assert "its own year stands" in pd.read_csv(out / "batch.csv")["result"][1]


def test_rings_and_cells_of_one_image_live_side_by_side(site, section):
    inputs, out = site
    save(inputs / "slide.png", section.image)
    assert run(inputs, "--out", out, task="cells") == 0
    assert combined(out) == BATCH
    assert (out / "a-cells/cells.csv").exists()
    assert (out / "slide/mask.png").exists()
    assert "ring" not in pd.read_csv(out / "all_cells.csv")
    assert len(Project(out).open("slide", "cells")) > 100


def test_a_width_that_is_typed_into_the_table_is_used(site):
    inputs, out = site
    table = pd.read_csv(out / "b/rings.csv").round(3).assign(remark="mine")
    table.loc[2, "width_mm"] = 1.25
    table.to_csv(out / "b/rings.csv", sep=";", decimal=",", index=False)
    assert run(inputs / "c.png", "--out", out) == 0
    assert read_rwl(out / "all_rings.rwl")["b"].dropna().iloc[2] == 1.25
    assert open_result(out / "b").corrections == 1
    assert "mine" in next((out / "b/earlier").iterdir()).read_text()


def test_a_sample_that_cannot_be_reopened_is_named_and_stays_in_the_combined_files(site, caplog):
    _, out = site
    (out / "a/rings.json").write_text("{")
    Project(out).export()
    assert combined(out) == BATCH
    assert "rings.json: not valid JSON" in caplog.text


def test_what_the_sheet_says_and_what_the_rwl_lacks_are_told(site, tmp_path, capsys):
    inputs, out = site
    save_plain_disc(inputs / "unscaled.png", 7)
    (tmp_path / "s.csv").write_text("File,ID,Plot\na.png,SITE1-T02-A,north\ngone.png,X,\n")
    assert run(inputs, "--out", out, "--sheet", tmp_path / "s.csv") == 0
    said, warned = capsys.readouterr()
    [short] = read_rwl(out / "a/rings.rwl")
    assert f"SITE1-T02-A is {short} in the .rwl" in said
    assert short in read_rwl(out / "all_rings.rwl")
    assert "unscaled is not in all_rings.rwl: it has no scale" in said
    assert "gone.png" in warned
    assert pd.read_csv(out / "samples.csv")["Plot"][0] == "north"
    with pytest.raises(WoodsegError, match="belongs to another sample"):
        Project(out).apply("b", Describe(id="C"))


def test_a_stale_copy_never_overwrites_later_edits_and_a_fresh_result_sets_them_aside(site):
    _, out = site
    first, second = open_result(out / "b"), open_result(out / "b")
    (first := first.apply(edit.MarkAbsent(1))).save_edits(out / "b")
    with pytest.raises(WoodsegError, match="edited after this copy was opened"):
        second.apply(edit.MarkAbsent(2)).save(out / "b")
    first.undo().apply(edit.MarkAbsent(2, 3)).save_edits(out / "b")
    circles([20, 50]).save(out / "b")
    assert open_result(next((out / "b/earlier").iterdir())).table["absent"].sum() == 3


EDITOR = """
import sys, woodseg
from woodseg.rings.edit import MarkAbsent
project = woodseg.Project(sys.argv[1])
for _ in range(15):
    project.apply("b", MarkAbsent(2))
project.export()
assert "torch" not in sys.modules
"""


def test_processes_that_edit_and_measure_at_once_lose_nothing(site, tmp_path):
    inputs, out = site
    editors = [python("-c", EDITOR, out) for _ in range(2)]
    new = [save_plain_disc(tmp_path / f"{place}/d.png", 7) for place in ("x", "x", "y")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: Project(out).measure([path], last_year=2020), [*new, inputs]))
    assert [editor.wait() for editor in editors] == [0, 0]
    assert combined(out) == BATCH | {"b": (2020, 30), "d": (2020, 0), "d-2": (2020, 0)}


def test_a_folder_of_format_1_opens_as_a_project(tmp_path):
    zipfile.ZipFile(ROOT / "tests/stored/project-v1.zip").extractall(tmp_path)
    out = tmp_path / "out"
    before = [pd.read_csv(out / name) for name in ("all_rings.csv", "by_height.csv")]
    assert Project(out).samples["id"].tolist() == ["a", "b", "log-1", "log-2"]
    Project(out).export()
    for old, name in zip(before, ("all_rings.csv", "by_height.csv"), strict=True):
        pd.testing.assert_frame_equal(pd.read_csv(out / name)[old.columns], old)
    assert run(tmp_path / "in", "--out", out, *DATED) == 0
    assert Project(out).samples["id"].tolist() == ["a", "b", "log-1", "log-2"]
    assert combined(out)["a"] == (2020, 1)


class Killed(BaseException):
    pass


def test_no_correction_is_lost_whatever_is_done(first_batch, tmp_path_factory, monkeypatch):
    ids, moves = st.sampled_from("abc"), {name: getattr(os, name) for name in ("rename", "replace")}

    class Lab(RuleBasedStateMachine):
        @initialize()
        def start(self):
            root = shutil.copytree(first_batch, tmp_path_factory.mktemp("lab"), dirs_exist_ok=True)
            self.project, self.marks = Project(root / "out"), {"a": 1, "b": 0, "c": 0}
            self.files, self.fuse = {id: root / f"in/{id}.png" for id in "abc"}, None

        def attempt(self, action):
            """With a lit fuse, nothing more reaches the disk after that many files are moved."""

            def move(name):
                def moved(*paths):
                    self.fuse -= 1
                    if self.fuse < 0:
                        raise Killed
                    return moves[name](*paths)

                return moved

            with monkeypatch.context() as patch, suppress(Killed):
                for name in moves if self.fuse else ():
                    patch.setattr(os, name, move(name))
                action()
                self.fuse = None
                return True
            self.fuse = None

        @rule(moves=st.integers(1, 30))
        def light_the_fuse(self, moves):
            self.fuse = moves

        @rule(id=ids, whole=st.booleans())
        def correct(self, id, whole):
            rings, folder = self.project.open(id).apply(edit.MarkAbsent(1)), self.project.folder(id)
            done = self.attempt(lambda: (rings.save if whole else rings.save_edits)(folder))
            found = self.project.open(id).table["absent"].sum()
            assert found - self.marks[id] in ((1,) if done else (0, 1))
            self.marks[id] = found

        @rule(id=ids, name=st.sampled_from(["a.png", "x/b.png", "new.tif"]))
        def rename(self, id, name):
            path = self.project.root.parent / "in" / id / name
            if path not in self.files.values():
                path.parent.mkdir(parents=True, exist_ok=True)
                self.files[id] = self.files[id].rename(path)

        @rule(
            chosen=st.sets(ids, min_size=1),
            year=st.integers(1990, 1992),
            task=st.sampled_from(["rings", "rings", "cells"]),
            reverse=st.booleans(),
        )
        def measure(self, chosen, year, task, reverse):
            paths, options = (
                [self.files[id] for id in sorted(chosen)],
                {"finding": {"reverse": reverse}} if task == "rings" else {},
            )
            self.attempt(lambda: self.project.measure(paths, task, last_year=year, **options))

        def teardown(self):
            self.project.export()
            assert {
                id: marks for id, (_, marks) in combined(self.project.root).items()
            } == self.marks

    run_state_machine_as_test(Lab, settings=settings(max_examples=12, stateful_step_count=10))


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="lists open files as Linux does")
def test_no_file_is_still_open_when_it_is_moved(tmp_path, monkeypatch):
    def move(source, target, real=os.replace):
        assert not [
            fd
            for fd in Path("/proc/self/fd").iterdir()
            if Path(source) in (fd.resolve(), *fd.resolve().parents)
        ]
        moved.append(real(source, target))

    moved = []
    monkeypatch.setattr(os, "replace", move)
    monkeypatch.setattr(os, "rename", move)
    for _ in range(2):
        circles([20, 50], (1, 1)).save(tmp_path / "a", report=True)
    write_image(tmp_path / "a.tif", circles([]).image.pixels)
    assert len(moved) > 20


def test_tables_that_are_open_in_excel_wait_and_nothing_else_does(site, monkeypatch, caplog):
    inputs, out = site

    def as_on_windows(source, target, real=os.replace):
        if (
            Path(target) in (out / "a/rings.csv", out / "all_rings.csv")
            or Path(source) == out / "a"
        ):
            raise PermissionError(13, "Access is denied")
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", as_on_windows)
        patch.setattr(os, "rename", as_on_windows)
        open_result(out / "a").apply(edit.MarkAbsent(1)).save(out / "a")
    assert "rings.csv is open in another program" in caplog.text
    assert (read_rwl(out / "all_rings.rwl")["a"] == 0).sum() == 2
    assert run(inputs / "c.png", "--out", out) == 0
    assert pd.read_csv(out / "a/rings.csv")["absent"].sum() == combined(out)["a"][1] == 2


def test_names_that_windows_keeps_or_cannot_show(tmp_path):
    assert [safe_name(name) for name in ("AUX", "com1.x", "AUXIN")] == ["AUX_", "com1_.x", "AUXIN"]
    path = save_plain_disc(tmp_path / "Dąb1.png")
    process = python(
        "-m", "woodseg", "rings", path, "--out", tmp_path / "out", PYTHONIOENCODING="cp1252"
    )
    assert process.wait() == 0
    assert set(pd.read_csv(tmp_path / "out/all_rings.csv")["id"]) == {"Dąb1"}


def test_a_gpu_that_torch_cannot_use_is_passed_over_and_said_so_once(monkeypatch, caplog):
    broken = torch.device("cuda", 99)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: broken)
    assert best_device() == best_device() == torch.device("cpu")
    assert caplog.text.count("Using the processor") == 1


def test_an_edit_after_a_spreadsheets_keeps_both(tmp_path):
    drawn_core(last_year=2000).save(tmp_path / "core")
    table = pd.read_csv(path := tmp_path / "core/rings.csv")
    table.assign(year=table["year"] + 5).to_csv(path, index=False)
    (project := Project(tmp_path)).apply("core", Describe(checked=True))
    assert (project.open("core").last_year, project.open("core").sample.checked) == (2005, True)

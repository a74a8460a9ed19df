"""What the workbench's server keeps, and whom it shows it to."""

import os
import time
import uuid

import numpy as np
import pandas as pd
import pytest
import simplejpeg
from drawn import drawn_core
from hypothesis import given
from hypothesis import strategies as st
from samples import ROOT, save, save_dicom, save_plain_disc, wait_until
from starlette.testclient import TestClient

from woodseg import Project, open_result, read_image
from woodseg.cli import main
from woodseg.rings.edit import MarkAbsent
from woodseg.ui.server.desk import Sample
from woodseg.ui.server.routes import workbench_server
from woodseg.ui.server.sites import Sites
from woodseg.ui.server.tiles import TILE_PX, Pyramid
from woodseg.ui.service import KEEP_S, Service

ADD = {"kind": "edit", "edit": {"kind": "add_ring", "xy": [90, 40]}}


class Browser(TestClient):
    def __init__(self, sites, key=None):
        self.key = key or uuid.uuid4().hex
        headers = {"X-Woodseg-Key": self.key}
        super().__init__(workbench_server(sites), "http://localhost", headers=headers)
        self.project = Project(sites.of(self.key).site.root)

    def holding(self, result):
        self.project.claim()
        result.save_edits(self.project.root / result.image.name)
        return f"samples/{self.site()['samples'][-1]['key']}"

    def site(self, task="rings"):
        def at_rest():
            site = self.get(f"site/{task}").json()
            return all(drop["finished"] for drop in site["drops"]) and site

        return wait_until(at_rest)

    def drop(self, *paths, model=""):
        id = uuid.uuid4().hex
        for number, path in enumerate(paths):
            sent = self.put(f"drops/{id}/{number}?name={path.name}", content=path.read_bytes())
            assert sent.is_success, sent.text
        self.post(f"drops/rings/{id}", json=model)
        return self.site()

    def act(self, sample, **action):
        return self.post(sample, json={"id": uuid.uuid4().hex} | action)


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("WOODSEG_WORK", str(tmp_path / "work"))
    return lambda public=True: Sites(Service(public))


def test_no_visitor_reaches_what_is_anothers(start):
    me, other = Browser(sites := start()), Browser(sites)
    sample = me.holding(drawn_core())
    other.holding(drawn_core("own"))
    for path in ("", "/thumbnail", "/image/0/0/0", "/files/table"):
        assert me.get(sample + path).is_success
        assert other.get(sample + path).status_code == 404
        assert me.get(sample + path, headers={"X-Woodseg-Key": ""}).status_code == 400
    assert other.act(sample, **ADD).status_code == 404
    assert "core" not in other.get("export/samples.csv").text
    assert other.site()["folder"] is None
    assert me.key not in str(me.project.root)


def test_a_public_app_serves_no_folder_and_no_model_of_its_host(start, tmp_path, capsys):
    assert main(["app", str(tmp_path), "--host", "127.0.0.2"]) == 1
    assert "serves no folder" in capsys.readouterr().err
    image, model = save_plain_disc(tmp_path / "a.png"), str(ROOT / "weights/dafnet-rings")
    assert not Browser(start()).drop(image, model=model)["samples"]
    assert Browser(start(public=False)).drop(image, model=model)["samples"]


def test_a_step_is_taken_once_even_if_the_server_fails_midway(start, monkeypatch):
    me = Browser(start())
    sample = me.holding(drawn_core())

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Sample, "save", full_disk)
        assert me.act(sample, id="add", **ADD).status_code == 503
    for step, count in [({"id": "add"} | ADD, 14), ({"id": "undo", "kind": "undo"}, 13)]:
        for _ in range(2):
            me = Browser(start(), me.key)
            assert len(me.act(sample, **step).json()["ids"]) == count
    assert len(Browser(start(), me.key).act(sample, kind="redo").json()["ids"]) == 14


def test_edits_from_elsewhere_are_taken_up_and_outdate_a_suggestion(start):
    me = Browser(start())
    sample = me.holding(drawn_core(last_year=2000))
    seen = me.get(sample).json()["version"]
    table = pd.read_csv(path := me.project.root / "core/rings.csv")
    table.assign(year=table["year"] + 5).to_csv(path, index=False)
    assert "has changed" in me.act(sample, **ADD, version=seen).json()["error"]
    assert me.act(sample, **ADD).json()["last_year"] == 2005
    assert len(open_result(me.project.root / "core")) == 14


def test_rings_are_found_afresh_round_a_pith_and_undo_brings_the_edits_back(start, rings):
    me = Browser(start())
    sample = me.holding(rings.apply(MarkAbsent(2)))
    afresh = me.act(sample, kind="trace", points=[rings.pith_xy.tolist()]).json()
    assert (afresh["closed"], afresh["last_year"], afresh["hand_edits"]) == (True, 2020, 0)
    assert Browser(start(), me.key).act(sample, kind="undo").json()["absent_at"][2] == 1


@pytest.mark.parametrize(
    "action",
    [
        {"kind": "scale", "text": "12"},
        {"kind": "year", "text": "soon"},
        {"kind": "remove_cell", "points": [[5, 5]]},
        {"kind": "trace", "points": [[5, 5], [5, 5]]},
        {"kind": "redo"},
        {"kind": "edit", "edit": {"kind": "describe", "id": "OTHER"}},
        {"kind": "edit", "edit": {"kind": "set_path", "path_xy": [[530, 40], [5, 40]]}},
        {"kind": "edit", "edit": {"kind": "add_ring", "xy": [1e300, 0]}},
    ],
)
def test_a_bad_action_is_explained_and_changes_nothing(start, action):
    me = Browser(start())
    sample = me.holding(drawn_core())
    me.holding(drawn_core("other"))
    answer = me.act(sample, **action)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])
    assert not me.project.open("core").edits


def test_a_drop_goes_on_after_a_restart(start, tmp_path):
    me = Browser(start())
    me.put("drops/cut/0?name=a.png", content=save_plain_disc(tmp_path / "a.png").read_bytes())
    (me.project.root / ".inbox/cut.json").write_text('{"id": "cut", "task": "rings"}')
    assert [row["id"] for row in Browser(start(), me.key).site()["samples"]] == ["a"]


def test_sheets_stacks_drawings_and_old_zips_are_taken_in(start, tmp_path, disc):
    me, grey = Browser(start()), disc.image.pixels[::2, ::2, 1]
    slices = [save_dicom(tmp_path / f"s{n}.dcm", grey, height_mm=5 * n) for n in (1, 2)]
    drawn_core().save(tmp_path / "core")
    me.drop(*slices, ROOT / "tests/stored/disc-v1.zip", save_plain_disc(tmp_path / "a.png"))
    me.drop(tmp_path / "core/rings.json", tmp_path / "core/image.png")
    (tmp_path / "sheet.csv").write_text("file,id,last year\na,PINE1,1988\nb,PINE2,1989")
    site = me.drop(tmp_path / "sheet.csv")
    assert not [failure for drop in site["drops"] for failure in drop["failures"]]
    assert "not here: b" in site["drops"][-1]["notes"][-1]
    assert len(site["samples"]) == 5
    assert me.project.open("PINE1").last_year == 1988

    (tmp_path / "site.zip").write_bytes(me.get("export").content)
    assert len(me.drop(tmp_path / "site.zip")["samples"]) == 5
    (other := Browser(start())).drop(tmp_path / "site.zip")
    assert other.get("export/by_height.csv").text == me.get("export/by_height.csv").text


def test_a_folder_is_measured_once_and_what_was_removed_stays_out(start, tmp_path):
    for count in (4, 5):
        save_plain_disc(tmp_path / f"scans/{count}.png", count)
    for left in (2, 1):
        (sites := start(public=False)).serve_folder(tmp_path / "scans", None, "rings")
        rows = (me := Browser(sites)).site()["samples"]
        assert len(rows) == len(Project(tmp_path / "scans/results").samples) == left
        me.put(f"removals/r{left}", json=[rows[0]["key"]])
    assert me.get("site/rings", headers={"Host": "elsewhere.example"}).status_code == 400


def test_limits_are_kept_and_old_sites_go(start, monkeypatch):
    me, recent = Browser(sites := start()), Browser(sites)
    monkeypatch.setenv("WOODSEG_MAX_UPLOAD_MB", "1")
    assert "over the limit" in me.put("drops/a/0?name=a.png", content=bytes(2**21)).text
    for browser in (me, recent):
        browser.holding(drawn_core())
    os.utime(me.project.root, (0, time.time() - KEEP_S - 1))
    sites.sweep()
    assert not me.project.root.exists()
    assert recent.site()["samples"]


def test_a_screens_dpi_tag_is_not_offered(tmp_path):
    for dpi, offered in ((96, False), (400, True)):
        image = read_image(save(tmp_path / "a.png", np.zeros((9, 9), np.uint8), dpi=(dpi, dpi)))
        assert ("suggests" in image.scale_note) == bool(image.scanner_tag) == offered


@given(st.integers(1, 2100), st.integers(1, 1100), st.integers(0, 3))
def test_every_level_of_tiles_has_the_last_pixel_in_its_place(width, height, level):
    pixels = np.zeros((height, width, 3), np.uint8)
    (top, row), (left, column) = (divmod((side - 1) >> level, TILE_PX) for side in (height, width))
    pixels[(height - 1) >> level << level :, (width - 1) >> level << level :] = 255
    tile = simplejpeg.decode_jpeg(Pyramid(pixels).jpeg(level, left, top))
    assert tile.shape == (row + 1, column + 1, 3)
    assert tile[-1, -1].min() > 220

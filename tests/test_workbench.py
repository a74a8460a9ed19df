"""The workbench in Chromium, as visitors use it."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawn import drawn_core, drawn_disc, drawn_section
from playwright.sync_api import expect
from samples import save, save_plain_disc, wait_until
from workbench import App, Visitor

from benchmarks.crossdating import stand
from woodseg.cells.edit_rings import add_boundary
from woodseg.dendro.series import SeriesTable
from woodseg.formats.tucson import read_rwl, rwl_text
from woodseg.rings import edit
from woodseg.rings.doubt import Reason
from woodseg.state import Describe

MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = App(tmp_path_factory.mktemp("work"))
    yield app
    app.page.close()


@pytest.fixture
def visit(browser, app):
    visitors = []

    def visit(*results, **options):
        key, project = app.site_with(*results)
        visitors.append(visitor := Visitor(browser, app.url, key, **options))
        visitor.project = project
        if results:
            visitor.settled()
        return visitor

    yield visit
    for visitor in visitors:
        visitor.context.close()
    assert not [error for visitor in visitors for error in visitor.errors]


def test_a_corrected_disc_outlasts_a_portrait_a_bad_file_and_an_example(visit, disc_file, tmp_path):
    me = visit()
    me.sees("kept for 24 hours", "kept")
    me.drop(disc_file)
    me.sees("lengths are in pixels")
    me.type("scale", "0,5 mm")
    me.type("year", "2020")
    me.press(".", ".", "Delete")
    me.sees("Edits: 1")
    corrected = me["status"].inner_text()

    (tmp_path / "notes.png").write_text("words")
    me.drop(save(tmp_path / "portrait.png", np.zeros((90, 60), np.uint8)), tmp_path / "notes.png")
    me.sees("no rings found")
    me.sees("notes.png: not a PNG", "notices")
    me.button("Examples…").click()
    me.button("CT slice").click()
    me.sees("simulated-ct-slice", "name")
    me.open("disc")
    expect(me["status"]).to_have_text(corrected)
    assert "to 2020" in corrected
    assert "0.5 mm/px" in corrected
    me.press("z")
    expect(me["status"]).not_to_contain_text("Edits")


def test_quick_clicks_all_count_and_show_before_the_server_answers(visit):
    me, held = visit(drawn_disc()), []
    me.page.route("**/samples/*", lambda route: held.append(route))
    me.click(*[(200 + radius, 200) for radius in (45, 75, 105, 135, 165)])
    me.point_at((200, 200 - 75))
    me.page.wait_for_timeout(100)
    me.press("Delete")  # one that the server has not yet named
    assert me.ask("bench.view.rings.length") == 10
    me.sees("6 rings")
    me.page.unroute_all(behavior="ignoreErrors")
    me.sees("Edits: 6")
    radii = me.project.open("disc").distances_px[:, 0]
    assert radii == pytest.approx([30, 45, 60, 90, 105, 120, 135, 150, 165, 180], abs=1)


def test_a_quick_path_keeps_its_points_and_hand_edits_are_asked_about(visit, rings):
    me = visit(edit.remove_ring(rings, rings.boundaries[3, 0]))
    before = me["status"].inner_text()
    points = np.linspace(rings.pith_xy, rings.boundaries[-1, 0], 5)
    me.press("w")
    me.click(*points[:3])
    me.drag((60, 60), (90, 80))  # which pans, and sets no point
    me.page.mouse.wheel(0, -100)
    me.page.wait_for_timeout(100)
    me.click(*points[3:])
    me.press("Enter")
    me.sees("1 hand edit", "dialog")
    me.button("Find them afresh").click()
    me.sees("along a path")
    assert me.project.open("disc").rays.path_xy == pytest.approx(points, abs=1.5)

    me.press(".", "x", "b")
    me.button("Keep my boundaries").click()
    me.settled()
    swapped = me.project.open("disc")
    assert swapped.absent_at.sum() == 1
    assert swapped.rays.path_xy[-1] == pytest.approx(points[0], abs=1.5)
    me.page.reload()
    me.settled()
    me.press("z", "z", "z")
    expect(me["status"]).to_have_text(before)
    me.press("Control+y")
    me.sees("along a path")


def test_boundaries_ends_and_piths_are_dragged_and_years_stay_on_the_wood(visit):
    me = visit(drawn_core(last_year=2020), drawn_disc())
    me.drag((110, 30), (120, 30))
    me.drag((539, 40), (490, 40))
    me.sees("12 rings")
    me.click((230, 30))
    me.press("y", *"1900", "Enter")
    me.sees("1895 to 1906")
    me.click((330, 30))
    me.sees("1895 to 1907")
    widths = me.project.open("core").table["width_mm"]
    assert widths[2:4].tolist() == pytest.approx([5, 3], abs=0.1)

    me.point_at((170, 30))
    expect(me["table"].locator(".lit td").first).to_have_text("1899")
    expect(me["plot"].locator(".said")).to_have_text("1899: 4")
    me["table"].get_by_text("1897").hover()
    expect(me["plot"].locator(".said")).to_contain_text("1897")
    assert me.ask("bench.view.first + bench.pointed") == 1897

    me.press("n")
    me.sees("6 rings")
    me.drag((200, 200), (208, 204))
    me.press("r")
    me.click((100, 20), (300, 20))
    me.press("Enter")
    me.sees("10 mm marked on the image")
    disc = me.project.open("disc")
    assert disc.pith_xy == pytest.approx((208, 204), abs=1)
    assert disc.image.scale.x_mm == pytest.approx(0.05, rel=0.01)
    me.button("Files…").click()
    me.sees("(.pos), with one radius only: straight up", "dialog")


def test_next_doubtful_names_its_ring_and_skips_none_by_keyboard_alone(visit):
    confidence = np.where(np.isin(np.arange(13), [3, 4, 5]), 0.3, 1)
    me = visit(drawn_core(confidence=confidence, reasons=np.full(13, Reason.FAINT)))
    me.press("d")
    me.sees("ring 6 · 4 mm · doubtful: faint", "hint")
    me.press("Delete", "d")
    me.sees("ring 5", "hint")
    assert me.ask("bench.viewer.camera.centre") == pytest.approx([190, 40])
    me.press("c", "d")
    me.sees("ring 4", "hint")
    me["viewer"].focus()
    me.press("Space", *["ArrowRight"] * 6, "Space", "Shift+ArrowLeft", "Enter")
    me.sees("Edits: 4")
    kinds = [type(one) for one in me.project.open("core").edits]
    assert kinds == [edit.RemoveRing, edit.ConfirmRing, edit.ShiftBoundary, edit.AddRing]


def test_edits_and_exports_do_not_wait_for_a_batch_or_go_astray(visit, app, tmp_path):
    me, other = visit(drawn_core("a"), drawn_core("b", last_year=1950)), visit()
    with app.busy():
        other.drop(*(save_plain_disc(tmp_path / f"{n}.png", n) for n in (4, 5)))
        other.sees("and then 1 more", "progress")
        me["year"].fill("2001")
        held = []
        me.page.route("**/export", lambda route: held.append((route, route.fetch())), times=1)
        with me.page.expect_download() as pending:
            me.button("Export site").click()
            wait_until(lambda: me.page.wait_for_timeout(20) or held)
            me.open("b")
            me.click((90, 30))
            me.sees("14 rings")
            held[0][0].fulfill(response=held[0][1])
    zipfile.ZipFile(pending.value.path()).extractall(tmp_path / "site")
    samples = pd.read_csv(tmp_path / "site/samples.csv")
    assert samples[["last_year", "count"]].to_numpy().tolist() == [[2001, 13], [1950, 14]]
    assert len(pd.read_csv(tmp_path / "site/1/rings.csv")) == 14

    other["bulk-scale"].fill("1200 dpi")  # which holds for those that are still to come, too
    other.type("bulk-year", "1999")
    expect(other["samples"].get_by_text("to 1999")).to_have_count(2)
    other.settled()
    assert read_rwl(other.download("(.rwl)")).index[-1] == 1999


def test_a_site_is_crossdated_in_view(visit, tmp_path):
    *trees, elsewhere = stand(6, 70, shared=0.7)
    cores = [
        drawn_core(one.id, (20 * one.values / one.values.mean()).clip(3), last_year=one.last_year)
        for one in trees
    ]
    cores[3] = edit.add_ring(cores[3], (cores[3].distances_px[-30:-28, 0].mean(), 40))
    me, wrong = visit(*cores), trees[3].id
    me.sees(f"{wrong}: false ring", "dating")
    expect(me["samples"].locator("strong").first).to_have_text(wrong)
    me.open(trees[0].id)
    me["dating"].get_by_text("false ring").click()
    expect(me["name"]).to_have_text(wrong)
    me.sees("r goes from", "hint")
    assert abs(me.ask("bench.viewer.camera.centre[0]") - cores[3].distances_px[-30, 0]) < 40
    curve = me["plot"].locator(".own").get_attribute("d")
    me.button("Accept").dblclick()
    me.sees("Nothing is suggested", "dating")
    expect(me["plot"].locator(".own")).not_to_have_attribute("d", curve)
    assert len(me.project.open(wrong)) == len(trees[3].values) + 1

    (tmp_path / "region.rwl").write_text(rwl_text(SeriesTable((elsewhere,), "mm")))
    me.drop(tmp_path / "region.rwl")
    me.sees("reference", "legend")
    me.button("Chronology").click()
    me.sees("5 series", "legend")
    assert "crossdating/chronology.crn" in me.export(tmp_path / "site.zip").namelist()


def test_a_cut_network_and_a_reload_lose_nothing(visit):
    me = visit(drawn_core("a"), drawn_core("b"))
    me.open("b")
    me.press("+", "+")
    # This edit arrives, but its answer is lost.
    me.page.route("**/samples/*", lambda route: (route.fetch(), route.abort()))
    me.click((250, 30))
    me.sees("1 edit kept in this browser", "saved")
    me.context.set_offline(True)
    me.click((290, 30), (330, 30))
    me.press("z")
    me.type("scale", "no unit")  # which will be refused, so that its undo has nothing to undo
    me.press("z")
    assert me.ask("bench.view.rings.length") == 15
    zoom = me.ask("bench.viewer.camera.zoom")
    me.page.goto("about:blank")
    me.page.unroute_all(behavior="ignoreErrors")
    me.context.set_offline(False)
    me.page.go_back()
    me.sees("needs a unit", "notices")
    me.settled()
    me.sees("15 rings")
    assert (me["name"].inner_text(), me.ask("bench.viewer.camera.zoom")) == ("b", zoom)
    me.press("Control+y")
    me.sees("16 rings")


def test_a_section_is_corrected_into_a_table_by_ring(visit):
    me = visit(drawn_section(), task="cells")
    me.sees("299 tracheids")
    expect(me["use-tag"]).to_be_hidden()
    me.type("scale", "2 µm")
    me.point_at((110, 110))
    expect(me["viewer"]).to_have_css("cursor", "copy")
    me.click((110, 110))
    me.sees("300 tracheids")
    me.click((30, 30))
    me.sees("fibre 22", "hint")
    me.press("Delete")
    me.click((70, 30))
    me.press("v", "m")
    me.click((210, 30), (230, 30))
    me.press("s")
    me.click((290, 20), (290, 40))
    me.press("x")
    me.click((0, 260), (80, 260), (80, 299), (0, 299))
    me.press("f")
    me.sees("1 vessels and 290 fibres")
    me.press("u")
    me.click((0, 260), (40, 260), (40, 299), (0, 299))
    me.press("f", "b")
    me.click((200, 250), (200, 50))
    me.press("a")
    me.click((200, 200), (200, 140), (200, 80))
    me.press("e")
    me.sees("294 fibres in 4 rings")
    me.click((300, 140))
    me.press("Delete")
    me.drag((300, 80), (300, 60))
    me.type("year", "2011")
    table = pd.read_csv(me.download("The table by ring"))
    assert table["YEAR"].tolist() == [2009, 2010, 2011]
    assert 240 < table["MRW"][1] < 280
    me.point_at((50, 150))
    expect(me["table"].locator(".lit td").first).to_have_text("2010")


def test_a_site_of_more_pixels_than_one_image_may_have_reopens(visit, tmp_path, monkeypatch):
    section = drawn_section()
    me = visit(*(section.apply(Describe(id=f"s{n}")) for n in range(4)), task="cells")
    me.press("k")
    me.export(tmp_path / "site.zip")
    monkeypatch.setenv("WOODSEG_MAX_MEGAPIXELS", "0.2")
    other = visit(task="cells")
    other.drop(tmp_path / "site.zip")
    other.sees("1 of 4 checked", "count")
    other["tick-all"].check()
    other.button("Remove").click()
    expect(other["choose"]).to_be_visible()
    other.button("Bring back").click()
    other.sees("1 of 4 checked", "count")


CONTRASTS = """root => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
        .map((v) => (v / 255 <= 0.04 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4))
        .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = (one) => {
        const colour = getComputedStyle(one).backgroundColor;
        const parent = one.parentElement ?? one.getRootNode().host;
        return /^rgba.*, 0\\)$/.test(colour) ? behind(parent) : colour;
    };
    const shown = [...root.querySelectorAll(":not([aria-disabled=true])")]
        .filter((one) => one.checkVisibility())
        .filter((one) => one.placeholder || one.firstChild?.data?.trim());
    return shown.map((one) => {
        const style = getComputedStyle(one, one.placeholder ? "::placeholder" : null);
        const pair = [one.ownerSVGElement ? style.fill : style.color, behind(one)].map(light);
        return [Math.max(...pair) / Math.min(...pair), parseFloat(style.fontSize)];
    });
}"""


@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), (800, "dark")])
def test_a_small_window_shows_values_status_and_causes_legibly(visit, tmp_path, width, scheme):
    section = replace(add_boundary(drawn_section(), (200, 140)), edits=(), original=None)
    me = visit(section.apply(Describe(id=MARKUP)), task="cells", width=width, color_scheme=scheme)
    expect(me["status"]).to_be_in_viewport(ratio=1)
    expect(me["name"]).to_have_text(MARKUP)
    me.button("Fibres").click()
    assert me["plot"].locator("text").first.bounding_box()["height"] >= 11
    me["summary"].get_by_text("299").scroll_into_view_if_needed()
    expect(me["summary"].get_by_text("299")).to_be_in_viewport(ratio=1)
    (bad := tmp_path / f"{MARKUP}.png").write_text("words")
    me.drop(bad)
    expect(me["notices"].get_by_text("not a PNG")).to_be_in_viewport(ratio=1)
    assert me.page.evaluate("document.documentElement.scrollWidth") <= width
    contrasts, sizes = np.transpose(me["bench"].evaluate(CONTRASTS))
    assert contrasts.min() >= 4.5
    assert sizes.min() >= 12
    assert me.page.title() == "woodseg"


def test_fingers_zoom_and_a_long_core_comes_in_full_detail(visit):
    me = visit(drawn_core(widths_px=(200,) * 100), width=390, has_touch=True)
    fitted, (x, y) = me.ask("bench.viewer.camera.zoom"), me.on_screen((10_030, 40))
    fingers = me.context.new_cdp_session(me.page)
    with me.page.expect_response("**/image/0/19/0"):
        for kind, apart in [("touchStart", 15), ("touchMove", 150), ("touchEnd", 0)] * 2:
            points = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert me.ask("bench.viewer.camera.zoom") == pytest.approx(100 * fitted, rel=0.05)
    assert not me.project.open("core").edits
    expect(me["plot"].get_by_text("100", exact=True)).to_have_count(0)  # it follows the picture

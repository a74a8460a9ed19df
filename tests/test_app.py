"""The app as it is started: its links, its API, its leaderboard, and a restart."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import gradio_client
import pytest
from playwright.sync_api import expect
from samples import free_port, python, running_app, save, save_plain_disc, wait_until
from test_leaderboard import masks_zip
from workbench import Visitor

from leaderboard.benchmark import datasets


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with running_app(
        WOODSEG_RESULTS=str(folder / "results"),
        GRADIO_TEMP_DIR=str(folder),
        WOODSEG_WORK=str(folder / "work"),
    ) as url:
        yield url


@pytest.fixture
def visit(browser, url):
    def open_page(query=""):
        page = browser.new_context(viewport={"width": 1400, "height": 1300}).new_page()
        page.goto(f"{url}/{query}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


def upload(page, where, *paths):
    expect(page.locator(f"#{where}-upload")).to_contain_text("Drop File Here")
    page.set_input_files(f"#{where}-upload input[type=file]", paths)


def visible(page, role, name):
    return page.get_by_role(role, name=name).filter(visible=True).first


def test_a_link_opens_an_example_with_its_model_and_needs_no_other_host(visit, url):
    page, hosts = visit("?tab=batch"), set()
    expect(page.locator("#rings #choose")).to_be_visible()
    page.on("request", lambda request: hosts.add(request.url.removeprefix("blob:")[: len(url)]))
    page.goto(f"{url}/?tab=cells&model=cellnet-cells&example=3")
    expect(page.locator("#cells #name")).to_have_text("simulated-conifer")
    expect(page.locator("#cells #summary")).to_contain_text("Hydraulic diameter")
    expect(page.locator("#cells #model")).to_have_value("cellnet-cells")
    page.get_by_role("tab", name="Rings").click()
    page.wait_for_url("**tab=rings**")
    page.reload()
    expect(page.locator("#rings #choose")).to_be_visible()
    assert hosts == {url}


def test_a_folder_is_worked_on_through_a_killed_server(browser, tmp_path):
    save_plain_disc(tmp_path / "scans/disc.png")
    port = free_port()

    def start():
        words = "-m", "woodseg", "app", tmp_path / "scans", "--no-browser", "--port", port
        return python(*words, GRADIO_TEMP_DIR=str(tmp_path))

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    server = start()
    try:
        wait_until(listening)
        me = Visitor(browser, f"http://127.0.0.1:{port}")
        me.sees(" rings")
        me.press(".", "x", "x")
        me.sees("Edits: 2")
        server.kill()
        server.wait()
        me.press("z")
        me.type("year", "1990")
        me.sees("2 edits kept in this browser", "saved")
        server = start()
        me.sees("to 1990")
        me.page.reload()
        me.sees("Edits: 1")
        me.press("z", "z")
        expect(me["status"]).not_to_contain_text("Edits")
        me.context.close()
    finally:
        server.kill()
        server.wait()


def test_a_submission_becomes_a_row_and_its_markup_stays_text(visit, tmp_path):
    page, name = visit("?tab=leaderboard"), "<img src=x onerror=document.title=1>"
    expect(page.locator("#ranking")).to_contain_text("dafnet-rings")
    upload(
        page,
        "masks",
        masks_zip(tmp_path / "masks.zip", datasets()["benchmark"].rows("rings", "test")),
    )
    expect(page.locator("#masks-upload a[download]")).to_be_visible()
    page.get_by_label("A name for the masks").fill(name)
    visible(page, "button", "Submit").click()
    expect(page.locator("#submissions")).to_contain_text("scored")
    expect(page.locator("#self-reported")).to_contain_text(name)
    assert page.title() == "woodseg"


def test_sixteen_api_visitors_at_once(url, disc_file):
    def ask(number):
        client = gradio_client.Client(url, verbose=False)
        return client.predict(
            gradio_client.handle_file(disc_file), "0.5 mm", str(2000 + number), api_name="/rings"
        )

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, range(16)))
    assert [answer["table"][-1]["year"] for answer in answers] == list(range(2000, 2016))


def test_the_api_measures_cells(url, section, cells, tmp_path):
    image = gradio_client.handle_file(save(tmp_path / "section.png", section.image))
    answer = gradio_client.Client(url, verbose=False).predict(image, "2 µm", api_name="/cells")
    assert answer["headline"] == cells.headline
    assert answer["summary"][0]["DHW"] == pytest.approx(cells.summary["DHW"][0])

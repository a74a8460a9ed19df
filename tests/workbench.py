"""A visitor at the workbench in Chromium."""

import re
import threading
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from samples import free_port

from woodseg import Project
from woodseg.ui.app import build_app, launch
from woodseg.ui.server.sites import Sites
from woodseg.ui.service import Service

expect.set_options(timeout=40_000)


class App:
    """A public app in this process, so that a test can lay out a site or keep the network busy."""

    def __init__(self, home):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WOODSEG_WORK", str(home))
            self.sites = Sites(Service(public=True))
        self.page, port = build_app(self.sites.service, {}), free_port()
        self.url = f"http://127.0.0.1:{port}"
        where = {"server_port": port, "prevent_thread_lock": True, "quiet": True}
        with ThreadPoolExecutor(1) as apart:  # from Playwright's event loop
            apart.submit(launch, self.page, self.sites, **where).result()

    def site_with(self, *results):
        """Its key and its project."""
        project = Project(self.sites.of(key := uuid.uuid4().hex).site.root)
        project.claim()
        for number, result in enumerate(results):
            result.save_edits(project.root / str(number))
        return key, project

    @contextmanager
    def busy(self):
        """As when another visitor's image is in the network."""
        done = threading.Event()
        threading.Thread(target=self.sites.service.in_turn, args=[done.wait]).start()
        try:
            yield
        finally:
            done.set()


class Visitor:
    def __init__(self, browser, url, key=None, task="rings", query="", width=1440, **options):
        self.context = browser.new_context(viewport={"width": width, "height": 860}, **options)
        if key:
            self.context.add_init_script(
                f"if (location.host) localStorage['woodseg:key'] = '\"{key}\"'"
            )
        self.page, self.task, self.errors = self.context.new_page(), task, []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.goto(f"{url}/?tab={task}{query}")
        expect(self["bench"]).to_be_visible()

    def __getitem__(self, id):
        return self.page.locator(f"#{self.task} #{id}")

    def ask(self, expression, argument=None):
        """Of the script's own state, as `bench`."""
        bench = "element.getRootNode().host.bench"
        return self["bench"].evaluate(
            f"(element, argument) => (bench => {expression})({bench})", argument
        )

    def sees(self, text, id="status"):
        expect(self[id]).to_contain_text(text)

    def settled(self):
        expect(self["saved"]).to_have_text("Saved")
        expect(self["status"]).not_to_have_text("Opening…")

    def button(self, name):
        return self["bench"].get_by_role("button", name=name, exact=True)

    def open(self, id):
        self["samples"].get_by_text(id, exact=True).click()
        expect(self["name"]).to_have_text(id)
        self.settled()

    def on_screen(self, xy):
        corner = self["viewer"].bounding_box()
        at = self.ask("bench.viewer.camera.toScreen(argument)", list(map(float, xy)))
        return at[0] + corner["x"], at[1] + corner["y"]

    def click(self, *points):
        for at in [self.on_screen(xy) for xy in points]:
            self.page.mouse.click(*at)

    def point_at(self, xy):
        self.page.mouse.move(*self.on_screen(xy))

    def drag(self, start, end):
        to = self.on_screen(end)
        self.point_at(start)
        self.page.mouse.down()
        self.page.mouse.move(*to, steps=3)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, id, text):
        self[id].fill(text)
        self[id].press("Enter")

    def drop(self, *paths):
        self["upload"].set_input_files(paths)

    def download(self, label):
        self.button("Files…").click()
        with self.page.expect_download() as pending:
            self["dialog"].get_by_role("button", name=re.compile(re.escape(label))).click()
        return pending.value.path()

    def export(self, path):
        with self.page.expect_download() as pending:
            self.button("Export site").click()
        pending.value.save_as(path)
        return zipfile.ZipFile(path)

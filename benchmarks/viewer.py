"""How the workbench feels in Chromium: frames a second, and how soon an edit shows."""

import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np
from playwright.sync_api import Page, sync_playwright

import woodseg
from benchmarks.inputs import core_pixels, disc_pixels, saved, section_pixels
from benchmarks.timing import app_url
from woodseg.cells.edit_rings import add_boundary

EDITS, BATCH_IMAGES, SLIDE_CELLS = 10, 100, 100_000
# Sends the picture a wheel event at every frame: in from the whole image, along it, and out again.
MOTION = """async (bench) => {
    const { element, camera } = bench.viewer, box = element.getBoundingClientRect(), times = [];
    const at = { clientX: box.x + box.width / 3, clientY: box.y + box.height / 2 };
    camera.fit();
    const deltaY = (400 * Math.log(2 / camera.zoom)) / 60;
    const zooming = (way) => Array(60).fill({ deltaY: way * deltaY });
    for (const step of [...zooming(-1), ...Array(120).fill({ deltaX: 25 }), ...zooming(1)]) {
        element.dispatchEvent(new WheelEvent("wheel", { ...at, ...step }));
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""
# From the next click or key to the frame that draws its edit, and to the one with the new table.
STOPWATCH = """(bench) => {
    const { saved } = bench, times = {};
    const start = (event) => (times.start ??= event.timeStamp);
    for (const kind of ["pointerup", "keydown"]) addEventListener(kind, start, true);
    window.timed = null;
    bench.on("drawn", () => {
        const [edited, answered] = [bench.view !== saved, bench.saved !== saved];
        setTimeout(() => {  // after the frame has been painted
            const took = performance.now() - times.start;
            if (edited) times.drawn ??= took;
            if (answered) times.both ??= window.timed = [times.drawn, took];
        });
    });
}"""


def lay_out(project: Path, options: Namespace) -> None:
    woodseg.Project(project).claim()
    if not (project / "core").exists():
        core = options.core or cv2.resize(core_pixels(), (19_000, 700))
        woodseg.find_rings(core, dpi=2400, last_year=2020).save(project / "core")
    if not (project / "slide").exists():
        tiled_slide().save(project / "slide")


def tiled_slide() -> woodseg.Cells:
    """One section's cells, side by side until there are enough, in six rings."""
    one = woodseg.find_cells(section_pixels(), um_per_px=1)
    side, count = int(np.ceil(np.sqrt(SLIDE_CELLS / len(one)))), len(one.classes) - 1
    copies = np.arange(side * side).reshape(side, side).tolist()
    labels = np.block(
        [[(one.labels + n * count) * (one.labels > 0) for n in row] for row in copies]
    )
    image = replace(one.image, name="slide", pixels=np.tile(one.image.pixels, (side, side, 1)))
    classes = np.pad(np.tile(one.classes[1:], side * side), (1, 0))
    slide = woodseg.Cells.from_labels(image, one.model, labels, classes, one.pitch_px)
    for y in np.linspace(0, len(labels), 7)[1:-1]:
        slide = add_boundary(slide, (100, y))
    return slide


def ask(page: Page, task: str, script: str, argument: Any = None) -> Any:
    bench = "element.getRootNode().host.bench"
    call = f"(element, argument) => ({script})({bench}, argument)"
    return page.locator(f"#{task} #viewer").evaluate(call, argument)


def edit_ms(page: Page, task: str, places_xy: np.ndarray) -> str:
    """Rings are added with a click, and cells removed with Delete."""
    times, box = [], page.locator(f"#{task} #viewer").bounding_box()
    assert box
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for xy in places_xy.tolist():
        ask(page, task, "(bench, xy) => bench.viewer.move((camera) => camera.lookAt(xy, 1))", xy)
        page.mouse.move(*middle)
        page.wait_for_timeout(700)
        while (
            task == "cells" and ask(page, task, "(bench) => bench.tools.aim?.cursor") == "progress"
        ):
            page.wait_for_timeout(100)
        ask(page, task, STOPWATCH)
        page.mouse.click(*middle) if task == "rings" else page.keyboard.press("Delete")
        times.append(page.wait_for_function("window.timed", polling=100).json_value())
    drawn, table = (f"{median(ms):.0f} ms (at worst {max(ms):.0f})" for ms in np.transpose(times))
    return f"an edit is drawn in {drawn}, and its table follows in {table}"


def frames(page: Page, task: str) -> str:
    times_ms = np.array(ask(page, task, MOTION))
    slow_ms = np.quantile(times_ms, 0.95)
    return f"{1000 / times_ms.mean():.0f} frames a second, 95 % of them within {slow_ms:.0f} ms"


def run(project: Path, scratch: Path) -> None:
    core, slide = (woodseg.open_result(project / name) for name in ("core", "slide"))
    places = _places(core, slide)
    disc = disc_pixels(1650, 24)
    batch = [saved(scratch / f"{n}.jpg", np.roll(disc, n, 0)) for n in range(BATCH_IMAGES)]
    with app_url(project) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        for turn, when in enumerate(("", ", while a batch runs")):
            if when:
                page.goto(f"{url}/?tab=rings")
                page.locator("#rings #upload").set_input_files(batch)
                page.locator("#rings #progress").get_by_text("and then").wait_for()
            for task, result in (("rings", core), ("cells", slide)):
                page.goto(f"{url}/?tab={task}")
                page.locator(f"#{task} #samples").get_by_text(result.image.name, exact=True).click()
                page.locator(f"#{task} #status").get_by_text("Scale:").wait_for()
                page.wait_for_timeout(2000)
                height, width = result.image.pixels.shape[:2]
                print(f"{len(result)} {task} on {width} x {height} px{when}:")
                print(f"  {edit_ms(page, task, places[task][turn::2])}")
                print(f"  {frames(page, task)}")
        left = BATCH_IMAGES + 2 - len(woodseg.Project(project).samples)
        print(f"The batch still had {left} images to go.")


def _places(core: Any, slide: Any) -> dict[str, np.ndarray]:
    """The middles of the widest rings, and cells that are clear of the ring boundaries."""
    on_path = core.boundaries[:, core.rays.count // 2]
    widest = np.argsort(-np.linalg.norm(np.diff(on_path, axis=0), axis=1))[: 2 * EDITS]
    cells = slide.table[~(slide.table["RADDISTR"] < 20) & ~(slide.table["RRADDISTR"] > 80)]
    cells = cells[cells["ASP"] < 1.3].sample(2 * EDITS, random_state=0)
    return {
        "rings": (on_path[widest] + on_path[widest + 1]) / 2 + (0, 15),
        "cells": cells[["XPIX", "YPIX"]].to_numpy(),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--core", type=Path, help="of about 19,000 px; by default a simulated one")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the samples between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        lay_out(measured := options.keep or scratch / "measured", options)
        run(shutil.copytree(measured, scratch / "project"), scratch)


if __name__ == "__main__":
    main()

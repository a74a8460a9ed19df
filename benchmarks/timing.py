"""Clocks for a call, a command and the app."""

import cProfile
import os
import pstats
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
import torch

STAGES = (
    "read_image",
    "survey",
    "working_zoom",
    "measure_pitch",
    "ring_maps",
    "cell_maps",
    "unroll",
    "trace_candidates",
    "split_cells",
    "measure_shapes",
    "table",
)


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times[1:])


def baseline_s() -> float:
    """One fp32 eager forward pass of DeepCS-TRD's network at 1504 x 1504."""
    import segmentation_models_pytorch as smp

    network, image = (
        smp.Unet("resnet18", encoder_weights=None).eval(),
        torch.randn(1, 3, 1504, 1504),
    )
    with torch.inference_mode():
        return seconds(lambda: network(image), 3)


def stages(work: Callable[[], object]) -> str:
    with cProfile.Profile() as profile:
        work()
    spent = {
        name: entry.cumtime
        for name, entry in pstats.Stats(profile).get_stats_profile().func_profiles.items()
    }
    return ", ".join(f"{name} {1000 * spent[name]:.0f} ms" for name in STAGES if name in spent)


def command(*words: object) -> tuple[float, int]:
    """A fresh interpreter's wall time and peak memory."""
    started = time.perf_counter()
    process, peak = psutil.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{words} failed")
    return time.perf_counter() - started, peak


@contextmanager
def app_url(*folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [sys.executable, "-m", "woodseg", "app", *map(str, folder), "--no-browser"]
    work = tempfile.TemporaryDirectory()
    variables = os.environ | {"PYTHONUNBUFFERED": "1", "WOODSEG_WORK": work.name}
    with (
        work,
        subprocess.Popen(
            [*words, "--port", str(port)], stdout=subprocess.PIPE, env=variables
        ) as app,
    ):
        next(line for line in app.stdout or [] if b"Running on" in line)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            app.terminate()


def upload_to_picture_s(url: str, task: str, file: Path) -> float:
    """In Chromium, from choosing the file until the result is saved and its first tile comes."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = []
        for _ in range(6):
            page = browser.new_page()  # with a site of its own, to which the file is new
            page.goto(f"{url}/?tab={task}")
            page.wait_for_selector(f"#{task} #examples img")
            time.sleep(1.5)  # for the page to come to rest
            started = time.perf_counter()
            with page.expect_response("**/image/**"):
                page.set_input_files(f"#{task} #upload", file)
            times.append(time.perf_counter() - started)
            page.close()
    return median(times[1:])

"""Times every feature through the library, the command line and the app, against one baseline.

Inputs are simulated unless real ones are named. Ratios are from one run, so they carry over
between machines better than seconds do.
"""

import cProfile
import os
import pstats
import socket
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import psutil
import torch

import woodseg
from woodseg.datasets.simulated import pixels_of
from woodseg.files import write_image
from woodseg.hardware import best_device
from woodseg.rings.edit import add_ring, remove_ring
from woodseg.simulate.cells import simulate_cells
from woodseg.simulate.rings import simulate_rings
from woodseg.ui.session import Session

STAGES = (
    "read_image",
    "survey",
    "working_zoom",
    "measure_pitch",
    "read_rings",
    "read_cells",
    "unroll",
    "trace_rings",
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
def app_url() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [sys.executable, "-m", "woodseg", "app", "--no-browser", "--port", str(port)]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}
    ) as app:
        next(line for line in app.stdout or [] if b"Running on" in line)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            app.terminate()


def saved(path: Path, pixels: np.ndarray, size: tuple[int, int] | None = None) -> Path:
    write_image(path, cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC) if size else pixels)
    return path


def disc_pixels(side_px: int, ring_count: int) -> np.ndarray:
    return pixels_of(
        simulate_rings(
            11, 1, (side_px, side_px), anatomy="conifer", imaging="scan", ring_count=ring_count
        ).image
    )


def section_pixels() -> np.ndarray:
    return pixels_of(
        simulate_cells(4, 1, (768, 1020), anatomy="diffuse-porous", pitch_px=(16, 18)).image
    )


def everyday(options: Namespace, folder: Path) -> None:
    import gradio_client

    files = {
        "rings": options.disc or saved(folder / "disc.png", disc_pixels(1650, 24)),
        "cells": options.micrograph
        or saved(folder / "section.jpg", section_pixels(), (4080, 3072)),
    }
    calls: dict[str, Callable[[], object]] = {
        "rings": lambda: woodseg.find_rings(files["rings"]).table,
        "cells": lambda: woodseg.find_cells(files["cells"]).summary,
    }
    baseline, torch_import = (
        baseline_s(),
        median(command("-c", "import torch")[0] for _ in range(3)),
    )
    print(f"baseline {baseline:.2f} s, import torch {torch_import:.2f} s")
    warm = {task: seconds(call) for task, call in calls.items()}
    for task, call in calls.items():
        print(f"find_{task}: {warm[task]:.3f} s, {warm[task] / baseline:.3f} of the baseline")
        print(f"  {stages(call)}")
        cold, peak = command("-m", "woodseg", task, files[task], "--out", folder / "out")
        print(f"woodseg {task}: {cold / torch_import:.1f} times import torch, {peak / 1e9:.2f} GB")
    help_s = command("-m", "woodseg", "--help")[0]
    print(f"woodseg --help: {help_s / torch_import:.2f} of import torch")

    rings, session = woodseg.find_rings(files["rings"]), Session()
    session.start(
        [fewer := remove_ring(rings, point := rings.boundaries[len(rings) // 2, 0])], [None]
    )

    def edit() -> object:
        session.push(add_ring(fewer, point))
        return session.result.table, session.pictures([])

    print(
        f"adding a ring, with its table and picture: {seconds(edit) / baseline:.3f} of the baseline"
    )
    with app_url() as url:
        client = gradio_client.Client(url, verbose=False)
        for task, file in files.items():
            took = seconds(
                partial(client.predict, gradio_client.handle_file(file), api_name=f"/{task}")
            )
            print(f"the app's /{task}: {took:.2f} s, {took / warm[task]:.1f} times the library")


def growth(folder: Path) -> None:
    """What ten times the work costs."""
    section, small_disc = section_pixels(), disc_pixels(1000, 20)
    pairs: dict[str, tuple[Callable[[np.ndarray], object], np.ndarray, np.ndarray]] = {
        "cells": (
            lambda pixels: woodseg.find_cells(pixels).summary,
            section,
            np.tile(section, (2, 5, 1)),
        ),
        "pixels of a disc": (
            lambda pixels: woodseg.find_rings(pixels).table,
            small_disc,
            cv2.resize(small_disc, (3162, 3162)),
        ),
        "rings": (
            lambda pixels: woodseg.find_rings(pixels).table,
            disc_pixels(3000, 20),
            disc_pixels(3000, 200),
        ),
    }
    for name, (work, small, large) in pairs.items():
        ratio = seconds(partial(work, large), 1) / seconds(partial(work, small), 3)
        print(f"ten times the {name}: {ratio:.1f} times the time")
    times = []
    for count in (3, 30):
        for number in range(count):
            saved(folder / f"{count}/{number}.png", np.roll(small_disc, number, 0))
        times.append(
            command(
                "-m", "woodseg", "rings", folder / str(count), "--out", folder / f"out-{count}"
            )[0]
        )
    print(f"ten times the files: {times[1] / times[0]:.1f} times the time")


def giants(folder: Path) -> None:
    disc = disc_pixels(2000, 40)
    centre = woodseg.find_rings(disc).pith_xy
    x, y = (1000, 1000) if centre is None else centre.astype(int)
    makers: dict[str, tuple[str, Callable[[], np.ndarray]]] = {
        "a 200 Mpx disc": ("rings", lambda: cv2.resize(disc, (14_142, 14_142))),
        "a 100,000 px core": (
            "rings",
            lambda: cv2.resize(
                np.tile(disc[y - 30 : y + 30, x + 200 : x + 600], (1, 25, 1)), (100_000, 600)
            ),
        ),
        "a 400 Mpx micrograph": (
            "cells",
            lambda: np.tile(cv2.resize(section_pixels(), (4000, 3077)), (7, 5, 1))[:20_000],
        ),
    }
    for name, (task, make) in makers.items():
        pixels = make()
        count, path = pixels.size // 3, saved(folder / "giant.tif", pixels)
        del pixels
        took, peak = command("-m", "woodseg", task, path, "--out", folder / name)
        print(f"{name}: {took:.0f} s, {peak / 1e9:.1f} GB of the {2 + 8 * count / 1e9:.1f} allowed")


def gpu(folder: Path) -> None:
    from woodseg.batch.plan import plan_jobs
    from woodseg.batch.run import Settings, run_jobs
    from woodseg.maps import Window
    from woodseg.model import Model
    from woodseg.networks.config import make_config
    from woodseg.predict import predict

    config, tile = make_config("rings", "dafnet", "paper", {}), np.zeros((512, 512, 3), np.uint8)
    model = Model("paper", config, config.build())
    took = seconds(
        lambda: predict(model, tile, Window.over(tile.shape, 1)),
        20 if torch.cuda.is_available() else 1,
    )
    print(f"paper-size DAF-Net++ on {best_device()}: {1000 * took:.1f} ms a 512 px tile")
    disc = disc_pixels(1650, 24)
    jobs = plan_jobs(
        [saved(folder / f"discs/{number}.png", np.roll(disc, number, 0)) for number in range(40)]
    )
    started = time.perf_counter()
    list(run_jobs(jobs, Settings("rings"), folder / "out-discs"))
    print(f"a folder of 1,650 px discs: {len(jobs) / (time.perf_counter() - started):.1f} a second")


def main() -> None:
    names = ["everyday", "growth", "giants", "gpu"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, nargs="+", help="default: all that can run here")
    parser.add_argument("--disc", type=Path, help="of about 1,650 px")
    parser.add_argument("--micrograph", type=Path, help="of about 12 Mpx")
    options = parser.parse_args()
    parts: list[Callable[[Path], None]] = [partial(everyday, options), growth, giants, gpu]
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or names[: 3 + torch.cuda.is_available()]:
            parts[names.index(name)](Path(scratch))


if __name__ == "__main__":
    main()

"""Times every feature through the library, the command line and the app, against one baseline.

Inputs are simulated unless real ones are named. Ratios are from one run, so they carry over
between machines better than seconds do.
"""

import copy
import os
import shutil
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import torch

import woodseg
from benchmarks.inputs import disc_pixels, saved, section_pixels, slide_pixels
from benchmarks.timing import app_url, baseline_s, command, seconds, stages, upload_to_picture_s
from woodseg.inference.backend import Tile
from woodseg.inference.hardware import best_device
from woodseg.inference.torch_backend import TorchBackend
from woodseg.models.config import make_config
from woodseg.models.model import Model
from woodseg.project.plan import plan_jobs
from woodseg.project.project import Project
from woodseg.project.settings import Settings
from woodseg.results.combined import write_combined
from woodseg.rings.edit import MarkAbsent, add_ring, remove_ring
from woodseg.state import Describe
from woodseg.ui.server.ring_view import ring_view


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
        outs = [folder / f"out-{task}-{number}" for number in range(3)]
        cold, peak = sorted(command("-m", "woodseg", task, files[task], "--out", o) for o in outs)[
            1
        ]
        print(f"woodseg {task}: {cold / torch_import:.1f} times import torch, {peak / 1e9:.2f} GB")
    help_s = command("-m", "woodseg", "--help")[0]
    print(f"woodseg --help: {help_s / torch_import:.2f} of import torch")

    rings = woodseg.find_rings(files["rings"])
    point = rings.boundaries[len(rings) // 2, 0]
    fewer = remove_ring(rings, point)

    def edit() -> object:
        return ring_view(add_ring(fewer, point))

    print(
        f"adding a ring, with its table and lines: {seconds(edit) / baseline:.3f} of the baseline"
    )
    with app_url() as url:
        client = gradio_client.Client(url, verbose=False)
        for task, file in files.items():
            took = seconds(
                partial(client.predict, gradio_client.handle_file(file), api_name=f"/{task}")
            )
            print(f"the app's /{task}: {took:.2f} s, {took / warm[task]:.1f} times the library")
            took = upload_to_picture_s(url, task, file)
            print(f"  in a browser: {took:.2f} s, {took / warm[task]:.1f} times the library")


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
    strip = np.tile(disc[y - 30 : y + 30, x + 200 : x + 600], (1, 25, 1))
    makers: dict[str, tuple[str, Callable[[], np.ndarray]]] = {
        "a 200 Mpx disc": ("rings", lambda: cv2.resize(disc_pixels(3000, 200), (14_142, 14_142))),
        "a 100,000 px core": ("rings", lambda: cv2.resize(strip, (100_000, 600))),
        "a 400 Mpx micrograph of large cells": ("cells", partial(slide_pixels, 20_000, 4)),
        "a 400 Mpx micrograph of small cells": ("cells", partial(slide_pixels, 20_000, 1)),
    }
    for name, (task, make) in makers.items():
        pixels = make()
        count, path = pixels.size // 3, saved(folder / "giant.tif", pixels)
        del pixels
        took, peak = command("-m", "woodseg", task, path, "--out", folder / name)
        print(f"{name}: {took:.0f} s, {peak / 1e9:.1f} GB of the {2 + 8 * count / 1e9:.1f} allowed")


def project(folder: Path) -> None:
    disc = disc_pixels(1650, 24)
    one_disc = seconds(lambda: woodseg.find_rings(disc), 2)
    rings = woodseg.find_rings(disc_pixels(400, 24), mm_per_px=0.5, last_year=2020)
    for count in (10, 1000):
        root = folder / f"project-{count}"
        rings.save(root / "0")
        for number in range(1, count):
            named = rings.apply(Describe(id=str(number)))
            named.save_edits(shutil.copytree(root / "0", root / str(number), copy_function=os.link))
        site = Project(root)
        times = {
            "opening": seconds(lambda root=root: Project(root).samples, 3),  # type: ignore[misc]
            "an edit": seconds(partial(site.apply, "7", MarkAbsent(1)), 5),
            "the combined files": seconds(partial(write_combined, root), 2),
        }
        shares = ", ".join(f"{name} {took / one_disc:.3f}" for name, took in times.items())
        print(f"a project of {count} samples, in times one 1,650 px disc: {shares}")


def gpu(folder: Path) -> None:
    config = make_config("rings", "dafnet", "paper", {})
    model, device = Model("paper", config, config.build()), best_device()
    tiles = [Tile(np.zeros((512, 512, 3), np.uint8), 128, np.zeros(2))] * (
        1 if device.type == "cpu" else 60
    )
    plain = TorchBackend(model, device, compiled=False)
    plain.network, plain.dtype = copy.deepcopy(model.network).eval().to(device), torch.float32
    plain.batch_pixels = 0
    for name, runtime in (
        ("float32, a tile at a time", plain),
        ("by default", TorchBackend(model, device, compiled=False)),
        ("with WOODSEG_COMPILE=1", TorchBackend(model, device, compiled=True)),
    ):
        took = seconds(lambda runtime=runtime: list(runtime.run(tiles)), 3) / len(tiles)  # type: ignore[misc]
        print(f"paper-size DAF-Net++ on {device}, {name}: {1000 * took:.1f} ms a 512 px tile")

    disc = disc_pixels(1650, 24)
    woodseg.find_rings(disc)
    jobs, _ = plan_jobs([saved(folder / f"discs/{n}.png", np.roll(disc, n, 0)) for n in range(60)])
    started = time.perf_counter()
    list(Project(folder / "out-discs").run(jobs, Settings("rings")))
    print(f"a folder of 1,650 px discs: {len(jobs) / (time.perf_counter() - started):.1f} a second")


def main() -> None:
    names = ["everyday", "growth", "giants", "project", "gpu"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, nargs="+", help="default: all that can run here")
    parser.add_argument("--disc", type=Path, help="of about 1,650 px")
    parser.add_argument("--micrograph", type=Path, help="of about 12 Mpx")
    options = parser.parse_args()
    parts: list[Callable[[Path], None]] = [partial(everyday, options), growth, giants, project, gpu]
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or names[: 4 + torch.cuda.is_available()]:
            parts[names.index(name)](Path(scratch))


if __name__ == "__main__":
    main()

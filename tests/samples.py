"""Inputs and helpers that several test files share."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import PIL.Image
import pydicom
import pytest
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from woodseg.cells.from_maps import label_mask
from woodseg.datasets.simulated import pixels_of, true_boundaries
from woodseg.images import Image
from woodseg.images.scale import Scale
from woodseg.results.types import Cells, Rings
from woodseg.rings.rays import Fan
from woodseg.simulate.rings import simulate_rings

ROOT = Path(__file__).parent.parent
# Other people's images and measurements, which are not part of the repository.
REAL = Path(os.environ.get("REAL_WOOD", ROOT.parent / "shared" / "real"))
needs_real_wood = pytest.mark.skipif(not REAL.is_dir(), reason="no real wood to test on")
AWKWARD = ROOT / "tests" / "awkward"
DISC_SEED, SECTION_SEED = 15, 4


def true_rings(seed=DISC_SEED, size_px=512, ring_count=12, **kind):
    kind = {"anatomy": "conifer", "imaging": "scan", "false_rings": 0.2} | kind
    truth = simulate_rings(
        seed, 1, (size_px, size_px), ring_count=ring_count, narrowest_px=7, **kind
    )
    rays, distances_px = true_boundaries(truth)
    image = Image(pixels_of(truth.image), "disc")
    return Rings(image=image, model="truth", rays=rays, distances_px=distances_px)


def circles(radii, scale=None, size_px=400, centre=(200, 200), **fields):
    image = Image(np.zeros((size_px, size_px, 3), np.uint8), "circles", scale and Scale(*scale))
    distances_px = np.repeat(np.array(radii, float)[:, None], 720, 1)
    rays = Fan(np.array(centre, float), 720)
    return Rings(image=image, model="drawn", rays=rays, distances_px=distances_px, **fields)


def measured(mask, um=(1, 1), pitch_px=20, pixels=None, **others):
    """The cells of a drawn mask."""
    pixels = np.zeros((*mask.shape, 3), np.uint8) if pixels is None else pixels
    image = Image(pixels, "drawn", um and Scale(um[0] / 1000, um[1] / 1000))
    return Cells.from_labels(image, "drawn", *label_mask(mask.astype(np.uint8)), pitch_px, **others)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def plain_disc(ring_count=5, size_px=176):
    """Drawn, small and clear, so that it is measured in an instant."""
    y, x = np.indices((size_px, size_px)) - size_px / 2
    growth = np.hypot(x, 1.05 * y) / (0.42 * size_px)
    age = ring_count * growth**1.2
    dark = 0.6 * (age % 1) ** 3 + np.random.default_rng(0).normal(0, 0.02, age.shape)
    wood = (225, 185, 130) * np.exp(-dark[..., None] * (0.6, 1, 1.3))
    return np.where(growth[..., None] < 1, wood, 255).clip(0, 255).astype(np.uint8)


def save_plain_disc(path, ring_count=5, **options):
    return save(path, plain_disc(ring_count), **options)


def save_dicom(path, stored, spacing_mm=(0.5, 0.5), height_mm=0.0, series="1.2.3"):
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID, data.SeriesInstanceUID = (
        CTImageStorage,
        generate_uid(),
        series,
    )
    data.Modality, data.RescaleIntercept, data.RescaleSlope = "CT", -1000, 1
    data.PixelSpacing, data.ImagePositionPatient = list(spacing_mm), [0, 0, height_mm]
    data.set_pixel_data(stored.astype(np.int16), "MONOCHROME2", 16)
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def python(*words, cwd=ROOT, stdout=None, **environment):
    """Start this interpreter, with the checkout importable."""
    variables = os.environ | {"PYTHONPATH": str(cwd)} | environment
    return subprocess.Popen(
        [sys.executable, *map(str, words)], cwd=cwd, env=variables, stdout=stdout
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running_app(cwd=ROOT, **environment):
    port = free_port()
    process = python("app.py", "--no-browser", "--port", port, cwd=cwd, **environment)

    def listening():
        assert process.poll() is None, "the app stopped"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    try:
        wait_until(listening)
        time.sleep(1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()

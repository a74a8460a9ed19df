"""Scoring an entry in a process of its own: offline, with no token, and under limits."""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from woodseg.datasets.parquet import Dataset
from woodseg.errors import WoodsegError

# The scoring process gets these variables and no others, so it holds no token.
PASSED_ON = (
    *("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP", "LD_LIBRARY_PATH"),
    *("OMP_NUM_THREADS", "WOODSEG_HUB", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"),
)
SETTINGS = {"HF_HUB_OFFLINE": "1", "WOODSEG_DEVICE": "cpu", "WOODSEG_FLOAT32": "1"}
ATTEMPTS = 2  # a process that dies may have been killed through no fault of the entry


@dataclass(frozen=True)
class Limits:
    most_seconds: float = 1800
    most_bytes: int = 6 * 2**30


def score_apart(
    kind: str, source: Path, track: str, dataset: Dataset, limits: Limits
) -> tuple[dict[str, Any], bytes]:
    """What `score.score` gives."""
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment |= SETTINGS | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    words = [sys.executable, "-m", "leaderboard.score", kind, source, track, dataset.folder]
    with tempfile.TemporaryDirectory() as out:
        for _ in range(ATTEMPTS):
            process = psutil.Popen([*map(str, words)], env=environment, cwd=out)
            if _exit_status(process, limits) == 0:
                figures = json.loads(Path(out, "figures.json").read_text())
                if "reason" in figures:
                    raise WoodsegError(figures["reason"])
                return figures, Path(out, "samples.zip").read_bytes()
    raise WoodsegError("the model stopped with an error while it was being scored")


def _exit_status(process: psutil.Popen, limits: Limits) -> int:
    deadline = time.monotonic() + limits.most_seconds
    try:
        while process.poll() is None:
            if time.monotonic() > deadline:
                raise WoodsegError(
                    f"scoring took longer than the limit of {limits.most_seconds:g} s"
                )
            with suppress(psutil.NoSuchProcess):
                if process.memory_info().rss > limits.most_bytes:
                    raise WoodsegError(
                        f"scoring needed more than the limit of {limits.most_bytes >> 20} MB"
                    )
            time.sleep(0.05)
        return int(process.returncode)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()

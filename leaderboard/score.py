"""Scoring one entry. The worker runs this file as a process of its own."""

import io
import json
import sys
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from leaderboard.objects import MASK_SCORES
from leaderboard.segmenters import Segment, segmenter_for, yardstick
from woodseg import __version__
from woodseg.datasets.parquet import Dataset, Row
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.images.masks import encode
from woodseg.metrics.pixels import (
    bf_scores,
    class_ious,
    confusion_matrix,
    mean_of_known,
    pixel_scores,
)

SAMPLE_IMAGES = 6  # whose masks are kept, for the error maps
TIMED_PIXELS = 2_000_000
RESAMPLES = 500


def score(kind: str, source: Path, track: str, dataset: Dataset) -> tuple[dict[str, Any], bytes]:
    """The result's figures, and a zip of the first few predicted masks."""
    rows, classes = dataset.rows(track, "test"), len(TRACKS[track].classes)
    entry = segmenter_for(kind, source, track)
    images: list[dict[str, Any]] = []
    samples = io.BytesIO()
    with zipfile.ZipFile(samples, "w") as archive:
        for number, row in enumerate(rows):
            mask = entry.segment(row)
            if number < SAMPLE_IMAGES:
                archive.writestr(zipfile.ZipInfo(f"{number}.png"), encode(mask))
            images.append(
                {
                    "confusion": confusion_matrix(row.mask, mask, classes),
                    "bf_score": mean_of_known(bf_scores(row.mask, mask, classes)),
                    "bf_2px": mean_of_known(bf_scores(row.mask, mask, classes, 2)),
                    **MASK_SCORES[track](row, mask),
                    **entry.end_to_end(row),
                }
            )
    resampled = [_pooled([images[index] for index in pick], track) for pick in picks(len(images))]
    tags = sorted({tag for row in rows for tag in row.tags})
    figures = {
        **entry.facts,
        **({} if kind == "masks" else _speed(entry.segment, rows)),
        "woodseg_version": __version__,
        "scores": (scores := _pooled(images, track)),
        "intervals": {
            name: np.percentile(
                np.nan_to_num([r.get(name, np.nan) for r in resampled], nan=scores[name]),
                [2.5, 97.5],
            ).tolist()
            for name in scores
        },
        "by_tag": {
            tag: _pooled([i for i, row in zip(images, rows, strict=True) if tag in row.tags], track)
            for tag in tags
        },
        "confusions": [image["confusion"].tolist() for image in images],
    }
    # JSON has no NaN.
    return json.loads(
        json.dumps(figures), parse_constant=lambda _: None, parse_float=lambda x: round(float(x), 5)
    ), samples.getvalue()


def picks(count: int) -> np.ndarray:
    """The images of each bootstrap resample, which are the same for every entry."""
    return np.random.default_rng(0).integers(count, size=(RESAMPLES, count))


def _speed(segment: Segment, rows: Sequence[Row]) -> dict[str, float]:
    """The entry and the yardstick take turns, so that a busy machine slows both alike."""
    both, seconds, pixel_count = (segment, yardstick()), np.zeros(2), 0
    for run in both:  # the first call pays for setting up
        run(rows[0])
    for row in rows:
        for index, run in enumerate(both):
            started = time.process_time()
            run(row)
            seconds[index] += time.process_time() - started
        if (pixel_count := pixel_count + row.mask.size) > TIMED_PIXELS:
            break
    seconds = seconds.clip(1e-6)
    return {"cpu_s_per_mpx": seconds[0] / pixel_count * 1e6, "speed": seconds[1] / seconds[0]}


def _pooled(images: Sequence[dict[str, Any]], track: str) -> dict[str, float]:
    confusion = np.sum([image["confusion"] for image in images], axis=0)
    ious = {
        f"iou_{name}": iou
        for name, iou in zip(TRACKS[track].classes, class_ious(confusion), strict=True)
    }
    names = dict.fromkeys(name for image in images for name in image if name != "confusion")
    means = {
        name: mean_of_known(np.array([image.get(name, np.nan) for image in images], float))
        for name in names
    }
    return pixel_scores(confusion) | means | ious


def main(kind: str, source: str, track: str, dataset: str) -> None:
    """Writes into the working folder."""
    try:
        figures, samples = score(
            kind, Path(source), track, Dataset(Path(dataset).name, Path(dataset))
        )
        Path("samples.zip").write_bytes(samples)
    except WoodsegError as error:
        figures = {"reason": str(error)}
    Path("figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

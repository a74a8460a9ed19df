"""A lab's labelled images, or its corrected results, as a dataset."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from woodseg.datasets.parquet import Row, write_card, write_split
from woodseg.datasets.splits import Labelled, Splits, split_by_tree
from woodseg.errors import WoodsegError, naming_file
from woodseg.files import replacing
from woodseg.images import read_image
from woodseg.images.masks import read_mask
from woodseg.images.stacks import image_files
from woodseg.metrics.pixels import IGNORED
from woodseg.models.outputs import MASK_CLASSES
from woodseg.results.folders import project_of, sample_folders
from woodseg.results.reopen import open_result
from woodseg.results.ring_imports import rings_from_labelme
from woodseg.results.store import read_facts, read_summary
from woodseg.results.types import Cells, Result, Rings
from woodseg.rings.draw import boundary_mask, ring_labels

MASK_ENDING = re.compile(r"[._-](mask|labels?|gt)$", re.IGNORECASE)
MASK_FOLDERS = {"mask", "masks", "label", "labels", "annotations"}


def convert(source: Path, task: str, out: Path, group_pattern: str | None = None) -> Splits:
    """Write the dataset, with no group of images in two splits."""
    if out.exists():
        raise WoodsegError(f"{out} already exists: choose a new folder")
    found = {image.name: (image, make) for image, make in _labelled(source, task)}
    splits = split_by_tree([image for image, _ in found.values()], group_pattern)
    with replacing(out) as draft:
        for split, groups in splits.groups.items():
            rows = (
                replace(found[name][1](), id=name, group=group)
                for group, names in groups.items()
                for name in names
            )
            write_split(draft, task, split, rows)
        write_card(draft, f"# {out.name}\n\nLabelled {task} for woodseg. {splits.account}\n")
    return splits


def _labelled(source: Path, task: str) -> Iterator[tuple[Labelled, Callable[[], Row]]]:
    """Each labelled image, and how to make its row."""
    with naming_file(source):
        files = image_files(source)
    results = list(sample_folders(source))
    for folder in results:
        summary = read_summary(folder)
        # Where nothing was found, an empty mask would teach that there is nothing to find.
        if summary["task"] == task and _count(folder, summary):
            yield _saved(folder, source), partial(_saved_row, folder)

    masks = [
        f for f in files if MASK_ENDING.search(f.stem) or f.parent.name.lower() in MASK_FOLDERS
    ]
    drawn = [
        f for f in source.rglob("*") if f.suffix.lower() == ".json" and f.parent not in results
    ]
    labels = {MASK_ENDING.sub("", f.stem): f for f in masks + (drawn if task == "rings" else [])}
    seen: dict[str, Path] = {}
    for image in files:
        if image not in masks and image.stem in labels and image.parent.name.lower() != "segmented":
            if seen.setdefault(image.stem, image) != image:
                raise WoodsegError(
                    f"{image} and {seen[image.stem]} share a name, and so their labels"
                )
            yield Labelled(image.stem), partial(_labelled_row, image, labels[image.stem], task)


def _saved(folder: Path, source: Path) -> Labelled:
    sample, above = read_facts(folder).get("sample", {}), folder.resolve().parent
    return Labelled(
        name="-".join(folder.relative_to(source).parts) or folder.name,
        tree=f"{sample.get('site', '')} {sample['tree']}".strip() if sample.get("tree") else "",
        stack=above.name if project_of(folder) == above.parent else "",
    )


def _count(folder: Path, summary: dict[str, Any]) -> int:
    return summary["count"] if "count" in summary else len(open_result(folder))


def _labelled_row(image_path: Path, labels: Path, task: str) -> Row:
    image = read_image(image_path)
    if labels.suffix.lower() == ".json":
        return _result_row(rings_from_labelme(labels, image))
    with naming_file(labels):
        mask = read_mask(labels, image.pixels.shape, len(MASK_CLASSES[task]))
    if task == "rings" and not (mask == 1).any():  # saved as black and white
        mask = (mask == IGNORED).astype(np.uint8)
    return Row("", image.pixels, mask, "", mm_per_px=image.scale.x_mm if image.scale else None)


def _saved_row(folder: Path) -> Row:
    result = open_result(folder)
    return replace(
        _result_row(result), tags=["corrected" if result.corrections else "model-labelled"]
    )


def _result_row(result: Result) -> Row:
    pixels, scale = result.image.pixels, result.image.scale
    row = partial(Row, "", pixels, group="", mm_per_px=scale.x_mm if scale else None)
    if isinstance(result, Cells):
        judged = cv2.resize(result.wood * np.uint8(255), (pixels.shape[1], pixels.shape[0]))
        return row(
            np.where((judged > 127) | (result.mask > 0), result.mask, IGNORED).astype(np.uint8)
        )
    assert isinstance(result, Rings)
    mask = boundary_mask(result.boundaries, result.is_disc, pixels.shape)
    if result.is_disc:
        return row(mask, pith_xy=result.pith_xy, boundaries=list(result.boundaries))
    # Only the strip along a core's path was traced.
    return row(np.where((ring_labels(result) > 0) | (mask > 0), mask, IGNORED).astype(np.uint8))

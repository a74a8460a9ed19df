"""Writing files so that a crash never leaves half of one."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft file or folder to write, which takes the place of `path` once complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{uuid.uuid4().hex}{path.suffix}")
    old = draft.with_name(f"{draft.name}-old")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(old)
        draft.replace(path)
    finally:
        _remove(draft)
        if path.exists():
            _remove(old)


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of processes that were killed while writing."""
    import psutil

    for draft in list(folder.rglob(".draft-*")):
        found = re.fullmatch(r"\.draft-(\d+)-[0-9a-f]{32}(\.\w+)?", draft.name)
        if found and not psutil.pid_exists(int(found[1])):
            _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=indent, allow_nan=False) + "\n")


def write_image(path: Path, pixels: "np.ndarray") -> None:
    """Grey or RGB pixels, in the format that the suffix names."""
    import pyvips

    options: dict[str, dict[str, Any]] = {
        ".png": {"compression": 1},
        ".jpg": {"Q": 90},
        ".tif": {"compression": "deflate", "level": 1, "bigtiff": pixels.nbytes > 2**31},
    }
    image = pyvips.Image.new_from_array(pixels, interpretation="auto")
    with replacing(path) as draft:
        target = pyvips.Target.new_to_file(str(draft))
        image.write_to_target(target, path.suffix, **options[path.suffix])


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(text: str) -> str:
    """A name for one file or folder, on any system."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text).strip(". ")[:80] or "image"

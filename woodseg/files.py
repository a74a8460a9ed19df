"""Writing files so that a crash never leaves half of one."""

import hashlib
import json
import os
import platform
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from woodseg.errors import InUse

if TYPE_CHECKING:
    import numpy as np

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Whatever is left under it afterwards is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix if re.fullmatch(r"\.\w+", path.suffix) else ""
    draft = path.with_name(f".draft-{_HOST}-{os.getpid()}-{uuid.uuid4().hex[:12]}{suffix}")
    try:
        yield draft
    finally:
        _remove(draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft file or folder to write, which takes the place of `path` once complete."""
    with drafting(path) as draft:
        old = draft.with_name(f"{draft.name}-old")
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(old)
        try:
            draft.replace(path)
        except PermissionError:
            raise InUse(f"{path.name} is open in another program, so it is out of date") from None
        _remove(old)


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of this computer's processes that were killed while writing."""
    import psutil

    for draft in list(folder.rglob(".draft-*")):
        found = re.fullmatch(rf"\.draft-{_HOST}-(\d+)-[0-9a-f]+(\.\w+)?", draft.name)
        if found and not psutil.pid_exists(int(found[1])):
            _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    write_bytes(path, (json.dumps(content, indent=indent, allow_nan=False) + "\n").encode())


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
        image.write_to_file(str(draft), **options[path.suffix])


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(text: str) -> str:
    """A name for one file or folder, on any system."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text)[:80].strip(". ") or "image"
    # Windows keeps these for devices, with any extension.
    return re.sub(r"(?i)^(CON|PRN|AUX|NUL|COM\d|LPT\d)(?= *(\.|$))", r"\1_", name)

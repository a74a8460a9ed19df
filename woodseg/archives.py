"""Zip files from users."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from woodseg.errors import WoodsegError
from woodseg.files import safe_name

MOST_MEMBERS = 20_000


def members(path: Path, most_bytes: int, folders: bool = False) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. Refuses, before unpacking, a zip that is too large.

    The name is bare unless `folders` is set. Either way, it cannot lead out of a folder.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            # zipfile stops at the size that an entry declares, so a lie gains nothing.
            if sum(entry.file_size for entry in entries) > most_bytes:
                raise WoodsegError(f"the zip expands past the limit of {most_bytes >> 20} MB")
            if len(entries) > MOST_MEMBERS:
                raise WoodsegError(f"the zip holds more than {MOST_MEMBERS} files")
            seen = set()
            for entry in entries:
                inside = PurePosixPath(entry.filename.replace("\\", "/"))
                if entry.is_dir() or inside.name[:1] in ("", "."):
                    continue
                name = "/".join(map(safe_name, inside.parts)) if folders else inside.name
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise WoodsegError("the zip must use ordinary (deflate) compression")
                if name in seen:
                    raise WoodsegError(f"the zip holds more than one {name}")
                seen.add(name)
                yield name, archive.read(entry)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise WoodsegError("not a sound zip file, or one with a password") from None

"""A project as the workbench lists it."""

import hashlib
import json
import shutil
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from woodseg.errors import WoodsegError
from woodseg.files import safe_name
from woodseg.project.project import Project
from woodseg.results.folders import lock, sample_folders
from woodseg.results.listing import Entry, read_entry, told_apart
from woodseg.results.store import STATE_FILE


class NoSuchSample(WoodsegError):
    pass


class Site:
    def __init__(self, root: Path) -> None:
        self.project = Project(root)
        self.root = self.project.root
        self.name = _digest(str(self.root))
        self.inbox, self.bin = self.root / ".inbox", self.root / ".removed"
        self.references = self.root / "references"
        # The last crossdating, and what went into it.
        self.dating: tuple[Any, Any] = (None, None)
        self.dating_lock = threading.Lock()
        self._read: dict[Path, tuple[object, Entry]] = {}
        self._folders: dict[str, Path] = {}

    def entries(self, task: str | None = None) -> dict[str, Entry]:
        """By key. Only the samples that have changed are read again."""
        read = {}
        for folder in sample_folders(self.root) if self.root.is_dir() else ():
            stamp, known = stamp_of(folder / STATE_FILE), self._read.get(folder)
            fresh = known if known and known[0] == stamp else None
            read[folder] = fresh or (stamp, read_entry(self.root, folder, with_part=True))
        found = {key_of(entry): entry for entry in told_apart([e for _, e in read.values()])}
        self._read, self._folders = read, {key: entry.folder for key, entry in found.items()}
        return {key: one for key, one in found.items() if not task or one.task in (task, "")}

    def folder(self, key: str) -> Path:
        if not (key in self._folders and self._folders[key].is_dir()) and key not in self.entries():
            raise NoSuchSample("that sample is not in this site")
        return self._folders[key]

    def source(self, entry: Entry) -> Path:
        """The file that a sample was measured from."""
        return (self.root / entry.facts.get("origin", {}).get("path", "")).resolve()

    def set_aside(self) -> set[Path]:
        """The files whose samples a person removed."""
        return {self.source(read_entry(self.bin, folder)) for folder in self.bin.glob("*/*")}

    def reference_files(self) -> list[Path]:
        return sorted(self.references.glob("[!.]*"))

    def free_name(self, name: str, task: str) -> str:
        """For a new sample's id, and for its folder."""
        ids = {entry.id.casefold() for entry in self.entries(task).values()}
        names = (name + f"-{number}" * (number > 1) for number in count(1))
        return next(name for name in names if name.casefold() not in ids)

    def free_folder(self, name: str) -> Path:
        stem = safe_name(name)[:70]
        folders = (self.root / (stem + f"-{number}" * (number > 1)) for number in count(1))
        return next(one for one in folders if not one.exists() and one != self.references)

    def remove(self, keys: list[str], removal: str, keep_earlier: bool) -> None:
        """Into the bin, from which `bring_back` takes them."""
        folders = [self.folder(key) for key in dict.fromkeys(keys)]
        with lock(self.root):
            if not keep_earlier:
                shutil.rmtree(self.bin, ignore_errors=True)
            (self.bin / removal).mkdir(parents=True, exist_ok=True)
            for folder in folders:
                folder.rename(self.bin / removal / "+".join(folder.relative_to(self.root).parts))
                if folder.parent != self.root:
                    with suppress(OSError):  # a stack's folder goes with its last slice
                        folder.parent.rmdir()
        self.entries()

    def bring_back(self, removal: str) -> None:
        with lock(self.root):
            for folder in sorted((self.bin / removal).glob("*")):
                folder.rename(self.free_folder(folder.name))

    def size_bytes(self) -> int:
        sizes = (stamp_of(path) for path in self.root.rglob("*"))
        return sum(stamp[1] for stamp in sizes if stamp)


def row_of(key: str, entry: Entry) -> dict[str, Any]:
    """A sample's line in the list."""
    facts, columns = entry.facts, entry.part.columns if entry.part else {}
    return {
        "key": key,
        "id": entry.id,
        "version": version_of(facts),
        "problem": entry.problem,
        "headline": facts.get("headline", ""),
        "count": facts.get("count", 0),
        "last_year": facts.get("last_year"),
        "doubts": sum(map(bool, columns.get("doubtful", ()))),
        "checked": facts.get("sample", {}).get("checked", False),
        "has_scale": bool(facts.get("scale")),
        "is_disc": entry.task == "rings" and not facts.get("strip_px"),
        "is_slice": bool(facts.get("origin", {}).get("stack")),
        "left_out": entry.left_out,
    }


def key_of(entry: Entry) -> str:
    """It stays through edits and renaming, and never comes to mean other pixels."""
    return _digest(f"{entry.place} {entry.facts.get('origin', {}).get('pixels')}")


def version_of(facts: dict[str, Any]) -> str:
    """It changes with every edit, but not with an export."""
    return _digest(json.dumps([facts.get("lineage"), facts.get("edits")]))


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """It changes when the file is written."""
    with suppress(FileNotFoundError):
        stat = path.stat()
        return stat.st_mtime_ns, stat.st_size, stat.st_ino
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

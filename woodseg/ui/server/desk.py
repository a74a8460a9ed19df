"""The samples that are open in memory. The disk has every edit, so any of them may be let go."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from woodseg.project.upkeep import OUTSIDE_FILES, take_up_outside_changes
from woodseg.results.folders import locked
from woodseg.results.reopen import open_result
from woodseg.results.store import STATE_FILE, read_facts
from woodseg.ui.server.site import stamp_of, version_of
from woodseg.ui.server.tiles import Pyramid

MOST_OPEN, MOST_OPEN_PIXELS = 32, 400e6
# Earlier states that are kept for Undo. Others are replayed. One of cells may have its own labels.
QUICK_UNDOS, QUICK_UNDO_PIXELS = 30, 100_000_000


class Sample:
    """Whoever changes it holds its `lock`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, threading.RLock()
        self.result: Any = None
        self.pyramid: Pyramid | None = None
        self.earlier: list[Any] = []
        self.version = ""
        self._stamps: object = None

    def refresh(self, max_pixels: int) -> None:
        """Take up whatever a command, an export or another program has saved."""
        if self._stamps == self._stamps_now():
            return
        with locked(self.folder):
            take_up_outside_changes(self.folder)
            facts = read_facts(self.folder)
            if version_of(facts) == self.version:
                self.result.revisions.add(facts["revision"])
            else:
                self.result, self.earlier = open_result(self.folder, max_pixels=max_pixels), []
                self.pyramid = Pyramid(self.result.image.pixels)
            self._note_saved()

    def save(self, result: Any) -> None:
        with locked(self.folder):
            result.save_edits(self.folder)
            self._note_saved()
        pixels = result.image.pixels.size // 3 if result.task == "cells" else 1
        kept = min(QUICK_UNDOS, 1 + QUICK_UNDO_PIXELS // pixels)
        line = [*self.earlier, self.result]
        self.earlier = [one for one in line if _leads_to(one, result)][-kept:]
        self.result = result

    def _note_saved(self) -> None:
        self._stamps, self.version = self._stamps_now(), version_of(read_facts(self.folder))

    def _stamps_now(self) -> object:
        return [stamp_of(self.folder / name) for name in (STATE_FILE, *OUTSIDE_FILES)]


def _leads_to(earlier: Any, later: Any) -> bool:
    return earlier.lineage == later.lineage and len(earlier.edits) < len(later.edits)


class Desk:
    def __init__(self, max_pixels: int) -> None:
        self.max_pixels = max_pixels
        self._open: OrderedDict[tuple[Path, str], Sample] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def holding(self, folder: Path, key: str) -> Iterator[Sample]:
        """The sample as it now stands, which nobody else changes meanwhile."""
        sample = self._sample(folder, key)
        with sample.lock:
            sample.refresh(self.max_pixels)
            self._make_room()
            yield sample

    def glance(self, folder: Path, key: str) -> Sample:
        """For tiles, which must not wait for an edit."""
        if (sample := self._sample(folder, key)).pyramid:
            return sample
        with self.holding(folder, key) as sample:
            return sample

    def close_under(self, root: Path) -> None:
        with self._lock:
            for place in [place for place in self._open if place[0].is_relative_to(root)]:
                del self._open[place]

    def _sample(self, folder: Path, key: str) -> Sample:
        with self._lock:
            sample = self._open.setdefault((folder, key), Sample(folder))
            self._open.move_to_end((folder, key))
            return sample

    def _make_room(self) -> None:
        with self._lock:
            pixels = 0
            for age, (place, sample) in enumerate(reversed([*self._open.items()])):
                pixels += sample.result.image.pixels.size // 3 if sample.result is not None else 0
                too_many = age >= MOST_OPEN or (age > 1 and pixels > MOST_OPEN_PIXELS)
                if too_many and sample.lock.acquire(blocking=False):
                    del self._open[place]
                    sample.lock.release()

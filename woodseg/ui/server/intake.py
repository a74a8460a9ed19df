"""Dropped files, from their arrival until they are samples. A restart goes on with them."""

import logging
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, copy_context
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from woodseg.errors import WoodsegError
from woodseg.files import write_bytes
from woodseg.project.plan import plan_jobs
from woodseg.project.settings import Settings
from woodseg.ui.server import imports
from woodseg.ui.server.site import Site
from woodseg.ui.service import KEEP_S, NOTES, Service

REMEMBERED_DROPS = 20


class Drop(msgspec.Struct):
    id: str
    task: str
    model: str = ""
    waiting: list[str] = []  # the names of what is still to be measured
    folders: list[str] = []  # of the samples that came of it
    failures: list[str] = []
    notes: list[str] = []
    finished: bool = False
    stopped: bool = False


class Intake:
    """One site's drops, which are taken in one after another."""

    def __init__(self, site: Site, service: Service) -> None:
        self.site, self.service = site, service
        self.drops: dict[str, Drop] = {}
        self._queue: deque[tuple[Drop, list[Path], Context]] = deque()
        self._lock = threading.RLock()
        for files in filter(Path.is_dir, site.inbox.glob("*")):
            abandoned = time.time() - files.stat().st_mtime > KEEP_S
            if abandoned and not files.with_suffix(".json").exists():
                shutil.rmtree(files)
        for order in sorted(site.inbox.glob("*.json"), key=lambda path: path.stat().st_mtime):
            self.start(msgspec.json.decode(order.read_bytes(), type=Drop))

    def start(self, drop: Drop) -> None:
        """Once all its files are in the inbox."""
        with self._lock:
            if drop.id in self.drops:
                return
            if not (files := sorted((self.site.inbox / drop.id).glob("[0-9]*/[!.]*"))):
                raise WoodsegError("no file has arrived")
            write_bytes(self.site.inbox / f"{drop.id}.json", msgspec.json.encode(drop))
            self.add(drop, sorted(files, key=lambda path: path.name))

    def add(self, drop: Drop, files: list[Path]) -> None:
        with self._lock:
            drop.waiting = [path.name for path in files]
            old = [id for id, one in self.drops.items() if one.finished][:-REMEMBERED_DROPS]
            kept = {id: one for id, one in self.drops.items() if id not in old}
            self.drops = kept | {drop.id: drop}  # a new dict, since others may be reading it
            self._queue.append((drop, files, copy_context()))
            if len(self._queue) == 1:
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            drop, files, context = self._queue[0]
            with _noting(drop, "the files"):
                context.run(self._take_in, drop, files)
            (self.site.inbox / f"{drop.id}.json").unlink(missing_ok=True)
            shutil.rmtree(self.site.inbox / drop.id, ignore_errors=True)
            with self._lock:
                drop.waiting, drop.finished = [], True
                self._queue.popleft()
                if not self._queue:
                    return

    def _take_in(self, drop: Drop, files: list[Path]) -> None:
        site, service = self.site, self.service
        site.project.claim()
        NOTES.set(drop.notes)
        found = imports.Sorted()
        for path in files:
            with _noting(drop, path.name):
                found.add(path, site.inbox / drop.id / "unpacked", service)
        for path in found.references:
            with _noting(drop, path.name):
                drop.notes.append(imports.add_reference(site, path))
        self._each(drop, imports.saved_results(found, site, service))

        rows = [row for sheet in found.sheets for row in sheet.rows]
        drop.notes += [f"In the sheet, {sheet.how_it_was_read}." for sheet in found.sheets]
        jobs, strays = plan_jobs(found.images, rows)
        if len(jobs) > service.most_files:
            raise WoodsegError(f"the app takes up to {service.most_files} images or slices at once")
        if missing := imports.apply_sheet(site, drop.task, strays):
            drop.notes.append(f"The sheet names files that are not here: {', '.join(missing)}.")
        if not jobs:
            return
        model = service.model_name(drop.task, drop.model)
        run, jobs = site.project.prepare(
            jobs, Settings(drop.task, model, max_pixels=service.max_pixels)
        )

        def measure(job: Any) -> list[Path]:
            outcomes = run(job)
            drop.failures += [one.message for one in outcomes if one.status == "failed"]
            again = [one.id for one in outcomes if one.status in ("kept", "skipped")]
            drop.notes += [f"{id} is here already." for id in again]
            return [one.folder for one in outcomes if one.folder]

        self._each(drop, [(job.name, partial(measure, job)) for job in jobs])

    def _each(self, drop: Drop, steps: list[tuple[str, Callable[[], list[Path]]]]) -> None:
        for number, (name, step) in enumerate(steps):
            drop.waiting = [name for name, _ in steps[number:]]
            if drop.stopped:
                return
            if self.service.public and self.site.size_bytes() > 2 * self.service.max_site_bytes:
                raise WoodsegError("the site is full: export it, and remove some samples")
            with _noting(drop, name):
                folders = self.service.in_turn(step)
                drop.folders += [one.relative_to(self.site.root).as_posix() for one in folders]


@contextmanager
def _noting(drop: Drop, name: str) -> Iterator[None]:
    """One bad file stops no other."""
    try:
        yield
    except WoodsegError as error:
        drop.failures.append(str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", name)
        drop.failures.append(f"{name}: {type(error).__name__}: {error}")

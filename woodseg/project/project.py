"""A project: a folder that knows its samples."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd

from woodseg.errors import WoodsegError, naming_file
from woodseg.files import remove_abandoned_drafts, write_json
from woodseg.images.stacks import CONTACT_SHEET
from woodseg.project.contact_sheet import write_contact_sheet
from woodseg.project.identity import with_earlier
from woodseg.project.plan import Job, Outcome, plan_jobs
from woodseg.project.settings import Settings
from woodseg.project.sheet import read_sheet
from woodseg.project.upkeep import catch_up, take_up_outside_changes
from woodseg.results.combined import write_combined
from woodseg.results.folders import PROJECT_FILE, locked
from woodseg.results.listing import Entry, list_entries, read_entry, sample_table
from woodseg.results.reopen import open_result
from woodseg.results.store import SUMMARY_FILE
from woodseg.results.types import Result
from woodseg.state import Describe, Edit

FORMAT_VERSION = 1
SMALL_FILE_BYTES = 10 * 2**20


class Project:
    """A folder of results. Any number of threads and processes may work on it at once.

    Example:
        >>> project = Project("results")
        >>> project.measure(["scans"], last_year=2024)
        >>> project.apply("PINE01", RemoveRing(7), Describe(checked=True))
        >>> project.export()
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).absolute()
        self._folders: dict[tuple[str, str], Path] = {}
        if (self.root / SUMMARY_FILE).exists():
            raise WoodsegError(f"{root} is the folder of one sample: give the folder above it")
        with naming_file(marker := self.root / PROJECT_FILE):
            if (
                marker.exists()
                and json.loads(marker.read_bytes())["format_version"] > FORMAT_VERSION
            ):
                raise WoodsegError("the project is in a newer format: upgrade woodseg")

    def entries(self, with_parts: bool = False) -> list[Entry]:
        found = list_entries(self.root, with_parts) if self.root.is_dir() else []
        self._folders = {(entry.task, entry.id): entry.folder for entry in found}
        return found

    @property
    def samples(self) -> pd.DataFrame:
        """A row for each sample, as last saved."""
        return sample_table(self.entries())

    def folder(self, id: str, task: str = "rings") -> Path:
        known = self._folders.get((task, id))
        if not known or id not in ((entry := read_entry(self.root, known)).id, entry.place):
            self.entries()
        if (task, id) not in self._folders:
            raise WoodsegError(f"the project has no {task} for the id {id}")
        return self._folders[task, id]

    def open(self, id: str, task: str = "rings") -> Result:
        return open_result(self.folder(id, task))

    def apply(self, id: str, *edits: Edit, task: str = "rings") -> Result:
        """Edit a sample as it now stands, and save that. The exports wait for `export`."""
        self.claim()
        with locked(folder := self.folder(id, task)):
            for new in (edit.id for edit in edits if isinstance(edit, Describe) and edit.id):
                others = {e.id.casefold() for e in self.entries() if e.task == task and e.id != id}
                if new.casefold() in others:
                    raise WoodsegError(f"the id {new} belongs to another sample in the project")
            take_up_outside_changes(folder)
            result = reduce(Result.apply, edits, open_result(folder))
            result.save_edits(folder)
        return result

    def export(self) -> pd.DataFrame:
        """Bring every file up to date with every edit. Returns the table of samples."""
        self.claim()
        for entry in self.entries():
            try:
                catch_up(entry.folder)
            except WoodsegError as error:
                logging.getLogger(__name__).warning("%s: %s", entry.place, error)
        samples = write_combined(self.root)
        if len(entries := self.entries()) > 1:
            write_contact_sheet(entries, self.root / CONTACT_SHEET)
        return samples

    def measure(
        self,
        paths: Iterable[str | Path],
        task: str = "rings",
        sheet: str | Path | None = None,
        **settings: Any,
    ) -> list[Outcome]:
        """Add images, or folders of them, as the command does. The rest is as for `Settings`."""
        jobs, strays = plan_jobs([*map(Path, paths)], read_sheet(Path(sheet)).rows if sheet else ())
        for row in strays:
            logging.getLogger(__name__).warning("%s, in the sheet, is none of the inputs", row.file)
        outcomes = [one for found in self.run(jobs, Settings(task, **settings)) for one in found]
        self.export()
        return outcomes

    def run(
        self, jobs: Sequence[Job], settings: Settings, scheduler: str | None = None
    ) -> Iterator[list[Outcome]]:
        """For each job, an outcome for each sample. `scheduler` is a Dask cluster's address."""
        from woodseg.project.cluster import map_on_cluster

        run, jobs = self.prepare(jobs, settings)
        if scheduler:
            yield from map_on_cluster(run, jobs, scheduler)
            return
        # ZeroGPU finds the visitor whose quota it spends in the caller's context.
        pool, context = ThreadPoolExecutor(_images_at_once(jobs)), copy_context()
        try:
            yield from pool.map(lambda job: context.copy().run(run, job), jobs)
        finally:
            pool.shutdown(cancel_futures=True)

    def prepare(
        self, jobs: Sequence[Job], settings: Settings
    ) -> tuple[Callable[[Job], list[Outcome]], list[Job]]:
        """What measures one job, and the jobs to give it, for a caller that sets its own pace."""
        from woodseg.models.hub import DEFAULT_MODELS
        from woodseg.models.model import model_for
        from woodseg.project.run import Run  # needs torch, unlike all else here

        model_for(settings.task, settings.model)  # a bad model fails once, not for every image
        if (
            settings.model
            and settings.model not in DEFAULT_MODELS.values()
            and Path(settings.model).is_dir()
        ):
            settings = replace(
                settings, model=str(Path(settings.model).absolute())
            )  # for a cluster
        self.claim()
        remove_abandoned_drafts(self.root)
        entries = [entry for entry in self.entries() if entry.task == settings.task]
        jobs = with_earlier(jobs, entries, self.root, settings.max_pixels)
        return Run(settings, self.root, {entry.id.casefold() for entry in entries}), jobs

    def claim(self) -> None:
        """Mark the folder as a project."""
        if not (self.root / PROJECT_FILE).exists():
            write_json(self.root / PROJECT_FILE, {"format_version": FORMAT_VERSION})


def _images_at_once(jobs: Sequence[Job]) -> int:
    """Some are decoded, traced or written while one is in the network. A GPU needs more."""
    import torch

    from woodseg.inference.hardware import best_device

    paths = {job.source.path for job in jobs}
    small = all(path.stat().st_size < SMALL_FILE_BYTES for path in paths if path.is_file())
    return max(torch.get_num_threads(), 2) if small and best_device().type != "cpu" else 2

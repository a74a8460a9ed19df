"""Takes requests from the queue. An entry fails only for a fault of its own; otherwise it waits."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from leaderboard.entries import METRIC_VERSION, Request, failure_files, result_files, waiting
from leaderboard.isolation import Limits, score_apart
from leaderboard.store import Store
from leaderboard.submit import folder_revision
from woodseg.datasets.parquet import Dataset
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import HubRefused, HubUnavailable, WoodsegError
from woodseg.models.hub import DEFAULT_MODELS, locate_model, visitors_model

LONGEST_PAUSE_S = 1800


class Delay(NamedTuple):
    reason: str
    tries: int
    until: float


@dataclass
class Worker:
    """Any number may run: a result is written once, and a request stays until it has one."""

    store: Store
    datasets: dict[str, Dataset]
    limits: Limits = field(default_factory=Limits)
    own_token: bool = False  # fetch entries with this machine's token: only for its own user's
    first_pause_s: float = 30
    patience_s: float = 6 * 3600  # with a repo that has become private or closed, or has gone
    on_change: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.running: str | None = None
        self.delays: dict[str, Delay] = {}
        self.wake = threading.Event()
        self._refused_since: dict[str, float] = {}
        self._unsaved: dict[str, dict[str, bytes]] = {}  # so that nothing is scored twice

    def run_forever(self) -> None:
        while True:
            self.wake.clear()
            try:
                self.drain()
            except Exception as error:
                unforeseen = not isinstance(error, WoodsegError)
                logging.getLogger(__name__).warning(
                    "the queue will be read again: %s", error, exc_info=unforeseen
                )
            self.wake.wait(self.store.poll_s)

    def drain(self) -> None:
        """Try each request that is due, once."""
        for request in waiting(self.store):
            delay = self.delays.get(request.ticket)
            if not delay or delay.until <= time.monotonic():
                self.handle(request)

    def handle(self, request: Request) -> None:
        if reason := self._not_for_here(request):
            return self._delay(request, reason)
        self.running = ticket = request.ticket
        self.on_change()
        try:
            if ticket not in self._unsaved:
                self._unsaved[ticket] = self._outcome(request)
            self.store.add(self._unsaved[ticket])
            del self._unsaved[ticket]
            self.delays.pop(ticket, None)
        except WoodsegError as error:
            self._delay(request, f"{error}. It will be tried again", getattr(error, "wait_s", 0))
        except Exception:  # such as a full disk
            logging.getLogger(__name__).exception("%s will be tried again", ticket)
            self._delay(request, "the worker had trouble of its own. It will be tried again")
        finally:
            self.running = None
            self.on_change()

    def _not_for_here(self, request: Request) -> str:
        """Such a request is left for a worker elsewhere."""
        dataset = self.datasets.get(request.dataset)
        if not dataset or request.track not in dataset.tracks:
            return "this worker lacks its dataset"
        here = (dataset.revision(request.track), METRIC_VERSION)
        if (request.dataset_revision, request.metric_version) != here:
            return "it is for another revision of the dataset or the metrics: submit it again"
        if request.kind == "folder" and not (request.source and Path(request.source).is_dir()):
            return "its folder is not on this machine"
        return ""

    def _delay(self, request: Request, reason: str, least_s: float = 0) -> None:
        tries = self.delays.get(request.ticket, Delay("", 0, 0)).tries
        pause_s = max(min(self.first_pause_s * 2 ** min(tries, 20), LONGEST_PAUSE_S), least_s)
        self.delays[request.ticket] = Delay(reason, tries + 1, time.monotonic() + pause_s)

    def _outcome(self, request: Request) -> dict[str, bytes]:
        """The files of a result or of a failure. Raises whatever may pass."""
        if request.kind in ("hub", "folder"):  # the scorer is offline, and may borrow from this
            locate_model(DEFAULT_MODELS[TRACKS[request.track].task])
        dataset = self.datasets[request.dataset]
        try:
            with tempfile.TemporaryDirectory() as scratch:
                source = self._fetch(request, Path(scratch))
                scored = score_apart(request.kind, source, request.track, dataset, self.limits)
            return result_files(request, *scored)
        except HubUnavailable:
            raise
        except HubRefused as error:
            since = self._refused_since.setdefault(request.ticket, now := time.monotonic())
            if now - since < self.patience_s:
                raise
            return failure_files(request, f"{error}. Submit it again once it is open")
        except WoodsegError as error:
            return failure_files(request, str(error))

    def _fetch(self, request: Request, scratch: Path) -> Path:
        if request.kind == "hub":
            name = f"{request.source}@{request.revision}"
            return locate_model(name if self.own_token else visitors_model(name))[0]
        if request.kind == "masks":
            (scratch / "masks.zip").write_bytes(self.store.read(f"uploads/{request.id}.zip"))
            return scratch / "masks.zip"
        if request.kind == "folder" and folder_revision(Path(request.source)) != request.revision:
            raise WoodsegError("the folder changed after it was submitted: submit it again")
        return Path(request.source)

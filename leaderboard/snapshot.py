"""What the pages show. One thread reads the store for all of them, so a page costs it nothing."""

import logging
import threading
from functools import lru_cache

from leaderboard.entries import Record, ids_in, results, statuses
from leaderboard.worker import Worker
from woodseg.errors import WoodsegError

KEPT_SAMPLES = 64


class Snapshot:
    def __init__(self, worker: Worker) -> None:
        self.worker, self.store = worker, worker.store
        self.results: list[Record] = []
        self.statuses: list[dict[str, str]] = []
        self.trouble = "they are still being read"  # why this may be out of date
        self.outdated = threading.Event()
        self._refreshing, self._fetching = threading.Lock(), threading.Lock()
        self._samples = lru_cache(KEPT_SAMPLES)(self.store.read)
        self._read_from: object = None
        worker.on_change = self.outdated.set

    def run_forever(self) -> None:
        while True:
            self.outdated.clear()
            try:
                self.refresh()
            except Exception:
                logging.getLogger(__name__).exception("the results will be read again")
            self.outdated.wait(self.store.poll_s)

    def refresh(self) -> None:
        """While the store cannot be read, the last view stays."""
        with self._refreshing:
            running = self.worker.running
            delays = {ticket: delay.reason for ticket, delay in [*self.worker.delays.items()]}
            try:
                names = self.store.names()
            except WoodsegError as error:
                self.trouble = str(error)
                return
            if self._read_from != (state := (names, running, delays)):
                self.results = results(self.store, names)
                self.statuses = statuses(self.store, running, delays, names)
                whole = len(self.results) == len(ids_in(names, "results")) and not any(
                    row["status"] == "unreadable" for row in self.statuses
                )
                self._read_from = state if whole else None
            self.trouble = ""

    def samples(self, result_id: str) -> bytes:
        with self._fetching:  # so that pages which ask together fetch once
            return self._samples(f"samples/{result_id}.zip")

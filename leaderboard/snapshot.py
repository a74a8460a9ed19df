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
        self.is_whole = False  # whether every result could be read, when last tried
        self.outdated = threading.Event()
        self._refreshing, self._fetching = threading.Lock(), threading.Lock()
        self._samples = lru_cache(KEPT_SAMPLES)(self.store.read)
        self._read_from: object = None
        worker.on_change = self.outdated.set

    @property
    def expects_news(self) -> bool:
        queued = any(row["status"] in ("queued", "running") for row in self.statuses)
        return self.outdated.is_set() or self._refreshing.locked() or queued or not self.is_whole

    def run_forever(self) -> None:
        while True:
            try:
                self.refresh()
            except Exception:
                logging.getLogger(__name__).exception("the results will be read again")
            self.outdated.wait(self.store.poll_s)

    def refresh(self) -> None:
        """While the store cannot be read, the last view stays."""
        with self._refreshing:
            self.outdated.clear()
            running = self.worker.running
            delays = {ticket: delay.reason for ticket, delay in [*self.worker.delays.items()]}
            try:
                names = self.store.names()
            except WoodsegError:
                self.is_whole = False
                return
            unread = not self.is_whole or any(r["status"] == "unreadable" for r in self.statuses)
            if (state := (names, running, delays)) != self._read_from or unread:
                self.results, self._read_from = results(self.store, names), state
                self.statuses = statuses(self.store, running, delays, names)
                self.is_whole = len(self.results) == len(ids_in(names, "results"))

    def samples(self, result_id: str) -> bytes:
        with self._fetching:  # so that pages which ask together fetch once
            return self._samples(f"samples/{result_id}.zip")

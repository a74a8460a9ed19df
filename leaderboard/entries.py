"""A submission, from request to result. Its state is which of its files exist."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from leaderboard.store import Store
from woodseg.errors import WoodsegError, naming_file

FORMAT_VERSION = 2
# Raise this whenever a score's definition changes: results under two versions are ranked apart.
METRIC_VERSION = 2
STATUS_COLUMNS = ["model", "track", "submitted", "status", "reason"]
Record = dict[str, Any]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Request:
    kind: Literal["hub", "folder", "masks", "threshold"]
    name: str
    source: str  # owner/repo, or for a folder a path on the submitter's own machine
    revision: str  # a commit, or a hash of the content
    track: str
    dataset: str
    dataset_revision: str
    user: str
    submitted: str  # ISO 8601, UTC
    training: str = ""  # what the submitter says that it learnt from
    comparison: Record | None = None  # for a row of `compare`: how it was trained, and its curve
    metric_version: int = METRIC_VERSION
    attempt: int = 1  # goes up when an entry that failed is submitted again

    @property
    def id(self) -> str:
        """The same for the same model revision, dataset revision and metric version."""
        repo = self.source if self.kind == "hub" else ""
        key = (
            self.kind,
            repo,
            self.revision,
            self.track,
            self.dataset_revision,
            self.metric_version,
        )
        return hashlib.sha256(repr(key).encode()).hexdigest()[:20]

    @property
    def ticket(self) -> str:
        """Names the request's file and any failure's. An id has many tickets, but one result."""
        return self.id if self.attempt == 1 else f"{self.id}-{self.attempt}"

    @property
    def public(self) -> Record:
        """A path on the submitter's machine is nobody else's business."""
        return asdict(self) | ({"source": ""} if self.kind == "folder" else {})


def pack(content: Record) -> bytes:
    return (
        json.dumps({"format_version": FORMAT_VERSION, **content}, allow_nan=False).encode() + b"\n"
    )


def unpack(store: Store, name: str) -> Record:
    packed = store.read(name)
    with naming_file(Path(name)):
        content: Record = json.loads(packed)
        if content.pop("format_version") not in (1, FORMAT_VERSION):
            raise WoodsegError("it is in a newer format: upgrade woodseg")
    return {"track" if key == "task" else key: value for key, value in content.items()}


def ids_in(names: set[str], folder: str) -> set[str]:
    return {
        name.removeprefix(f"{folder}/").removesuffix(".json")
        for name in names
        if name.startswith(f"{folder}/")
    }


def read_request(store: Store, ticket: str) -> Request:
    content = unpack(store, name := f"requests/{ticket}.json")
    with naming_file(Path(name)):
        if (request := msgspec.convert(content, Request)).ticket != ticket:
            raise WoodsegError("its name does not fit its content")
    return request


def requests(store: Store, tickets: set[str]) -> list[Request]:
    """Those that can be read, in order of submission."""
    found = _readable(lambda ticket: read_request(store, ticket), tickets)
    return sorted(found, key=lambda request: request.submitted)


def waiting(store: Store) -> list[Request]:
    names = store.names()
    scored, unfailed = (
        ids_in(names, "results"),
        ids_in(names, "requests") - ids_in(names, "failures"),
    )
    return requests(store, {ticket for ticket in unfailed if ticket.split("-")[0] not in scored})


def statuses(
    store: Store,
    running: str | None,
    delays: Mapping[str, str] = {},
    names: set[str] | None = None,
) -> list[dict[str, str]]:
    """Each entry's last attempt, newest first.

    Args:
        running: The ticket that the worker has in hand.
        delays: Why tickets are still queued.
        names: The store's, if they are at hand.
    """
    names = store.names() if names is None else names
    scored, failed = ids_in(names, "results"), ids_in(names, "failures")

    def status_of(ticket: str) -> dict[str, str]:
        request = read_request(store, ticket)
        if request.id in scored:
            status, reason = "scored", ""
        elif ticket in failed:
            status, reason = "failed", str(unpack(store, f"failures/{ticket}.json").get("reason"))
        else:
            status, reason = (
                ("running", "") if ticket == running else ("queued", delays.get(ticket, ""))
            )
        cells = (request.name, request.track, request.submitted, status, reason)
        return dict(zip(STATUS_COLUMNS, cells, strict=True))

    in_order = sorted(ids_in(names, "requests"), key=lambda ticket: (len(ticket), ticket))
    rows = []
    for ticket in {ticket.split("-")[0]: ticket for ticket in in_order}.values():
        try:
            rows.append(status_of(ticket))
        except WoodsegError as error:
            cells = (ticket, "", "", "unreadable", str(error))
            rows.append(dict(zip(STATUS_COLUMNS, cells, strict=True)))
    rows.sort(key=lambda row: row["submitted"], reverse=True)
    return [row | {"submitted": row["submitted"][:16]} for row in rows]


def results(store: Store, names: set[str] | None = None) -> list[Record]:
    """Those that can be read."""
    ids = ids_in(store.names() if names is None else names, "results")
    return _readable(lambda id: unpack(store, f"results/{id}.json") | {"id": id}, sorted(ids))


def _readable(read: Callable[[str], Value], keys: Iterable[str]) -> list[Value]:
    """One file that is damaged, newer or withheld must not hide the rest."""
    found = []
    for key in keys:
        try:
            found.append(read(key))
        except WoodsegError as error:
            _warn_once(f"{key} is left out: {error}")
    return found


@lru_cache(1000)
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def result_files(request: Request, scores: Record, samples: bytes) -> dict[str, bytes]:
    return {
        f"samples/{request.id}.zip": samples,
        f"results/{request.id}.json": pack(request.public | scores),
    }


def failure_files(request: Request, reason: str) -> dict[str, bytes]:
    return {f"failures/{request.ticket}.json": pack({"reason": reason})}

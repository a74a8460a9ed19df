"""A submission, from request to result. Its state is which of its files exist."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from leaderboard.store import Store
from woodseg.errors import WoodsegError

FORMAT_VERSION = 1
# Raise this whenever a score's definition changes: results under another version are not ranked.
METRIC_VERSION = 1


@dataclass(frozen=True)
class Request:
    kind: Literal["hub", "folder", "masks", "threshold"]
    name: str
    source: str  # owner/repo, or for a folder a path on the submitter's own machine
    revision: str  # a commit, or a hash of the content
    task: str
    dataset: str
    dataset_revision: str
    user: str
    submitted: str  # ISO 8601, UTC
    training: str = ""  # what the submitter says that it learnt from
    metric_version: int = METRIC_VERSION

    @property
    def id(self) -> str:
        """The same for the same model revision, dataset revision and metric version."""
        repo = self.source if self.kind == "hub" else ""
        key = (
            self.kind,
            repo,
            self.revision,
            self.task,
            self.dataset_revision,
            self.metric_version,
        )
        return hashlib.sha256(repr(key).encode()).hexdigest()[:20]

    @property
    def public(self) -> dict[str, Any]:
        """A path on the submitter's machine is nobody else's business."""
        return asdict(self) | ({"source": ""} if self.kind == "folder" else {})


def pack(content: dict[str, Any]) -> bytes:
    return (
        json.dumps({"format_version": FORMAT_VERSION, **content}, allow_nan=False).encode() + b"\n"
    )


def unpack(store: Store, name: str) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(store.read(name))
    if content.pop("format_version") != FORMAT_VERSION:
        raise WoodsegError(f"{name} is in a newer format: upgrade woodseg")
    return content


def ids_in(names: set[str], folder: str) -> set[str]:
    return {
        name.removeprefix(f"{folder}/").removesuffix(".json")
        for name in names
        if name.startswith(f"{folder}/")
    }


def requests(store: Store, ids: set[str]) -> list[Request]:
    """In order of submission."""
    found = [Request(**unpack(store, f"requests/{id}.json")) for id in ids]
    return sorted(found, key=lambda request: request.submitted)


def waiting(store: Store) -> list[Request]:
    names = store.names()
    return requests(
        store, ids_in(names, "requests") - ids_in(names, "results") - ids_in(names, "failures")
    )


def statuses(store: Store, running: str | None) -> list[dict[str, str]]:
    """Every submission, newest first. `running` is the id that the worker has in hand."""
    names = store.names()
    scored, failed = ids_in(names, "results"), ids_in(names, "failures")
    rows = []
    for request in reversed(requests(store, ids_in(names, "requests"))):
        status = "running" if request.id == running else "queued"
        status = "scored" if request.id in scored else "failed" if request.id in failed else status
        reason = (
            unpack(store, f"failures/{request.id}.json")["reason"] if status == "failed" else ""
        )
        rows.append(
            {
                "model": request.name,
                "task": request.task,
                "submitted": request.submitted[:16],
                "status": status,
                "reason": reason,
            }
        )
    return rows


def results(store: Store) -> list[dict[str, Any]]:
    return [
        unpack(store, f"results/{id}.json") | {"id": id}
        for id in sorted(ids_in(store.names(), "results"))
    ]


def record_result(store: Store, request: Request, scores: dict[str, Any], samples: bytes) -> None:
    store.add(
        {
            f"samples/{request.id}.zip": samples,
            f"results/{request.id}.json": pack(request.public | scores),
        }
    )


def record_failure(store: Store, request: Request, reason: str) -> None:
    store.add({f"failures/{request.id}.json": pack({"reason": reason})})

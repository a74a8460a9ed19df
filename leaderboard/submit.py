"""Checking a submission and putting it in the queue. Nothing here runs a model."""

import hashlib
import threading
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from leaderboard.entries import Request, ids_in, pack, requests
from leaderboard.store import FolderStore, Store
from woodseg.archives import members
from woodseg.datasets.parquet import Dataset
from woodseg.errors import WoodsegError, naming_file
from woodseg.files import sha256
from woodseg.models.hub import CONFIG_FILE, DEFAULT_MODELS, WEIGHTS_FILE, bundled_folder, pin_model
from woodseg.models.hub_client import Token

MOST_MASK_BYTES = 200 * 2**20
LONGEST_TEXT = 120
_counting: dict[str, threading.Lock] = defaultdict(threading.Lock)  # by user


def submit_hub_model(
    store: Store, name: str, track: str, dataset: Dataset, token: Token = False, **details: Any
) -> Request:
    """`name` is owner/repo[@revision], and is pinned to the commit that it names now.

    It is looked up with no token, unless one is given: the machine's own would let a visitor
    submit its owner's private models.
    """
    repo, commit = pin_model(name.strip(), token)
    return _queue(store, "hub", f"{repo}@{commit[:7]}", repo, commit, track, dataset, **details)


def submit_folder(
    store: Store, source: str, track: str, dataset: Dataset, name: str = "", **details: Any
) -> Request:
    folder = bundled_folder(source) if source in DEFAULT_MODELS.values() else Path(source).resolve()
    return _queue(
        store,
        "folder",
        name or folder.name,
        str(folder),
        folder_revision(folder),
        track,
        dataset,
        **details,
    )


def folder_revision(folder: Path) -> str:
    for file in (WEIGHTS_FILE, CONFIG_FILE):
        if not (folder / file).is_file():
            raise WoodsegError(
                f"{folder.name} has no {file}; pickles and ONNX files are never read"
            )
    return hashlib.sha256(
        (sha256(folder / CONFIG_FILE) + sha256(folder / WEIGHTS_FILE)).encode()
    ).hexdigest()


def submit_masks(
    store: Store, path: Path, track: str, dataset: Dataset, name: str = "", **details: Any
) -> Request:
    """A zip with ID.png for each image of the test split."""
    with naming_file(path):
        if path.stat().st_size > MOST_MASK_BYTES:
            raise WoodsegError(f"the zip is over the limit of {MOST_MASK_BYTES >> 20} MB")
        digests = sorted(
            (file, hashlib.sha256(content).digest())
            for file, content in members(path, MOST_MASK_BYTES)
        )
    revision = hashlib.sha256(repr(digests).encode()).hexdigest()
    return _queue(
        store,
        "masks",
        name or path.stem,
        "",
        revision,
        track,
        dataset,
        upload=path.read_bytes(),
        **details,
    )


def submit_threshold(store: Store, track: str, dataset: Dataset, **details: Any) -> Request:
    return _queue(store, "threshold", "classical threshold", "", "1", track, dataset, **details)


def _queue(
    store: Store,
    kind: Any,
    name: str,
    source: str,
    revision: str,
    track: str,
    dataset: Dataset,
    user: str = "local",
    training: str = "",
    daily_cap: int | None = None,
    upload: bytes | None = None,
    comparison: dict[str, Any] | None = None,
) -> Request:
    """Submitting the same thing again changes nothing, unless it has failed: then it is retried."""
    if track not in dataset.tracks:
        raise WoodsegError(f"{dataset.name} has no test split for {track}")
    now = datetime.now(UTC).isoformat()
    name, training = (" ".join(text.split())[:LONGEST_TEXT] for text in (name, training))
    where = (track, dataset.name, dataset.revision(track))
    request = Request(kind, name, source, revision, *where, user, now, training, comparison)
    with _counting[user] if daily_cap is not None else nullcontext():
        names = store.names()
        while f"failures/{request.ticket}.json" in names:
            request = replace(request, attempt=request.attempt + 1)
        if {f"requests/{request.ticket}.json", f"results/{request.id}.json"} & names:
            return request
        if daily_cap is not None:
            earlier = requests(store, ids_in(names, "requests"))
            today = sum(old.user == user and old.submitted[:10] == now[:10] for old in earlier)
            if today >= daily_cap:
                raise WoodsegError(
                    f"you have made today's {daily_cap} submissions; try again tomorrow (UTC)"
                )
        files = {f"uploads/{request.id}.zip": upload} if upload else {}
        stored = asdict(request) if isinstance(store, FolderStore) else request.public
        store.add(files | {f"requests/{request.ticket}.json": pack(stored)})
    return request

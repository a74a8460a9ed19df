"""Where requests and results are kept: files that are written once and never changed."""

import os
import random
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from woodseg.errors import HubError, HubUnavailable
from woodseg.models.hub import hub_owner
from woodseg.models.hub_client import asking_hub

if TYPE_CHECKING:
    from huggingface_hub import HfApi

HERE = Path(__file__).parent
SHIPPED = HERE / "shipped"
TRIES, READ_TRIES = 8, 2  # the client retries a download itself
FIRST_PAUSE_S, PATIENCE_S = 0.05, 30.0
Value = TypeVar("Value")


class Store(Protocol):
    poll_s: float  # how often it may be asked for news

    def names(self) -> set[str]: ...

    def read(self, name: str) -> bytes: ...

    def add(self, files: dict[str, bytes]) -> bool:
        """Write the files in order, unless the last exists. Returns whether it was new."""


class FolderStore:
    """`shipped` holds the rows that come with the repository, and is never written to."""

    poll_s = 2.0

    def __init__(self, folder: Path, shipped: Path | None = None) -> None:
        self.folder, self.folders = folder, [folder, *filter(None, [shipped])]

    def names(self) -> set[str]:
        return {
            path.relative_to(root).as_posix()
            for root in self.folders
            for path in root.glob("*/[!.]*")
        }

    def read(self, name: str) -> bytes:
        return next(root / name for root in self.folders if (root / name).exists()).read_bytes()

    def add(self, files: dict[str, bytes]) -> bool:
        if any((root / [*files][-1]).exists() for root in self.folders):
            return False
        added = False
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{uuid.uuid4().hex}")
            draft.write_bytes(content)
            try:
                path.hardlink_to(draft)  # unlike a rename, fails if another writer came first
                added = True
            except FileExistsError:
                added = False
            draft.unlink()
        return added


class HubStore:
    """A dataset repo. Each addition is one commit, made only if the repo has not moved."""

    poll_s = 60.0

    def __init__(self, repo: str) -> None:
        self.repo = repo
        self._copies: dict[str, Path] = {}  # in the Hub's cache; a file never changes
        self._committing = threading.Lock()  # our own commits would only overtake each other

    def names(self) -> set[str]:
        return self._ask(self._head, TRIES)[1]

    def read(self, name: str) -> bytes:
        def download(api: "HfApi") -> Path:
            return Path(api.hf_hub_download(self.repo, name, repo_type="dataset"))

        if name not in self._copies:
            self._copies[name] = self._ask(download, READ_TRIES)
        return self._copies[name].read_bytes()

    def add(self, files: dict[str, bytes]) -> bool:
        from huggingface_hub import CommitOperationAdd

        def commit(api: "HfApi") -> bool:
            # A commit whose answer was lost shows up here on the next try.
            head, names = self._head(api)
            if [*files][-1] in names:
                return False
            api.create_commit(
                self.repo,
                [CommitOperationAdd(name, content) for name, content in files.items()],
                repo_type="dataset",
                commit_message=f"Add {[*files][-1]}",
                parent_commit=head,
            )
            return True

        if not self._committing.acquire(timeout=PATIENCE_S):
            raise HubUnavailable(f"{self.repo}: the Hub is slow to answer; try again")
        try:
            return self._ask(commit, TRIES)
        finally:
            self._committing.release()

    def _head(self, api: "HfApi") -> tuple[str, set[str]]:
        info = api.dataset_info(self.repo)
        return str(info.sha), {file.rfilename for file in info.siblings or []}

    def _ask(self, request: Callable[["HfApi"], Value], most_tries: int) -> Value:
        """Whatever keeps us from our own repo is no entry's fault, and may pass."""
        deadline, tries = time.monotonic() + PATIENCE_S, 0
        while True:
            try:
                with asking_hub(self.repo) as api:
                    return request(api)
            except HubError as error:
                told_s, tries = getattr(error, "wait_s", 0), tries + 1
                wait_s = told_s + random.uniform(0.5, 1.5) * FIRST_PAUSE_S * 2**tries
                if tries >= most_tries or time.monotonic() + wait_s > deadline:
                    raise HubUnavailable(str(error), told_s) from None
                time.sleep(wait_s)


def default_store() -> Store:
    """The folder in WOODSEG_RESULTS; else the Hub if WOODSEG_HUB is set; else a local folder."""
    folder = os.environ.get("WOODSEG_RESULTS")
    if hub_owner() and not folder:
        return HubStore(f"{hub_owner()}/woodseg-results")
    return FolderStore(Path(folder or HERE / "local"), SHIPPED)

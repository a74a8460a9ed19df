"""The rows that come with the repository."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leaderboard.entries import METRIC_VERSION, Request, results
from leaderboard.store import SHIPPED, FolderStore, Store
from leaderboard.submit import submit_folder, submit_threshold
from woodseg.datasets.parquet import Dataset
from woodseg.datasets.tracks import TRACKS
from woodseg.models.hub import DEFAULT_MODELS

PLACE = ("name", "track", "dataset_revision", "metric_version")


def standing_rows(store: Store, dataset: Dataset, track: str) -> Iterator[Request]:
    """The rows that need no training."""
    yield submit_threshold(store, track, dataset, training="nothing")
    name = DEFAULT_MODELS[TRACKS[track].task]
    training = "another simulator" if track == "rings-ct" else "the same simulator, other seeds"
    yield submit_folder(store, name, track, dataset, f"{name} (bundled)", training=training)


@contextmanager
def shipping(dataset: Dataset, shipped: Path = SHIPPED) -> Iterator[Store]:
    """A store whose results are shipped afterwards. Its requests, which name folders, are not.

    A row replaces the one of its name and revision. Rows of earlier revisions stay, but not their
    masks, which only today's error maps need.
    """
    with tempfile.TemporaryDirectory() as scratch:
        try:
            yield FolderStore(Path(scratch), shipped)
        finally:
            new, kept = FolderStore(Path(scratch)), FolderStore(shipped)
            taken = [[result[key] for key in PLACE] for result in results(new)]
            for old in results(kept):
                replaced = [old[key] for key in PLACE] in taken
                if replaced:
                    (shipped / "results" / f"{old['id']}.json").unlink()
                today = (dataset.revision(old["track"]), METRIC_VERSION)
                if replaced or (old["dataset_revision"], old["metric_version"]) != today:
                    (shipped / "samples" / f"{old['id']}.zip").unlink(missing_ok=True)
            for id in (result["id"] for result in results(new)):
                kept.add(
                    {name: new.read(name) for name in (f"samples/{id}.zip", f"results/{id}.json")}
                )

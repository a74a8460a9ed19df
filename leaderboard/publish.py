"""Putting everything on the Hub under one owner. Running it again uploads only what changed."""

from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import SpaceHardware

from leaderboard.benchmark import FOLDER, SIMULATED_NOTE
from leaderboard.store import HERE, SHIPPED
from woodseg.models.hub import DEFAULT_MODELS, bundled_folder, push_model
from woodseg.models.hub_client import asking_hub, upload

ROOT = HERE.parent
RESULTS_CARD = (
    f"# woodseg results\n\nOne file for each submission and each result.\n\n{SIMULATED_NOTE}\n"
)
# The Space gets code alone, and downloads the models and the benchmark when it starts.
SPACE_FILES = (
    *("app.py", "README.md", "LICENSE", "requirements.txt"),
    *("woodseg/**/*.*", "leaderboard/*.py", "docs/*.*"),
)


def publish(owner: str, hardware: str) -> Iterator[str]:
    """Yields each repo as it is done."""
    # Only the Space may need a paid plan, so it is asked for before anything else is made.
    with asking_hub(space := f"{owner}/woodseg") as api:
        api.create_repo(
            space,
            repo_type="space",
            space_sdk="gradio",
            space_hardware=SpaceHardware(hardware),
            exist_ok=True,
        )
        api.add_space_variable(space, "WOODSEG_HUB", owner)
    for name in DEFAULT_MODELS.values():
        push_model(bundled_folder(name), f"{owner}/woodseg-{name}")
        yield f"{owner}/woodseg-{name}"
    upload(f"{owner}/woodseg-benchmark", "dataset", _files(FOLDER, "README.md", "*/*.parquet"))
    yield f"datasets/{owner}/woodseg-benchmark"
    rows = _files(SHIPPED, "results/*", "samples/*")
    upload(f"{owner}/woodseg-results", "dataset", {"README.md": RESULTS_CARD.encode(), **rows})
    yield f"datasets/{owner}/woodseg-results"
    upload(space, "space", _files(ROOT, *SPACE_FILES), create=False)
    yield f"spaces/{space}"


def _files(folder: Path, *patterns: str) -> dict[str, Path | bytes]:
    return {
        path.relative_to(folder).as_posix(): path
        for pattern in patterns
        for path in sorted(folder.glob(pattern))
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }

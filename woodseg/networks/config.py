"""config.json: which network to build, checked before anything is built."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from woodseg.errors import WoodsegError, reading
from woodseg.files import write_json
from woodseg.networks import ARCHITECTURES
from woodseg.tasks import TASKS

if TYPE_CHECKING:
    from torch import nn

FORMAT_VERSION = 1
LARGEST_SETTING = 2048
LONGEST_SETTING = 8


@dataclass(frozen=True)
class ModelConfig:
    task: str
    architecture: str
    settings: Any
    # False after learning from class masks alone, which leaves the other outputs meaningless.
    complete: bool = True

    @property
    def guided(self) -> bool:
        return getattr(self.settings, "guided", False)

    def build(self) -> "nn.Module":
        try:
            return ARCHITECTURES[self.architecture].build(self.settings, TASKS[self.task])
        except (
            ValueError,
            LookupError,
            RuntimeError,
            TypeError,
            AttributeError,
            AssertionError,
        ) as error:
            raise WoodsegError(f"{self.architecture} cannot be built so: {error}") from error


def make_config(task: str, architecture: str, preset: str, changes: dict[str, Any]) -> ModelConfig:
    """A preset, with changes to its settings as they would stand in JSON."""
    _one_of("task", task, TASKS)
    presets = _one_of("architecture", architecture, ARCHITECTURES).presets
    settings = _one_of("preset", preset, presets)
    for name, value in changes.items():
        usual = _one_of("setting", name, asdict(settings))
        value = tuple(value) if isinstance(value, list) else value
        sizes = value if isinstance(value, tuple) else (value,) if type(value) is int else (1,)
        sound = all(type(size) is int and 0 < size <= LARGEST_SETTING for size in sizes)
        if type(value) is not type(usual) or not sound or not 0 < len(sizes) <= LONGEST_SETTING:
            raise WoodsegError(
                f"the setting {name} is too large or of the wrong kind: it should be like "
                f"{json.dumps(usual)}, with sizes up to {LARGEST_SETTING}"
            )
        settings = replace(settings, **{name: value})
    return ModelConfig(task, architecture, settings)


def _one_of(what: str, name: str, table: dict[str, Any]) -> Any:
    if name not in table:
        raise WoodsegError(f"there is no {what} {str(name)[:40]!r}: choose from {', '.join(table)}")
    return table[name]


def read_config(path: Path) -> ModelConfig:
    with reading(path):
        stored = json.loads(path.read_bytes())
        if stored["format_version"] != FORMAT_VERSION:
            raise WoodsegError("the model is in a newer format: upgrade woodseg")
        config = make_config(stored["task"], stored["architecture"], "paper", stored["settings"])
        return replace(config, complete=bool(stored.get("complete", True)))


def write_config(path: Path, config: ModelConfig) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, **asdict(config)})

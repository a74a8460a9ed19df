"""What the results for rings and for cells have in common."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from woodseg import __version__
from woodseg.images import Image
from woodseg.scale import Scale

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """Results never change: an edit returns a new one, and the old one is its undo."""

    image: Image
    model: str
    edits: tuple[str, ...] = ()
    woodseg_version: str = __version__
    # How a batch recognises its own result on a rerun: the input's hash and the settings.
    origin: dict[str, str] = field(default_factory=dict)

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @cached_property
    @abstractmethod
    def table(self) -> "pd.DataFrame": ...

    def __repr__(self) -> str:
        return f"<{self.image.name}: {self.headline}. {self.image.scale_note}>"

    def with_scale(self, scale: Scale | None) -> Self:
        return replace(self, image=replace(self.image, scale=scale))

    def edited(self, what: str, **changes: Any) -> Self:
        return replace(self, edits=(*self.edits, what), **changes)

    @property
    def provenance(self) -> dict[str, Any]:
        return {
            "name": self.image.name,
            "model": self.model,
            "woodseg_version": self.woodseg_version,
            "scale": asdict(self.image.scale) if self.image.scale else None,
            "edits": list(self.edits),
        }

    def save(self, folder: str | Path, report: bool = False) -> None:
        """Write the tables, masks, overlay and exports, and a file that reopens for editing."""
        from woodseg.results.export import write_folder

        write_folder(self, Path(folder), report)

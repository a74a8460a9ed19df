"""Series from files, results and projects. Images are imported only for a result."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from woodseg.dendro.growth import Hints
from woodseg.dendro.series import Series, SeriesTable
from woodseg.errors import WoodsegError
from woodseg.formats.series_files import READERS, read_series

Paths = Iterable[str | Path] | str | Path


@dataclass(frozen=True, eq=False)
class Source:
    series: Series
    unit: str
    folder: Path | None = None  # of the result whose own widths it is
    hints: Hints | None = None
    radius_of_disc: bool = False  # edits to the disc's own series mend this one too


def read_sources(paths: Paths, measure: str = "width") -> list[Source]:
    """A folder gives its results or, if it has none, its files of series."""
    found: list[tuple[Path, Source]] = []
    given = [paths] if isinstance(paths, str | Path) else paths
    for path in dict.fromkeys(map(Path, given)):
        if not path.is_dir():
            tables = [(path, read_series(path))]
        elif results := _in_results(path, measure):
            found += [(path, source) for source in results]
            continue
        else:
            files = [
                file
                for file in sorted(path.iterdir())
                if file.suffix.lower() in READERS and not file.name.endswith("_ids.csv")
            ]
            if not (tables := [(file, read_series(file)) for file in files]):
                raise WoodsegError(f"{path}: the folder holds no results with rings and no series")
        if measure != "width":
            raise WoodsegError(f"{path.name}: only a result has its {measure}")
        found += [(file, Source(one, table.unit)) for file, table in tables for one in table]
    uses = Counter(source.series.id for _, source in found)
    if twice := [
        (path.name, source.series.id) for path, source in found if uses[source.series.id] > 1
    ]:
        other = next(name for name, id in twice[1:] if id == twice[0][1])
        raise WoodsegError(f"{twice[0][1]} is in both {twice[0][0]} and {other}: give it once")
    return [source for _, source in found]


def _in_results(root: Path, measure: str) -> list[Source]:
    """Sections count where there are no ring results, or for a measure that only they have."""
    from woodseg.results.listing import list_entries
    from woodseg.rings.measures_by_year import MEASURES

    entries = list_entries(root)
    sections = [entry for entry in entries if entry.task == "cells"]
    others = [entry for entry in entries if entry.task != "cells"]
    sources = [
        source
        for entry in ((others or sections) if measure in MEASURES else (sections or others))
        for source in sources_in(open_sample(entry.folder), entry.id, entry.folder, measure)
    ]
    if sections and not sources:
        raise WoodsegError(f"{root.name}: no section has a whole ring in view")
    return sources


def sources_in(result: Any, id: str, folder: Path, measure: str = "width") -> list[Source]:
    """Only the widths of rings lead back to edits."""
    from woodseg.cells import by_year
    from woodseg.rings import measures_by_year
    from woodseg.rings.evidence_for_dating import hints

    if not len(result):
        return []
    series_of = by_year.series_of if result.task == "cells" else measures_by_year.series_of
    table = series_of(result, measure).renamed(result.image.name, id)
    if result.task == "rings" and measure == "width":
        return sample_sources(table, folder, hints(result))
    return [Source(one, table.unit) for one in table]


def sample_sources(table: SeriesTable, folder: Path, hints: Hints | None) -> list[Source]:
    """A sample's own series, and then any radii."""
    own = [Source(one, table.unit, folder, hints) for one in table.series[:1]]
    return own + [Source(one, table.unit, radius_of_disc=True) for one in table.series[1:]]


@contextmanager
def saving() -> Iterator[Callable[[Any, Path], None]]:
    """Saves results, and at the end writes the combined files of each project once."""
    projects: set[Path | None] = set()

    def save(rings: Any, folder: Path) -> None:
        from woodseg.results.export import write_folder
        from woodseg.results.folders import project_of

        write_folder(rings, folder)
        projects.add(project_of(folder))

    try:
        yield save
    finally:
        for root in filter(None, projects):
            from woodseg.results.combined import write_combined

            write_combined(root)


def open_sample(folder: Path) -> Any:
    from woodseg.results.reopen import open_result

    return open_result(folder)

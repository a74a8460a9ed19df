"""A site that has been crossdated, with the edits that its suggestions stand for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import msgspec
import pandas as pd

from woodseg.crossdating.sources import Paths, Source, open_sample, read_sources, saving, sources_in
from woodseg.dendro.series import Series
from woodseg.dendro.site import Crossdating, crossdate_series
from woodseg.dendro.suggestions import Suggestion, mended
from woodseg.errors import WoodsegError

if TYPE_CHECKING:
    from woodseg.rings.evidence_for_dating import Remedy


@dataclass(frozen=True, eq=False)
class Site:
    """Series as they were read, and what crossdating `found`. Nothing changes until `accept`."""

    sources: dict[str, Source]
    found: Crossdating

    @cached_property
    def remedies(self) -> "dict[Suggestion, Remedy]":
        """For the suggestions about images."""
        remedies: dict[Suggestion, Remedy] = {}
        for id, suggestions in _by_id(self.found.suggestions).items():
            if folder := self.sources[id].folder:
                from woodseg.rings.evidence_for_dating import remedy

                rings = open_sample(folder)
                remedies |= {one: remedy(rings, one) for one in suggestions}
        return remedies

    @property
    def suggestions(self) -> pd.DataFrame:
        rows = [
            {"evidence": "", "x": None, "y": None, "edit": ""}
            if not (found := self.remedies.get(one))
            else {
                "evidence": found.evidence,
                "x": found.xy[0],
                "y": found.xy[1],
                "edit": msgspec.json.encode(found.edit).decode(),
            }
            for one in self.found.suggestions
        ]
        return self.found.suggestion_table.join(
            pd.DataFrame(rows, columns=["evidence", "x", "y", "edit"])
        )

    def chosen(self, names: Iterable[str]) -> list[Suggestion]:
        """By "all", by a series' id, or by an id and a year as in "PINE01:1987"."""
        picked: dict[Suggestion, None] = {}
        for name in names:
            fits = [s for s in self.found.suggestions if name in ("all", s.id, f"{s.id}:{s.year}")]
            if not fits and name != "all":
                raise WoodsegError(f"there is no suggestion for {name}")
            picked |= dict.fromkeys(fits)
        return list(picked)

    def accept(self, suggestions: Iterable[Suggestion]) -> list[Source]:
        """Edit and save the results that they are about. Returns every series as it then is.

        Files of series are never changed.
        """
        sources, remedies = dict(self.sources), self.remedies
        with saving() as save:
            for id, own in _by_id(suggestions).items():
                if folder := sources[id].folder:
                    rings = open_sample(folder)
                    if not _same(rings.series.series[0], sources[id].series):
                        raise WoodsegError(f"{id} has changed since it was crossdated")
                    edited = reduce(type(rings).apply, (remedies[one].edit for one in own), rings)
                    save(edited, folder)
                    sources |= {one.series.id: one for one in sources_in(edited, id, folder)}
                else:
                    sources[id] = replace(sources[id], series=mended(sources[id].series, own))
        return list(sources.values())


def crossdate(paths: Paths, reference: Paths = (), **options: Any) -> Site:
    """Check the dates of series from files, result folders and projects, in any mix.

    Args:
        reference: Dated series or chronologies to compare with, which are not checked themselves.
        options: `detrend`, `segment_years` and `lag_years`.

    Example:
        >>> site = crossdate("results", reference="regional.crn")
        >>> site.suggestions  # a DataFrame
        >>> site.accept(site.chosen(["PINE01"]))
    """
    return crossdate_sources(read_sources(paths), read_sources(reference), **options)


def crossdate_sources(sources: list[Source], references: list[Source], **options: Any) -> Site:
    hints = {source.series.id: source.hints for source in sources if source.hints}
    series, others = ([source.series for source in group] for group in (sources, references))
    found = crossdate_series(series, others, hints, **options)
    by_id = {source.series.id: source for source in sources}
    own = [one for one in found.suggestions if not by_id[one.id].radius_of_disc]
    return Site(by_id, replace(found, suggestions=own))


def _same(one: Series, other: Series) -> bool:
    return one.last_year == other.last_year and pd.Series(one.values).equals(
        pd.Series(other.values)
    )


def _by_id(suggestions: Iterable[Suggestion]) -> dict[str, list[Suggestion]]:
    grouped = defaultdict(list)
    for one in suggestions:
        grouped[one.id].append(one)
    return grouped

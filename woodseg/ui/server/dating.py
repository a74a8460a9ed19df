"""A site crossdated as it stands, from what each sample saved with its last edit."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from woodseg.crossdating import site as crossdating
from woodseg.crossdating.sources import read_sources, sample_sources
from woodseg.dendro.chronology import chronology
from woodseg.dendro.filters import has_signal, relative
from woodseg.dendro.masters import by_year, means_of_others, span_of, tree_numbers
from woodseg.dendro.series import Series
from woodseg.errors import WoodsegError
from woodseg.results.listing import Entry
from woodseg.results.part import columns_of
from woodseg.rings.evidence_for_dating import remedy
from woodseg.rings.state import RingState
from woodseg.ui.server.site import Site, stamp_of, version_of

Dated = tuple[crossdating.Site | str, list[Series]]  # or why not; and the references


def crossdated(site: Site, entries: dict[str, Entry]) -> Dated:
    files = site.reference_files()
    inputs = [(key, version_of(e.facts)) for key, e in entries.items()], [*map(stamp_of, files)]
    with site.dating_lock:
        if site.dating[0] != inputs:
            references = []
            try:
                references = [one for file in files for one in read_sources(file)]
                sources = [
                    source
                    for entry in entries.values()
                    if entry.part
                    for source in sample_sources(entry.series, entry.folder, entry.part.hints)
                ]
                found: Any = crossdating.crossdate_sources(sources, references)
            except WoodsegError as error:
                found = str(error)
            site.dating = inputs, (found, [one.series for one in references])
        return site.dating[1]


def dating_view(site: Site, key: str, version: str, rings: RingState | None) -> dict[str, Any]:
    """With the master and the remedies for one sample, which is the one in view."""
    entries = site.entries("rings")
    checked, references = crossdated(site, entries)
    view: dict[str, Any] = {
        "reference": _reference_curve(references),
        "key": key,
        "version": version,
    }
    if isinstance(checked, str):
        return view | {"why_not": checked, "r": {}, "suggestions": []}
    found, keys = checked.found, {entry.id: key for key, entry in entries.items()}
    # The sample may have been edited again while the site was crossdated.
    current = key in entries and version_of(entries[key].facts) == version
    suggestions = []
    for one in found.suggestions:
        shown = asdict(one) | {"key": keys.get(one.id)}
        if rings and current and shown["key"] == key:
            shown |= remedy(rings, one)._asdict()
        suggestions.append(shown)
    own = entries[key].id if key in entries else ""
    r = zip(found.series["id"], found.series["r_other_trees"], strict=True)
    return view | {
        "r": {keys[id]: value for id, value in r if id in keys},
        "suggestions": suggestions,
        "summary": found.summary.to_dict("records")[0],
        "chronology": columns_of(found.chronology),
        "master": _master_curve([source.series for source in checked.sources.values()], own),
        "notes": found.notes,
    }


def _master_curve(series: Sequence[Series], id: str) -> dict[str, Any] | None:
    """The mean of the other trees, each divided by its own trend as the sample's curve is."""
    dated = [one for one in series if one.last_year is not None and has_signal(one.values)]
    if id not in (ids := [one.id for one in dated]):
        return None
    years = span_of(dated)
    grid = by_year(dated, [relative(one.values) for one in dated], years)
    master = means_of_others(grid, tree_numbers(dated))[ids.index(id)]
    return {"year": list(years), "index": master} if np.isfinite(master).any() else None


def _reference_curve(references: Sequence[Series]) -> dict[str, list] | None:
    usable = [one for one in references if one.last_year is not None and has_signal(one.values)]
    return columns_of(chronology(usable)[0][["year", "index"]]) if usable else None

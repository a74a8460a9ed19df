"""What a run is told, and how that changes a sample that is already there."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import msgspec

from woodseg.cells.edit_rings import SetSectionYear
from woodseg.images import MAX_PIXELS
from woodseg.images.scale import Scale
from woodseg.project.sheet import Row
from woodseg.results.types import Cells, Result, Rings
from woodseg.rings.edit import SetLastYear, SetRadii, SetYear
from woodseg.rings.state import FIRST_RING
from woodseg.state import Describe, Edit, SetScale

Facts = dict[str, Any]  # by name, as JSON holds them


@dataclass(frozen=True)
class Settings:
    """What holds for every image, unless its row in the sample sheet says otherwise."""

    task: str
    model: str | None = None
    scale: Scale | None = None
    use_dpi_tag: bool = False
    last_year: int | None = None
    first_year: int | None = None
    bearings_deg: tuple[float, ...] = ()
    # Those of `find_rings` that change what is found: pith, reverse and count_unfinished.
    finding: dict[str, Any] = field(default_factory=dict)
    report: bool = False
    max_pixels: int = MAX_PIXELS

    def told(self, row: Row = Row()) -> Facts:  # noqa: B008
        """The facts about one sample. What is not told is left out, and stays as it is."""
        facts: Facts = {name: getattr(row, name) for name in ("id", "site", "tree", "radius")}
        scale = row.scale or self.scale
        facts |= {"notes": row.notes or None, "scale": scale and asdict(scale)}
        if self.task == "rings":
            years = row if (row.last_year, row.first_year) != (None, None) else self
            facts["year"] = _year(years.last_year, years.first_year)
            facts["radii"] = list(self.bearings_deg) or None
        else:
            facts["year"] = _year(self.last_year if row.last_year is None else row.last_year, None)
        return {name: value for name, value in facts.items() if value is not None}


def _year(last: int | None, first: int | None) -> list | None:
    return ["first", first] if first is not None else None if last is None else ["last", last]


def facts_of(result: Result) -> Facts:
    scale, sample = result.image.scale, result.sample
    facts: Facts = {"id": result.image.name, "scale": scale and asdict(scale)}
    facts |= {name: getattr(sample, name) for name in ("site", "tree", "radius", "notes")}
    if isinstance(result, Rings):
        known = result.known_year
        year = _year(result.last_year, known[1] if known and known[0] == FIRST_RING else None)
        facts |= {"year": year, "radii": list(result.bearings_deg)}
    elif isinstance(result, Cells):
        facts["year"] = _year(result.last_year, None)
    return facts


def edits_for(result: Result, facts: Facts) -> list[Edit]:
    """Those that give a result these facts."""
    own, edits = facts_of(result), list[Edit]()
    for name, value in facts.items():
        match name, value:
            case _ if value == own.get(name, value):
                pass
            case "scale", _:
                edits.append(SetScale(value and Scale(**value)))
            case "year", _ if isinstance(result, Cells):
                edits.append(SetSectionYear(value and value[1]))
            case "year", ["first", year]:
                edits.append(SetYear(year))
            case "year", _:
                edits.append(SetLastYear(value and value[1]))
            case "radii", _:
                edits.append(SetRadii(tuple(value)))
            case _:
                edits.append(msgspec.convert({"kind": "describe", name: value}, Describe))
    return edits


def with_facts(result: Result, facts: Facts) -> Result:
    """For a fresh result, in which they are not yet edits."""
    for edit in edits_for(result, facts):
        result = replace(result, **edit.changes(result))
    return result

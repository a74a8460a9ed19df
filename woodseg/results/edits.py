"""Edits of every kind, from JSON."""

from functools import reduce
from operator import or_
from typing import Any

import msgspec

from woodseg.cells.edit_rings import CellEdit  # with every kind of it defined
from woodseg.errors import WoodsegError
from woodseg.rings.edit import RingEdit
from woodseg.state import Describe, Edit, Replaced, SetScale

KINDS: list[Any] = [
    SetScale,
    Describe,
    Replaced,
    *RingEdit.__subclasses__(),
    *CellEdit.__subclasses__(),
]
_ANY_KIND = reduce(or_, KINDS)


def read_edit(record: str | bytes | dict[str, Any]) -> Edit:
    """An edit from its JSON, as text or already parsed, with its fields checked.

    Example:
        >>> read_edit('{"kind": "remove_ring", "boundary": 7}')
        RemoveRing(boundary=7)
    """
    try:
        parsed = record if isinstance(record, dict) else msgspec.json.decode(record)
        return msgspec.convert(parsed, _ANY_KIND)
    except msgspec.DecodeError as error:
        raise WoodsegError(f"not a sound edit: {error}") from None

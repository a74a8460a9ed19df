"""Taking each step exactly once, however often it is sent, and taking it back.

A result holds its own edits. What was undone, and which requests are done, lies beside it.
"""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from woodseg.errors import WoodsegError
from woodseg.files import write_bytes
from woodseg.results.edits import read_edit
from woodseg.results.export import write_folder
from woodseg.results.reopen import open_result
from woodseg.state import Replaced
from woodseg.ui.server.desk import Sample

JOURNAL_FILE = ".journal.json"
SHELF = ".shelf"  # whole results from either side of a step that no record can replay
REMEMBERED_REQUESTS = 200


class Page(msgspec.Struct, frozen=True):
    at: tuple[str, int] = ("", 0)  # the result that it is true of
    done: tuple[str, ...] = ()
    undone: tuple[dict[str, Any], ...] = ()


def take_step(sample: Sample, request: str, step: Callable[[Any], Any] | str) -> None:
    """`step` is "undo", "redo", or a function from the result to the next one."""
    page, result = _page(sample), sample.result
    if request in page.done:
        return
    if isinstance(step, str) and step == "undo":
        new, undone = _undone(sample), (*page.undone, msgspec.to_builtins(result.edits[-1]))
    elif isinstance(step, str):
        new, undone = _redone(sample, page), page.undone[:-1]
    else:
        new = step(result)
        undone = page.undone if new is result else ()
    if new.lineage != result.lineage:
        shutil.rmtree(shelf := _shelf(sample, 0), ignore_errors=True)
        write_folder(result, shelf)
    # The old page stays in the file, and holds if the result then fails to be saved.
    turned = Page(_mark(new), (*page.done, request)[-REMEMBERED_REQUESTS:], undone)
    pages = [turned] if new is result else [page, turned]
    write_bytes(sample.folder / JOURNAL_FILE, msgspec.json.encode(pages))
    if new is not result:
        sample.save(new)


def can_undo(sample: Sample) -> bool:
    return sample.result.original is not None or _shelf(sample, -1).is_dir()


def can_redo(sample: Sample) -> bool:
    return bool(_page(sample).undone)


def _undone(sample: Sample) -> Any:
    if not can_undo(sample):
        raise WoodsegError("there is nothing to undo")
    if sample.result.original is None:
        return _from_shelf(sample, -1)
    return sample.earlier[-1] if sample.earlier else sample.result.undo()


def _redone(sample: Sample, page: Page) -> Any:
    if not page.undone:
        raise WoodsegError("there is nothing to redo")
    edit = read_edit(page.undone[-1])
    return _from_shelf(sample, 1) if isinstance(edit, Replaced) else sample.result.apply(edit)


def _shelf(sample: Sample, steps_on: int) -> Path:
    return sample.folder / SHELF / str(len(sample.result.edits) + steps_on)


def _from_shelf(sample: Sample, steps_on: int) -> Any:
    result, shelved = sample.result, open_result(_shelf(sample, steps_on))
    if any(ours != theirs for ours, theirs in zip(result.edits, shelved.edits, strict=False)):
        raise WoodsegError("that change was made in another program, so it cannot be undone here")
    return replace(shelved, revisions=result.revisions, origin=result.origin)


def _mark(result: Any) -> tuple[str, int]:
    return result.lineage, len(result.edits)


def _page(sample: Sample) -> Page:
    pages, mark = [Page()], _mark(sample.result)
    with suppress(FileNotFoundError, msgspec.DecodeError):
        pages = msgspec.json.decode((sample.folder / JOURNAL_FILE).read_bytes(), type=list[Page])
    # If another program has edited the result since, what was undone no longer fits.
    return next((page for page in pages if page.at == mark), Page(mark, pages[-1].done))

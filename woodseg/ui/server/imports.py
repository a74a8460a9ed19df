"""What is dropped beside images: saved results, other programs' rings, sheets and references."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from woodseg.archives import members
from woodseg.errors import WoodsegError, naming_file
from woodseg.files import replacing
from woodseg.formats.series_files import READERS, read_series
from woodseg.images import read_image
from woodseg.images.stacks import image_files
from woodseg.project.identity import pixel_digest
from woodseg.project.settings import Settings, edits_for
from woodseg.project.sheet import Row, Sheet, read_sheet
from woodseg.results.combined import BY_HEIGHT_FILE
from woodseg.results.folders import sample_folders
from woodseg.results.reopen import open_result
from woodseg.state import Describe
from woodseg.ui.server.site import Site, version_of
from woodseg.ui.service import Service

DRAWINGS, TABLES = (".json", ".pos"), (".csv", ".tsv", ".txt", ".xlsx")
Stack = tuple[str, int, float | None]  # its name, and a slice's number and height
Step = tuple[str, Callable[[], list[Path]]]


@dataclass
class Sorted:
    """The files of one drop, by what they are."""

    images: list[Path] = field(default_factory=list)
    results: dict[Path, Stack | None] = field(default_factory=dict)
    drawings: list[Path] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    references: list[Path] = field(default_factory=list)

    def add(self, path: Path, scratch: Path, service: Service) -> None:
        suffix = path.suffix.lower()
        if suffix == ".zip":
            scratch.mkdir(exist_ok=True)
            root = _unpacked(path, Path(tempfile.mkdtemp(dir=scratch)), service)
            folders = list(sample_folders(root))
            self.results |= dict(zip(folders, _slices(root, len(folders)), strict=True))
            self.references += sorted(filter(Path.is_file, root.glob("references/*")))
            if not (folders or (images := image_files(root))):
                raise WoodsegError(f"{path.name} holds no results and no images")
            self.images += [] if folders else images
        elif suffix in DRAWINGS:
            self.drawings.append(path)
        elif suffix in TABLES:
            try:
                self.sheets.append(read_sheet(path))
            except WoodsegError as error:
                if not _holds_series(path):
                    raise error from None
                self.references.append(path)
        else:
            (self.references if suffix in READERS else self.images).append(path)


def saved_results(found: Sorted, site: Site, service: Service) -> list[Step]:
    """Each is opened on its own, so a site of any size fits. Drawings take their images along."""
    steps = [
        (folder.name, partial(_take, site, service, folder, None, stack))
        for folder, stack in found.results.items()
    ]
    images, alone = list(found.images), len(found.drawings) == len(found.images) == 1
    for path in found.drawings:
        image = next((image for image in images if alone or image.stem == path.stem), None)
        found.images = [other for other in found.images if other != image]
        steps.append((path.name, partial(_take, site, service, path, image, None)))
    return list(steps)


def add_reference(site: Site, path: Path) -> str:
    table = read_series(path)
    if not (len(table) and table.dated):
        raise WoodsegError(f"{path.name}: a reference must hold dated series")
    with replacing(site.references / path.name) as copy:
        shutil.copyfile(path, copy)
    return f"{path.name} is now a reference for crossdating."


def apply_sheet(site: Site, task: str, rows: Sequence[Row]) -> list[str]:
    """To the samples that are there already. Returns the files that are not."""
    missing, entries = [], site.entries(task).values()
    for row in rows:
        fits = [entry for entry in entries if entry.facts and row.names(site.source(entry))]
        missing += [] if fits else [row.file]
        for entry in fits:
            told = Settings(task).told(row if len(fits) == 1 else replace(row, id=None))
            edits = edits_for(open_result(entry.folder), told)
            site.project.apply(entry.id, *edits, task=task)
    return missing


def _take(
    site: Site, service: Service, path: Path, image: Path | None, stack: Stack | None
) -> list[Path]:
    result: Any = open_result(
        path, image and read_image(image, 0, service.max_pixels), service.max_pixels
    )
    version = version_of({"lineage": result.lineage, "edits": result.provenance["edits"]})
    for entry in site.entries(result.task).values():
        if version_of(entry.facts) == version:
            return [entry.folder]
    # The rest of its origin is about another computer's files.
    with suppress(msgspec.ValidationError):
        stack = msgspec.convert(result.origin.get("stack"), Stack)
    file = Path(str(result.origin.get("path", image or ""))).name
    origin = {"path": file, "pixels": pixel_digest(result.image.pixels), "stack": stack}
    if (name := site.free_name(result.image.name, result.task)) != result.image.name:
        result = result.apply(Describe(id=name))
    replace(result, origin=origin).save_edits(folder := site.free_folder(name))
    return [folder]


def _unpacked(path: Path, root: Path, service: Service) -> Path:
    with naming_file(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if any(one.file_size > service.max_file_bytes for one in archive.infolist()):
                raise WoodsegError(f"it holds a file of over {service.max_file_bytes >> 20} MB")
        for name, content in members(path, service.max_site_bytes, folders=True):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
    return root


def _slices(root: Path, count: int) -> list[Stack | None]:
    """In format 1, only the table by height knew that results were the slices of a stack."""
    for path in root.rglob(BY_HEIGHT_FILE):
        with naming_file(path):
            table = pd.read_csv(path, dtype={"id": str})
            if len(table) == count and table["id"].nunique() == 1:
                rows = zip(table["id"], table["slice"], table["height_mm"], strict=True)
                return [(id, int(n), None if pd.isna(mm) else float(mm)) for id, n, mm in rows]
    return [None] * count


def _holds_series(path: Path) -> bool:
    with suppress(WoodsegError):
        return bool(len(read_series(path)))
    return False

"""Files for a visitor to take away. Each is made when it is asked for, so none is out of date."""

import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any

from woodseg.crossdating.report import write_report as write_crossdating
from woodseg.errors import WoodsegError
from woodseg.files import safe_name
from woodseg.formats.coorecorder import pos_text
from woodseg.formats.tables import csv_bytes
from woodseg.results.combined import FILES, write_combined
from woodseg.results.folders import PROJECT_FILE, locked
from woodseg.results.report import write_report
from woodseg.results.ring_exports import as_track
from woodseg.results.store import read_summary
from woodseg.ui.server.dating import crossdated
from woodseg.ui.server.site import Site, version_of

PACKED_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".zip"}
_exports = threading.Semaphore(2)  # each opens whole images


def write_site_zip(site: Site, path: Path) -> None:
    """Made again if a sample is edited meanwhile."""
    if not site.entries():
        raise WoodsegError("there is nothing to export yet")
    with _exports:
        for _ in range(5):
            before = _versions(site)
            site.project.export()
            _pack(site, path)
            if before.items() <= _versions(site).items():
                return
    raise WoodsegError("the samples keep changing: export when the editing has stopped")


def combined_file(site: Site, name: str) -> bytes:
    if name in FILES and site.entries():
        write_combined(site.root)
    if name not in FILES or not (site.root / name).exists():
        raise WoodsegError(f"there is nothing for {name} yet: series need rings and a scale")
    return (site.root / name).read_bytes()


def sample_file(result: Any, folder: Path, kind: str) -> tuple[str, bytes]:
    """Its name and its content."""
    stem = safe_name(result.image.name)
    match result.task, kind:
        case task, "table":
            return f"{stem}_{task}.csv", csv_bytes(result.table)
        case "cells", "by_ring":
            return f"{stem}_by_ring.csv", csv_bytes(result.ring_table)
        case "cells", "summary":
            return f"{stem}_summary.csv", csv_bytes(result.summary)
        case "rings", "pos" if len(result):
            track = as_track(result, next(iter(result.bearings_deg), 0))
            return f"{stem}.pos", pos_text(track, read_summary(folder)["image"]).encode()
        case _, "report":
            with _exports, tempfile.TemporaryDirectory() as scratch:
                write_report(path := Path(scratch, "report.pdf"), result)
                return f"{stem}.pdf", path.read_bytes()
    raise WoodsegError(f"this sample has no {kind}")


def _versions(site: Site) -> dict[str, str]:
    return {key: version_of(entry.facts) for key, entry in site.entries().items()}


def _pack(site: Site, path: Path) -> None:
    """Only what woodseg knows of, since a project's folder may hold anything."""
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:

        def add(folder: Path, pattern: str, root: Path) -> None:
            for file in filter(Path.is_file, sorted(folder.glob(pattern))):
                packed = file.suffix in PACKED_SUFFIXES
                way = zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED
                archive.write(file, file.relative_to(root), way)

        for name in (*FILES, PROJECT_FILE, "contact_sheet.jpg", "references/[!.]*"):
            add(site.root, name, site.root)
        for entry in site.entries().values():
            with locked(entry.folder):
                add(entry.folder, "[!.]*", site.root)
        if not isinstance(checked := crossdated(site, site.entries("rings"))[0], str):
            with tempfile.TemporaryDirectory() as scratch:
                write_crossdating(checked, Path(scratch, "crossdating"))
                add(Path(scratch), "*/*", Path(scratch))

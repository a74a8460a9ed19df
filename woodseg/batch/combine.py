"""One set of tables and a contact sheet for a whole batch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import PIL.ImageDraw

from woodseg.batch.plan import Outcome
from woodseg.files import write_image
from woodseg.formats.tables import write_csv
from woodseg.images.stacks import CONTACT_SHEET
from woodseg.results.export import table_series, write_series
from woodseg.results.reopen import open_result
from woodseg.results.store import changed_files

THUMBNAIL_PX, CAPTION_PX, MOST_THUMBNAILS = 320, 34, 400


def combine(outcomes: Sequence[Outcome], task: str, out: Path) -> pd.DataFrame:
    """Write the combined files, and return the list of what became of each input."""
    log = pd.DataFrame(
        {
            "id": outcome.job.name,
            "file": outcome.job.source.path.name,
            "status": outcome.status,
            "result": outcome.message,
            "folder": outcome.folder and outcome.folder.relative_to(out.absolute()).as_posix(),
        }
        for outcome in outcomes
    )
    write_csv(out / "batch.csv", log)
    tables = [(outcome.job, _table(outcome, task)) for outcome in outcomes if outcome.folder]
    tables = [(job, table) for job, table in tables if len(table)]
    if tables:
        whole = pd.concat(table.assign(id=job.name)[["id", *table]] for job, table in tables)
        write_csv(out / f"all_{task}.csv", whole)
    if task == "rings":
        series = [
            s for job, table in tables if "width_mm" in table for s in table_series(job.name, table)
        ]
        if series:
            write_series(out, "all_rings", series)
        if slices := [
            (job.stack, job.source.height_mm, job.folder.name, t) for job, t in tables if job.stack
        ]:
            rows = [
                {"id": name, "slice": int(n), "height_mm": h, **stem_profile(t)}
                for name, h, n, t in slices
            ]
            write_csv(out / "by_height.csv", pd.DataFrame(rows))
    _write_contact_sheet([outcome for outcome in outcomes if outcome.folder], out / CONTACT_SHEET)
    return log


def _table(outcome: Outcome, task: str) -> pd.DataFrame:
    assert outcome.folder
    name = "rings.csv" if task == "rings" else "summary.csv"
    if outcome.status == "kept" and changed_files(outcome.folder):
        # Corrected in another program, so the saved table is out of date.
        return getattr(open_result(outcome.folder), "table" if task == "rings" else "summary")
    return pd.read_csv(outcome.folder / name)


def stem_profile(table: pd.DataFrame) -> dict[str, float]:
    """One slice's row in the table by height, from its ring table."""
    widths = {name: table[name] for name in table if name in ("width_mm", "width_px")}
    return {
        "rings": len(table),
        "doubtful": int(table["doubtful"].sum()),
        **{f"mean_{name}": column.mean() for name, column in widths.items()},
        **{name.replace("width", "radius"): column.sum() for name, column in widths.items()},
    }


def _write_contact_sheet(outcomes: Sequence[Outcome], path: Path) -> None:
    """Of a very large batch, an even sample."""
    shown = outcomes[:: len(outcomes) // MOST_THUMBNAILS + 1]
    if not shown:
        return
    columns, tall = int(np.ceil(np.sqrt(len(shown)))), THUMBNAIL_PX + CAPTION_PX
    sheet = PIL.Image.new(
        "RGB", (columns * THUMBNAIL_PX, -(-len(shown) // columns) * tall), "white"
    )
    for index, outcome in enumerate(shown):
        left, top = index % columns * THUMBNAIL_PX, index // columns * tall
        with PIL.Image.open(f"{outcome.folder}/overlay.jpg") as picture:
            picture.thumbnail((THUMBNAIL_PX - 6, THUMBNAIL_PX - 6))
            sheet.paste(picture, (left + 3, top + CAPTION_PX))
        caption = f"{outcome.job.name[:45]}\n{outcome.message.split('. ')[0][:50]}"
        PIL.ImageDraw.Draw(sheet).text((left + 4, top + 2), caption, "black", font_size=12)
    write_image(path, np.asarray(sheet))

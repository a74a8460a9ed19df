"""Reading and writing datasets, with pyarrow alone."""

import hashlib
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq

from woodseg.datasets.tracks import TRACKS
from woodseg.errors import HubUnavailable, WoodsegError, naming_file
from woodseg.files import replacing, sha256
from woodseg.images.masks import encode, read_mask
from woodseg.models.hub_client import HUB_NAME, asking_hub, resolve, split_name

SPLITS = ("train", "validation", "test")
PICTURE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
POINT = pa.list_(pa.float32())
COLUMNS = {
    "id": pa.string(),
    "image": PICTURE,
    "mask": PICTURE,
    "group": pa.string(),
    "tags": pa.list_(pa.string()),
    "mm_per_px": pa.float64(),
}
RING_COLUMNS = {"pith_xy": POINT, "boundaries": pa.list_(pa.list_(POINT))}


@dataclass(frozen=True, eq=False)
class Row:
    id: str
    image: np.ndarray  # upright 8-bit RGB
    mask: np.ndarray
    group: str  # the tree or the slide
    tags: list[str] = field(default_factory=list)
    mm_per_px: float | None = None
    pith_xy: np.ndarray | None = None
    boundaries: list[np.ndarray] | None = None  # closed, innermost first


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path

    def shards(self, track: str, split: str) -> list[Path]:
        return sorted((self.folder / track).glob(f"{split}-*.parquet"))

    @property
    def tracks(self) -> list[str]:
        return [track for track in TRACKS if self.shards(track, "test")]

    def revision(self, track: str) -> str:
        """From the test split's content, so that it is the same in a folder and on the Hub."""
        return hashlib.sha256(
            "".join(map(sha256, self.shards(track, "test"))).encode()
        ).hexdigest()[:12]

    def rows(self, track: str, split: str) -> list[Row]:
        if not (shards := self.shards(track, split)):
            raise WoodsegError(f"{self.name} has no {split} split for {track}")
        with naming_file(shards[0]):
            return [
                _row(record, track)
                for shard in shards
                for record in pq.read_table(shard).to_pylist()
            ]


def open_dataset(name: str | Path) -> Dataset:
    """A folder, or `owner/repo[@revision]` on the Hub."""
    if Path(name).is_dir():
        return Dataset(Path(name).resolve().name, Path(name).resolve())
    if not HUB_NAME.fullmatch(str(name)):
        raise WoodsegError(f"{name} is not a dataset: give a folder or owner/repo")
    from huggingface_hub import errors, snapshot_download

    repo, revision = split_name(str(name))
    wanted: dict[str, Any] = {
        "repo_type": "dataset",
        "revision": resolve(repo, "dataset", revision),
        "allow_patterns": ["*.parquet", "README.md"],
    }
    try:
        with asking_hub(repo) as api:
            return Dataset(repo, Path(api.snapshot_download(repo, **wanted)))
    except HubUnavailable:
        with suppress(errors.LocalEntryNotFoundError):
            return Dataset(repo, Path(snapshot_download(repo, local_files_only=True, **wanted)))
        raise


def _row(record: dict, track: str) -> Row:
    image = np.array(PIL.Image.open(io.BytesIO(record["image"]["bytes"])).convert("RGB"))
    pith, lines = record.get("pith_xy"), record.get("boundaries")
    return Row(
        id=record["id"],
        image=image,
        mask=read_mask(record["mask"]["bytes"], image.shape, len(TRACKS[track].classes)),
        group=record.get("group") or record["id"],
        tags=record.get("tags") or [],
        mm_per_px=record.get("mm_per_px"),
        pith_xy=np.array(pith) if pith else None,
        boundaries=[np.array(line) for line in lines] if lines else None,
    )


def write_split(
    folder: Path, track: str, split: str, rows: Iterable[Row], jpeg_quality: int | None = None
) -> None:
    """Images are lossless unless a quality is given. Masks always are."""
    features = {name: {"_type": "Image"} for name in ("image", "mask")}
    columns = COLUMNS | (RING_COLUMNS if TRACKS[track].task == "rings" else {})
    schema = pa.schema(columns, {"huggingface": json.dumps({"info": {"features": features}})})
    with (
        replacing(folder / track / f"{split}-00000-of-00001.parquet") as draft,
        # Each row is a group of its own, for which statistics would repeat much of the row.
        pq.ParquetWriter(draft, schema, compression="zstd", write_statistics=False) as writer,
    ):
        for row in rows:
            record = vars(row) | {
                "image": {"bytes": encode(row.image, jpeg_quality)},
                "mask": {"bytes": encode(row.mask)},
                "pith_xy": None if row.pith_xy is None else row.pith_xy.tolist(),
                "boundaries": row.boundaries and [line.tolist() for line in row.boundaries],
            }
            writer.write_table(pa.Table.from_pylist([record], schema))


def write_card(folder: Path, text: str, licence: str | None = None) -> None:
    """The front matter tells `datasets` where each split is."""
    lines = [
        "---",
        *([f"license: {licence}"] if licence else []),
        "task_categories:",
        "- image-segmentation",
        "configs:",
    ]
    dataset = Dataset(folder.name, folder)
    for track in TRACKS:
        if splits := [split for split in SPLITS if dataset.shards(track, split)]:
            lines += [f"- config_name: {track}", "  data_files:"]
            lines += [f"  - split: {split}\n    path: {track}/{split}-*" for split in splits]
    (folder / "README.md").write_text("\n".join([*lines, "---", "", text]), encoding="utf-8")

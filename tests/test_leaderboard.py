import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from safetensors.torch import load, save
from samples import ROOT, wait_until

from leaderboard import claims, compare, entries, submit, tables
from leaderboard.__main__ import main
from leaderboard.benchmark import FIRST_SEEDS, FOLDER, datasets
from leaderboard.isolation import Limits
from leaderboard.shipping import shipping
from leaderboard.store import SHIPPED, FolderStore
from leaderboard.tab import submitter
from leaderboard.worker import Worker
from woodseg import WoodsegError, find_rings
from woodseg.datasets.parquet import open_dataset, write_split
from woodseg.datasets.simulated import ct_row
from woodseg.datasets.tracks import TRACKS
from woodseg.images.masks import encode
from woodseg.inference.torch_backend import backend_for
from woodseg.maps import remap
from woodseg.metrics.pixels import pixel_scores
from woodseg.models.hub import DEFAULT_MODELS, bundled_folder
from woodseg.models.model import Model, load_model
from woodseg.training.data import FIRST_VALIDATION_SEED
from woodseg.training.plateau import Plateau


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The first three test images of the benchmark."""
    folder = tmp_path_factory.mktemp("small")
    for track in TRACKS:
        write_split(folder, track, "test", datasets()["benchmark"].rows(track, "test")[:3])
    for split in ("train", "validation"):
        write_split(folder, "rings-ct", split, datasets()["benchmark"].rows("rings-ct", split)[:3])
    return open_dataset(folder)


@pytest.fixture
def worker(small, tmp_path):
    return Worker(FolderStore(tmp_path / "store"), {small.name: small})


def masks_zip(path, rows, change=lambda mask: mask):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for row in rows:
            archive.writestr(f"masks/{row.id}.png", encode(change(row.mask)))
    return path


def outcome(worker):
    worker.drain()
    [status] = entries.statuses(worker.store, None)
    return status["reason"] or status["status"]


def test_the_benchmark_is_small_and_never_trained_on():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.parquet")) < 20e6
    assert 2 * max(FIRST_SEEDS) < FIRST_VALIDATION_SEED


def current(worker, track):
    [dataset] = worker.datasets.values()
    return next(iter(tables.revisions(entries.results(worker.store), dataset, track).values()))


@pytest.mark.parametrize("track", TRACKS)
def test_the_shipped_rows_belong_to_the_shipped_benchmark(track, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("WOODSEG_RESULTS", str(tmp_path))
    assert main(["show", track, "--csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert {"architecture", "miou", "mpa", "pa", "recall", "bf_score", "speed"} <= set(table)
    assert {"classical threshold", f"{DEFAULT_MODELS[TRACKS[track].task]} (bundled)"} <= set(
        table["model"]
    )
    assert datasets()["benchmark"].revision(track) in (FOLDER / "README.md").read_text()


def test_a_result_of_an_earlier_revision_is_shown_under_its_own(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("WOODSEG_RESULTS", str(tmp_path))
    (tmp_path / "results").mkdir()
    shutil.copy(ROOT / "tests/stored/leaderboard-result-v1.json", tmp_path / "results/old.json")
    assert main(["show", "rings"]) == 0
    shown = capsys.readouterr().out
    assert "U-Net++ (slim)" not in shown and "e5ee630600d9.1" in shown
    assert main(["show", "rings", "--revision", "e5ee630600d9.1"]) == 0
    assert "U-Net++ (slim)" in capsys.readouterr().out


def test_shipping_replaces_a_row_of_its_name_and_keeps_earlier_revisions(small, tmp_path):
    shipped = shutil.copytree(SHIPPED, tmp_path / "shipped")
    before = {result["id"] for result in entries.results(FolderStore(shipped))}
    for shift in (1, 2):
        rows = small.rows("rings", "test")
        path = masks_zip(tmp_path / "a.zip", rows, partial(np.roll, shift=shift))
        with shipping(small, shipped) as store:
            request = submit.submit_masks(store, path, "rings", small)
            store.add(entries.result_files(request, {}, b"masks"))
    assert {r["id"] for r in entries.results(FolderStore(shipped))} == before | {request.id}
    assert [path.stem for path in shipped.glob("*/*.zip")] == [request.id]


@pytest.mark.parametrize("track", TRACKS)
def test_the_true_masks_score_perfectly_but_are_ranked_apart(worker, small, tmp_path, track):
    submit.submit_masks(
        worker.store, masks_zip(tmp_path / "a.zip", small.rows(track, "test")), track, small
    )
    assert outcome(worker) == "scored"
    assert tables.ranking(current(worker, track)).empty
    best = tables.ranking(current(worker, track), self_reported=True).iloc[0]
    assert best[["miou", "bf_score", "bf_2px"]].tolist() == [1, 1, 1]
    assert best[tables.HEADLINE[track]] > 0.97
    assert track != "cells" or best["dh_error"] == best["kh_error"] == 0


def test_a_models_row_has_what_find_rings_gives_in_float32(worker, small, monkeypatch):
    submit.submit_folder(worker.store, "dafnet-rings", "rings", small)
    assert outcome(worker) == "scored"
    monkeypatch.setenv("WOODSEG_FLOAT32", "1")
    model = load_model("dafnet-rings")
    model = Model(model.name, model.config, model.network)  # so that it gets a new back end
    assert backend_for(model).dtype == torch.float32
    errors = [
        abs(len(find_rings(row.image, model=model)) - len(row.boundaries))
        for row in small.rows("rings", "test")
    ]
    row = tables.ranking(current(worker, "rings")).iloc[0]
    assert row["user_count_error"] == pytest.approx(np.mean(errors), abs=1e-3)
    assert row["size_mb"] == pytest.approx(len(bundled("model.safetensors")) / 1e6, abs=1e-3)


def test_ct_slices_repeat_and_their_latewood_is_bright_and_ends_at_each_boundary():
    row = ct_row(3)
    assert row.image.shape == (170, 200, 3) and (row.image == ct_row(3).image).all()
    grey = row.image[..., 0].astype(np.float32)
    lines = np.array(row.boundaries[:-1], np.float32)
    outward = (lines - row.pith_xy) / np.linalg.norm(lines - row.pith_xy, axis=2, keepdims=True)
    inside, outside = ((lines + side * outward).astype(np.float32) for side in (-1, 1))
    band = row.mask.astype(np.float32)
    assert remap(band, inside, 0).mean() > 0.75 > 0.15 > remap(band, outside, 0).mean()
    assert remap(grey, inside, 0).mean() > remap(grey, outside, 0).mean() + 10


def test_the_rate_falls_at_each_stall_and_the_third_ends_the_run():
    mious = [0.5, 0.6, 0.6, 0.59, 0.7, 0.7, 0.701, 0.7, 0.7]
    history = [{"miou": miou} for miou in mious]
    factors = [Plateau(patience=2).rate_factor(history[:end]) for end in range(10)]
    assert factors == [1, 1, 1, 1, 0.25, 0.25, 0.25, 0.0625, 0.0625, 0]


def test_a_comparison_stops_when_flat_keeps_its_curve_and_resumes(
    small, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("WOODSEG_RESULTS", str(tmp_path / "store"))
    monkeypatch.setattr(compare, "PLATEAU", Plateau(patience=1, least_gain=1, cuts=0))
    words = ["compare", "rings-ct", "--dataset", str(small.folder), "--only", "PSPNet"]
    words += ["--validate-every", "2", "--runs", str(tmp_path / "runs")]
    assert main(words) == 0
    assert "not run" in capsys.readouterr().out
    assert main(words) == 0
    assert "running" not in capsys.readouterr().out
    [row] = [r for r in entries.results(FolderStore(tmp_path / "store")) if r["comparison"]]
    assert row["comparison"]["flat"] and [step for step, _ in row["comparison"]["curve"]] == [2, 4]
    assert "user_dated" not in row["scores"]  # its boundaries would be the bundled model's
    assert load_model(next(tmp_path.glob("runs/*/*"))).config.trained == ("latewood",)


def test_a_claim_holds_only_beyond_the_noise_and_only_once_flat():
    def seeds(*hits, flat=True):
        confusions = [np.array([[hit, 1000 - hit], [1000 - hit, hit]]) for hit in hits]
        return [
            {"scores": pixel_scores(c), "confusions": [c] * 5, "comparison": {"flat": flat}}
            for c in confusions
        ]

    rows = {
        "U-Net": seeds(900, 902, 904),
        "U-Net + focal": seeds(901, 903, 905),
        "U-Net + focal + dense": seeds(920, 922, 924),
        "U-Net + focal + dense + DCAM": seeds(880, 882, 884),
        "DAF-Net++": seeds(950, flat=False),
    }
    assert claims.verdicts(rows, "rings-ct")["verdict"].tolist()[:6] == [
        *("within the noise", "holds", "reversed"),
        *("undecided: still learning", "undecided: still learning", "not run"),
    ]


@pytest.mark.parametrize(
    ("keep", "change", "reason"),
    [
        (2, lambda mask: mask, "the zip has no rings-700002.png"),
        (3, lambda mask: mask[:-1], "the mask is 384 x 383, but its image is 384 x 384"),
        (3, lambda mask: mask * 255, "must hold only the class numbers 0 to 1"),
    ],
)
def test_bad_masks_get_a_plain_reason(worker, small, tmp_path, keep, change, reason):
    path = masks_zip(tmp_path / "a.zip", small.rows("rings", "test")[:keep], change)
    submit.submit_masks(worker.store, path, "rings", small)
    assert reason in outcome(worker)


def test_a_zip_that_expands_past_the_limit_is_refused(worker, small, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.png", bytes(submit.MOST_MASK_BYTES + 1))
    with pytest.raises(WoodsegError, match="expands past the limit"):
        submit.submit_masks(worker.store, tmp_path / "a.zip", "rings", small)


def bundled(file):
    return (bundled_folder("dafnet-rings") / file).read_bytes()


def test_missing_private_and_pickled_repos_are_refused(hub, worker, small):
    hub.put(
        "model",
        "lab/secret",
        {file: bundled(file) for file in ("config.json", "model.safetensors")},
    )
    hub.private.add("lab/secret")
    hub.put("model", "lab/pickle", {"config.json": b"{}", "pytorch_model.bin": b"\x80"})
    for name, reason in (
        ("lab/none", "not on the Hub"),
        ("lab/secret", "private"),
        ("lab/pickle", "pickles"),
        ("/etc", "not a Hub name"),
    ):
        with pytest.raises(WoodsegError, match=reason):
            submit.submit_hub_model(worker.store, name, "rings", small)
    assert not worker.store.names()


@pytest.mark.parametrize("fault", ["over the limit", "NaN"])
def test_a_huge_or_broken_network_gets_a_plain_reason(hub, worker, small, fault):
    config, weights = json.loads(bundled("config.json")), load(bundled("model.safetensors"))
    if fault == "NaN":
        weights["head.bias"] *= torch.nan
    else:
        config["settings"]["widths"] = [2048] * 5
    hub.put(
        "model",
        "lab/bad",
        {"config.json": json.dumps(config).encode(), "model.safetensors": save(weights)},
    )
    submit.submit_hub_model(worker.store, "lab/bad", "rings", small)
    assert fault in outcome(worker)


@pytest.mark.parametrize(
    ("limit", "reason"), [({"most_seconds": 0.1}, "longer than"), ({"most_bytes": 2**24}, "16 MB")]
)
def test_scoring_is_limited(worker, small, limit, reason):
    submit.submit_threshold(worker.store, "rings", small)
    worker.limits = Limits(**limit)
    assert reason in outcome(worker)


def test_a_scorer_killed_mid_run_loses_nothing(worker, small):
    def scorers():
        return [
            child
            for child in psutil.Process().children()
            if child.status() != "zombie" and "leaderboard.score" in child.cmdline()
        ]

    request = submit.submit_threshold(worker.store, "cells", small)
    with ThreadPoolExecutor() as pool:
        draining = pool.submit(worker.drain)
        [scorer] = wait_until(scorers)
        assert entries.statuses(worker.store, worker.running)[0]["status"] == "running"
        assert "HF_TOKEN" not in scorer.environ()
        scorer.kill()
        draining.result()
    assert [result["id"] for result in entries.results(worker.store)] == [request.id]


def test_a_space_needs_a_sign_in_and_has_a_daily_cap(worker, small, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "lab/woodseg")
    with pytest.raises(WoodsegError, match="sign in"):
        submitter(None)
    details = submitter("ada") | {"daily_cap": 1}
    submit.submit_threshold(worker.store, "rings", small, **details)
    with pytest.raises(WoodsegError, match="try again tomorrow"):
        submit.submit_threshold(worker.store, "cells", small, **details)
    submit.submit_threshold(worker.store, "cells", small, **details | {"user": "bo"})

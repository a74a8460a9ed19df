"""The leaderboard's queue, on a Hub that misbehaves."""

import json
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import gradio as gr
import numpy as np
import pytest
from hub_stand_in import FAULTS
from samples import wait_until
from test_hub import hurried, tiny_model  # noqa: F401
from test_leaderboard import masks_zip

from leaderboard import entries, score, store, submit
from leaderboard import worker as working
from leaderboard.benchmark import datasets
from leaderboard.snapshot import Snapshot
from leaderboard.store import FolderStore, HubStore
from leaderboard.tab import LeaderboardTab
from leaderboard.worker import Worker
from woodseg.datasets.parquet import open_dataset, write_split
from woodseg.errors import HubError, HubUnavailable

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    row = datasets()["benchmark"].rows("rings", "test")[0]
    part = np.s_[160:224, 160:224]
    row = replace(row, image=row.image[part], mask=row.mask[part], boundaries=None)
    write_split(folder := tmp_path_factory.mktemp("tiny"), "rings", "test", [row])
    return open_dataset(folder)


@pytest.fixture
def scorings(monkeypatch):
    """The real scorer, run in this process to save the time of starting one. Counts its runs."""
    runs = []

    def score_here(kind, source, track, dataset, _):
        runs.append(kind)
        return score.score(kind, source, track, dataset)

    monkeypatch.setattr(working, "score_apart", score_here)
    monkeypatch.setattr(score, "RESAMPLES", 2)
    return runs


@pytest.fixture
def worker(hub, tiny, scorings, monkeypatch):
    monkeypatch.setattr(store, "FIRST_PAUSE_S", 0.002)
    hub.put("dataset", repo := f"lab/results-{uuid.uuid4().hex}", {})
    return Worker(HubStore(repo), {tiny.name: tiny}, first_pause_s=0)


@pytest.fixture
def enter(hub, worker, tiny):
    def enter(repo):
        if ("model", repo) not in hub.repos:
            hub.put("model", repo, tiny_model())
        return submit.submit_hub_model(worker.store, repo, "rings", tiny)

    return enter


def drained(worker):
    worker.drain()
    delays = {ticket: delay.reason for ticket, delay in worker.delays.items()}
    rows = entries.statuses(worker.store, None, delays)
    return {row["model"].split("@")[0]: f"{row['status']} {row['reason']}".strip() for row in rows}


def test_a_withheld_entry_and_unreadable_requests_hold_up_no_other(hub, worker, enter):
    enter("lab/withheld"), enter("lab/sound")
    odd = {"newer": b'{"format_version": 99}', "torn": b"{", "bare": b'{"format_version": 2}'}
    hub.put("dataset", worker.store.repo, {f"requests/{n}.json": odd[n] for n in odd})
    hub.faults["/lab/withheld/resolve/"] = "forbidden"
    found = drained(worker)
    assert found["lab/sound"] == "scored"
    assert found["lab/withheld"].startswith("queued") and "no permission" in found["lab/withheld"]
    assert "upgrade woodseg" in found["newer"]
    assert all(found[name].startswith("unreadable") for name in odd)


@pytest.mark.parametrize(
    ("where", "fault"),
    [("/resolve/.*safetensors", "egress"), ("/commit/", "forbidden"), ("/api/models/", "private")],
)
def test_passing_trouble_fails_no_entry_and_scores_none_twice(
    hub, worker, enter, scorings, where, fault
):
    enter(repo := f"lab/{fault}-for-now")
    hub.faults[where] = fault
    assert drained(worker)[repo].startswith("queued")
    hub.faults.clear()
    assert drained(worker) == {repo: "scored"} and len(scorings) == 1


def test_an_entry_that_stays_private_fails_and_can_be_submitted_again(hub, worker, enter):
    enter("lab/hidden")
    hub.private.add("lab/hidden")  # the worker's own token would still see it
    worker.patience_s = 0
    assert drained(worker)["lab/hidden"].startswith("failed lab/hidden is not on the Hub")
    hub.private.clear()
    assert enter("lab/hidden").attempt == enter("lab/hidden").attempt == 2
    assert drained(worker) == {"lab/hidden": "scored"}


def test_a_request_of_format_1_is_listed_and_not_scored_by_newer_metrics(worker, enter):
    request = replace(enter("lab/old"), metric_version=1, name="old")
    stored = request.public | {"format_version": 1, "task": request.track}
    for newer in ("track", "comparison", "attempt"):
        del stored[newer]
    worker.store.add({f"requests/{request.id}.json": json.dumps(stored).encode()})
    assert "submit it again" in drained(worker)["old"]


def test_a_silent_commit_ends_and_frees_the_store(hub, worker, tiny, monkeypatch):
    monkeypatch.setattr(store, "PATIENCE_S", 0.5)
    hub.faults["/commit/"], hub.silence_s = ["silent"], 600
    with pytest.raises(HubUnavailable):
        submit.submit_threshold(worker.store, "rings", tiny, user="ada", daily_cap=5)
    submit.submit_threshold(worker.store, "rings", tiny, user="ada", daily_cap=5)
    assert drained(worker) == {"classical threshold": "scored"}


def test_the_store_waits_out_a_short_rate_limit(hub, worker):
    hub.faults[""], hub.limit_reset_s, started = ["limited"], 1, time.monotonic()
    assert worker.store.names() == set()
    assert time.monotonic() - started >= 1 and len(hub.requests) == 2


@pytest.mark.parametrize("where", ["folder", "hub"])
def test_twenty_at_once_lose_and_duplicate_nothing(hub, worker, tiny, tmp_path, where, monkeypatch):
    monkeypatch.setattr(store, "TRIES", 30)
    hub.faults["/commit/"] = ["conflict", "limited", "broken", "lost", None, "conflict", "lost"]
    stores = [
        FolderStore(tmp_path / "store") if where == "folder" else HubStore(worker.store.repo)
        for _ in range(2)
    ]
    rows = tiny.rows("rings", "test")
    zips = [masks_zip(tmp_path / f"{n}.zip", rows, partial(np.roll, shift=n)) for n in range(20)]

    def enter(number):
        request = submit.submit_masks(stores[number % 2], zips[number // 2], "rings", tiny)
        stores[number % 2].add(entries.result_files(request, {"by": number}, b""))

    with ThreadPoolExecutor(40) as pool:
        list(pool.map(enter, range(40)))
    assert sorted(int(result["name"]) for result in entries.results(stores[0])) == [*range(20)]
    assert not entries.waiting(stores[1])
    assert where == "folder" or len(hub.repos["dataset", worker.store.repo]) == 1 + 2 * 20


def test_fifty_submissions_end_rightly_while_a_fifth_of_replies_fail(
    hub, worker, tiny, scorings, tmp_path
):
    rows, entrants, faulty = tiny.rows("rings", "test"), [], set()
    for number in range(50):
        name, spoilt = f"lab/{tmp_path.name[-8:]}-{number}", number % 5 == 0
        faulty |= {name} if spoilt else set()
        if number % 2:
            change = partial(np.roll, shift=number)
            path = masks_zip(tmp_path / f"{number}.zip", rows, change)
            if spoilt:
                masks_zip(path, rows, lambda mask, n=number: mask[n:])
            entrants.append(partial(submit.submit_masks, worker.store, path, "rings", tiny, name))
        else:
            hub.put("model", name, tiny_model() | ({"config.json": b"{}"} if spoilt else {}))
            hub.on_xet |= {name} if number % 4 else set()
            entrants.append(partial(submit.submit_hub_model, worker.store, name, "rings", tiny))

    def accepted(enter):
        with suppress(HubError):  # the visitor is told, and presses the button again
            return enter()

    def is_finished():
        with suppress(HubError):
            worker.drain()
        files = hub.files("dataset", worker.store.repo)
        return sum(name.startswith(("results/", "failures/")) for name in files) >= 50

    hub.failing_share, hub.silence_s = 0.2, 0.05  # other tests wait for the timeout
    for enter in entrants:
        wait_until(partial(accepted, enter))
    wait_until(is_finished, 600)
    hub.failing_share = 0
    assert set(hub.faults_made) == set(FAULTS)
    found = drained(worker)
    assert Counter(status.split()[0] for status in found.values()) == {"scored": 40, "failed": 10}
    assert all("is missing" in found[name] or "the mask is" in found[name] for name in faulty)
    assert len(scorings) == 50
    assert len(hub.repos["dataset", worker.store.repo]) == 1 + 2 * 50


def test_twenty_open_pages_cost_the_hub_no_more_than_one(hub, worker, enter, tiny):
    scored = enter("lab/shown").id
    worker.drain()
    enter("lab/queued")

    def cost(pages):
        snapshot = Snapshot(Worker(HubStore(worker.store.repo), worker.datasets))
        with gr.Blocks():
            tab = LeaderboardTab(snapshot)
        [board] = tab.boards

        def visit(_):
            assert all(tab.watch()[0]["status"].tolist() == ["queued", "scored"] for _ in range(9))
            assert len(tab.rank(board, "current")[tab.everything]) == 1
            tab.error_maps(board, scored, scored, 1)

        hub.requests.clear()
        snapshot.refresh()
        with ThreadPoolExecutor(pages) as pool:
            list(pool.map(visit, range(pages)))
        return len(hub.requests)

    assert cost(1) >= cost(20) > 0

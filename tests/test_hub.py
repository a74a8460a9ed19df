"""Models and datasets from a Hub that misbehaves."""

import shutil
import time
import uuid

import pytest
from huggingface_hub import constants
from samples import ROOT, python

import woodseg
from leaderboard.__main__ import main as leaderboard
from woodseg.datasets.parquet import open_dataset
from woodseg.errors import HubRefused, HubUnavailable, WoodsegError
from woodseg.models import hub as models
from woodseg.models import hub_client
from woodseg.models.hub import locate_model, push_model, visitors_model

TINY = ROOT / "tests" / "stored" / "model-v1"


def tiny_model():
    """Files that no cache has seen: a safetensors header may end in spaces."""
    weights = (TINY / "model.safetensors").read_bytes()
    size = int.from_bytes(weights[:8], "little")
    mark = f'{{"__metadata__":{{"id":"{uuid.uuid4().hex}"}},'.encode().ljust(64)
    header = mark + weights[9 : 8 + size] + b" "
    return {
        "config.json": (TINY / "config.json").read_bytes(),
        "model.safetensors": len(header).to_bytes(8, "little") + header + weights[8 + size :],
    }


@pytest.fixture
def hurried(monkeypatch):
    """Short waits, ours and the Hub client's."""
    sleep = time.sleep
    for module in ("utils._http", "file_download"):
        quick = type("Clock", (), {"sleep": lambda seconds: sleep(seconds / 200)})
        monkeypatch.setattr(f"huggingface_hub.{module}.time", quick)
    for name in ("DEFAULT_REQUEST_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_ETAG_TIMEOUT"):
        monkeypatch.setattr(constants, name, 1)
    monkeypatch.setattr(hub_client, "LONGEST_SILENCE_S", 1)
    monkeypatch.setattr(hub_client, "_limited_until", {})
    monkeypatch.setattr(models, "FRESH_S", 1e-6)


@pytest.fixture
def repo(hub, hurried):
    hub.put("model", name := f"lab/{uuid.uuid4().hex}", tiny_model())
    return name


@pytest.mark.parametrize("closed", ["private", "gated"])
def test_a_visitor_cannot_use_the_owners_model_even_if_it_is_cached(hub, repo, closed):
    getattr(hub, closed).add(repo)
    commit = hub.commit("model", repo)[0]
    assert woodseg.load_model(repo).name.startswith(repo)
    hub.requests.clear()
    for name in (repo, f"{repo}@{commit}"):
        with pytest.raises(HubRefused, match=closed):
            visitors_model(name)
    hub.faults[""] = "away"
    with pytest.raises(HubUnavailable):
        visitors_model(f"{repo}@{commit}")
    assert not any("Authorization" in headers for _, headers in hub.requests)


def test_a_visitors_model_may_be_a_pull_request_and_never_sees_the_owners_token(hub, repo):
    hub.branches[repo, "refs/pr/1"] = commit = hub.commit("model", repo)[0]
    hub.put("model", repo, tiny_model())
    assert commit[:8] in woodseg.load_model(visitors_model(f"{repo}@refs/pr/1")).name
    assert not any("Authorization" in headers for _, headers in hub.requests)


def test_a_visitors_name_opens_no_folder(hub, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert visitors_model("dafnet-rings") == "dafnet-rings"
    for name in ("weights/dafnet-rings", str(TINY), "../weights"):
        with pytest.raises(WoodsegError, match=r"not on the Hub|not a Hub name"):
            visitors_model(name)


def test_a_new_push_is_seen_but_a_batch_does_not_ask_for_each_image(hub, repo, monkeypatch):
    first = woodseg.load_model(repo).name
    hub.put("model", repo, tiny_model())
    monkeypatch.setattr(models, "FRESH_S", 1e9)
    assert (second := woodseg.load_model(repo).name) != first
    hub.requests.clear()
    assert woodseg.load_model(repo).name == second and not hub.requests


@pytest.mark.parametrize("trouble", ["offline", "hung up", "away", "limited", "egress"])
def test_what_is_cached_opens_without_the_hub(hub, repo, monkeypatch, trouble):
    commits = hub.commit("model", repo)[0], hub.put("dataset", repo, {"rings/test-0.parquet": b"x"})
    found = locate_model(repo)[0], open_dataset(repo).folder
    hub.faults[""], hub.limit_reset_s = trouble, 100
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", trouble == "offline")
    for model, dataset in ((repo, repo), [f"{repo}@{commit}" for commit in commits]):
        assert (locate_model(model)[0], open_dataset(dataset).folder) == found
    with pytest.raises(HubUnavailable):
        locate_model("lab/never-seen")


@pytest.mark.parametrize(
    ("where", "fault", "message"),
    [
        ("/api/", "bad token", "token is missing or invalid"),
        ("/resolve/", "egress", r"quota is used up \(Egress limit reached\)"),
        ("/resolve/", "forbidden", r"no permission for this \(You lack the rights\)"),
        ("/resolve/", "gated", "is gated: accept its terms"),
        ("GET .*safetensors", "cut short", "Consistency check failed"),
        ("/api/", "cut short", "the transfer failed"),
        ("/api/", "silent", "cannot be reached"),
    ],
)
def test_each_failure_names_its_cause(hub, repo, where, fault, message):
    hub.faults[where] = fault
    with pytest.raises(WoodsegError, match=message):
        woodseg.load_model(repo)
    hub.faults.clear()
    assert woodseg.load_model(repo).config.task == "rings"


def test_nothing_is_asked_until_a_rate_limit_ends(hub, repo):
    hub.faults[""], hub.limit_reset_s = ["limited"], 200
    for _ in range(3):
        with pytest.raises(HubUnavailable, match=r"try again in (200|19\d) s"):
            visitors_model(repo)
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        ("/reconstructions/", "forbidden"),
        ("/reconstructions/", "away"),
        ("/chunks/", "hung up"),
        ("/chunks/", "cut short"),
    ],
)
def test_a_failure_of_xet_is_one_line_and_passes(hub, repo, where, fault):
    hub.on_xet.add(repo)
    hub.faults[where] = fault
    with pytest.raises(HubUnavailable, match=r"^[^\n]*the transfer failed[^\n]*$"):
        woodseg.load_model(repo)
    hub.faults.clear()
    assert woodseg.load_model(repo).config.task == "rings"
    assert f"{repo}/model.safetensors" not in hub.downloads  # so it came by Xet


def test_a_push_to_a_silent_server_ends(hub, repo, tmp_path):
    hub.faults["/commit/"], hub.silence_s = "silent", 600
    with pytest.raises(HubUnavailable, match="cannot be reached"):
        push_model(shutil.copytree(TINY, tmp_path / "model"), repo)


def test_publishing_without_a_paid_plan_makes_no_repo(hub, capsys):
    hub.has_paid_plan = False
    assert leaderboard(["publish", "free", "--hardware", "cpu"]) == 1
    assert "needs a PRO subscription" in capsys.readouterr().err
    assert not [name for _, name in hub.repos if name.startswith("free/")]


@pytest.mark.parametrize("first", ["woodseg", "huggingface_hub.constants"])
def test_a_download_sends_no_telemetry(hub, repo, first, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY")
    hub.on_xet.add(repo)
    program = f"import {first}, woodseg.models.hub as hub; hub.locate_model({repo!r})"
    assert python("-c", program).wait() == 0
    asked = [request for request, _ in hub.requests]
    assert any("/xet/chunks/" in request for request in asked)
    assert not [request for request in asked if "telemetry" in request or "agent" in request]
    assert not any("torch" in headers.get("User-Agent", "") for _, headers in hub.requests)

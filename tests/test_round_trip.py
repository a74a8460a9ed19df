"""The researcher's whole way round, with the real Hub clients."""

import datasets
import gradio_client
import pandas as pd
from samples import python, running_app, wait_until

import woodseg
from leaderboard.__main__ import main as leaderboard
from woodseg.cli import main


def test_publish_load_train_push_submit_score_restart_and_segment(
    hub, tmp_path, section, disc_file
):
    assert leaderboard(["publish", "lab"]) == 0
    commits = {repo: len(history) for repo, history in hub.repos.items()}
    assert leaderboard(["publish", "lab"]) == 0
    assert {repo: len(history) for repo, history in hub.repos.items()} == commits
    variables = hub.variables["lab/woodseg"]
    assert variables == {"WOODSEG_HUB": "lab"}

    # Naming the commit keeps `datasets` from asking the Hub's viewer service, which is not here.
    commit = hub.commit("dataset", "lab/woodseg-benchmark")[0]
    test = datasets.load_dataset("lab/woodseg-benchmark", "cells", split="test", revision=commit)
    assert test[0]["image"].size == test[0]["mask"].size

    words = [
        "train",
        "cellnet-cells",
        "--dataset",
        "lab/woodseg-benchmark",
        "--steps",
        "200",
        "--batch-size",
        "4",
        "--crop-px",
        "64",
    ]
    assert main([*words, "--out", str(tmp_path / "run"), "--push-to", "ada/cells"]) == 0
    assert b"MIoU" in hub.files("model", "ada/cells")["README.md"]
    assert (
        python(
            "-m", "leaderboard", "submit", "cells", "ada/cells", "--queue-only", **variables
        ).wait()
        == 0
    )

    space = tmp_path / "space"
    for name, content in hub.files("space", "lab/woodseg").items():
        (space / name).parent.mkdir(parents=True, exist_ok=True)
        (space / name).write_bytes(content)
    hub.downloads.clear()
    results_before = set(hub.files("dataset", "lab/woodseg-results"))
    with running_app(space, HF_HOME=str(tmp_path / "empty-cache"), **variables) as url:
        answer = gradio_client.Client(url).predict(
            gradio_client.handle_file(disc_file), api_name="/rings"
        )
        assert answer["model"].startswith("lab/woodseg-dafnet-rings@")
        wait_until(lambda: set(hub.files("dataset", "lab/woodseg-results")) > results_before)
    assert {
        "lab/woodseg-dafnet-rings/model.safetensors",
        "lab/woodseg-cellnet-cells/model.safetensors",
        "lab/woodseg-benchmark/cells/test-00000-of-00001.parquet",
    } <= set(hub.downloads)

    with (tmp_path / "ranking.csv").open("w") as file:
        show = python("-m", "leaderboard", "show", "cells", "--csv", stdout=file, **variables)
        assert show.wait() == 0
    ranking = pd.read_csv(tmp_path / "ranking.csv")
    [miou] = ranking["miou"][ranking["model"].str.startswith("ada/cells@")]
    assert miou > 0.35

    cells = woodseg.find_cells(section.image, model="ada/cells")
    assert cells.model.startswith("ada/cells@")
    assert len(cells) > 50

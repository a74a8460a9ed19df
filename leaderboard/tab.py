"""The Leaderboard tab. Whatever a submitter typed is shown only in plain-text cells."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from leaderboard import tables
from leaderboard.benchmark import BENCHMARK, SIMULATED_NOTE, datasets
from leaderboard.entries import statuses
from leaderboard.score import SAMPLE_IMAGES
from leaderboard.store import default_store
from leaderboard.submit import submit_hub_model, submit_masks
from leaderboard.worker import Worker
from woodseg.datasets.parquet import Row
from woodseg.errors import WoodsegError
from woodseg.ui.service import HIDDEN, explaining

DAILY_CAP = 5
WATCH_EVERY_S = 3


def leaderboard_tab(page: gr.Blocks) -> None:
    worker = Worker(default_store(), datasets())
    threading.Thread(target=worker.run_forever, daemon=True).start()
    boards = {
        f"{task} on {name}" + " (simulated)" * (name == BENCHMARK): (dataset, task)
        for name, dataset in datasets().items()
        for task in dataset.tasks
    }

    @lru_cache(4)
    def sample_rows(board: str) -> list[Row]:
        dataset, task = boards[board]
        return dataset.rows(task, "test")[:SAMPLE_IMAGES]

    def ranked(board: str) -> tuple[Any, ...]:
        with explaining():
            found = tables.results_on(worker.store, *boards[board])
        scored, claimed = tables.ranking(found), tables.ranking(found, self_reported=True)
        choices = [(result["name"], result["id"]) for result in found]
        picks = [
            gr.update(choices=choices, value=choices[end][1] if choices else None)
            for end in (0, -1)
        ]
        points = scored.reindex(columns=["model", "architecture", "miou", "cpu_s_per_mpx"])
        return (
            scored,
            gr.update(value=claimed, visible=not claimed.empty),
            tables.by_difficulty(found),
            points,
            *picks,
        )

    def compare(board: str, first: str | None, second: str | None, number: float) -> list[Any]:
        rows, known = (
            sample_rows(board),
            {r["id"] for r in tables.results_on(worker.store, *boards[board])},
        )
        index = int(number - 1) % len(rows)
        return [
            tables.error_map(worker.store, id, boards[board][1], rows[index], index)
            if id and id in known
            else None
            for id in (first, second)
        ]

    def submit(
        board: str,
        model: str,
        masks: str | None,
        name: str,
        training: str,
        profile: gr.OAuthProfile | None,
    ) -> Any:
        dataset, task = boards[board]
        with explaining():
            details = {"training": training, **submitter(profile.username if profile else None)}
            if bool(model.strip()) == bool(masks):
                raise WoodsegError("give either a model on the Hub or a zip of masks")
            if masks:
                submit_masks(worker.store, Path(masks), task, dataset, name, **details)
            else:
                submit_hub_model(worker.store, model, task, dataset, **details)
        worker.wake.set()

    def watch() -> tuple[pd.DataFrame, gr.Timer]:
        with explaining():
            rows = pd.DataFrame(
                statuses(worker.store, worker.running)[:100],
                columns=["model", "task", "submitted", "status", "reason"],
            )
        return rows, gr.Timer(active=bool(rows["status"].isin(["queued", "running"]).any()))

    board = gr.Radio(list(boards), value=next(iter(boards)), label="Dataset", info=SIMULATED_NOTE)
    listing: dict[str, Any] = {"interactive": False, "show_search": "search", "max_height": 620}
    ranking = gr.Dataframe(
        label="Scored here. Intervals are 95 %, by bootstrap over images",
        pinned_columns=2,
        elem_id="ranking",
        **listing,
    )
    claimed = gr.Dataframe(label="Self-reported masks", elem_id="self-reported", **listing)
    with gr.Tab("Submit"), gr.Row():
        with gr.Column():
            if "SPACE_ID" in os.environ and "OAUTH_CLIENT_ID" in os.environ:
                gr.LoginButton()
            model = gr.Textbox(
                label="A model on the Hub", placeholder="owner/repo or owner/repo@revision"
            )
            masks = gr.File(
                label="Or a zip with ID.png for each test image", height=130, elem_id="masks-upload"
            )
            name = gr.Textbox(label="A name for the masks")
            training = gr.Textbox(label="What it was trained on")
            button = gr.Button("Submit", variant="primary")
        with gr.Column(scale=2):
            queue = gr.Dataframe(
                label="Submissions", interactive=False, wrap=True, elem_id="submissions"
            )
    with gr.Tab("By difficulty"):
        difficulty = gr.Dataframe(label="MIoU on the images with each tag", interactive=False)
    with gr.Tab("Accuracy and speed"):
        plot = gr.ScatterPlot(
            x="cpu_s_per_mpx",
            y="miou",
            color="architecture",
            tooltip=["model", "miou"],
            x_title="processor seconds per megapixel",
            height=380,
        )
    with gr.Tab("Error maps") as errors:
        number = gr.Slider(
            1,
            SAMPLE_IMAGES,
            step=1,
            label="Test image",
            info="Blue was missed, red invented, and yellow given the wrong class.",
        )
        picks, maps = [], []
        with gr.Row():
            for side in ("First", "Second"):
                with gr.Column():
                    picks.append(gr.Dropdown(label=f"{side} model", allow_custom_value=True))
                    maps.append(
                        gr.Image(show_label=False, interactive=False, format="png", height=480)
                    )

    timer = gr.Timer(WATCH_EVERY_S, active=False)
    quiet: dict[str, Any] = {"show_progress": "hidden", **HIDDEN}
    shown = [ranking, claimed, difficulty, plot, *picks]
    gr.on([page.load, board.change], ranked, board, shown, **quiet)
    gr.on(
        [errors.select, number.input, *(pick.change for pick in picks)],
        compare,
        [board, *picks, number],
        maps,
        **quiet,
    )
    submitted = button.click(submit, [board, model, masks, name, training], **HIDDEN)
    for trigger in (page.load, submitted.success, timer.tick):
        trigger(watch, None, [queue, timer], **quiet)
    queue.change(ranked, board, shown, **quiet)


def submitter(user: str | None) -> dict[str, Any]:
    """On a Space, a submitter must be signed in, and has a daily cap."""
    if "SPACE_ID" not in os.environ:
        return {}
    if not user:
        raise WoodsegError("sign in with Hugging Face to submit")
    return {"user": user, "daily_cap": DAILY_CAP}

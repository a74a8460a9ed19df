"""The Leaderboard tab. Whatever a submitter typed is shown only as plain text."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from leaderboard import claims, tables, wording
from leaderboard.benchmark import BENCHMARK, datasets
from leaderboard.entries import STATUS_COLUMNS
from leaderboard.plot import speed_plot
from leaderboard.score import SAMPLE_IMAGES
from leaderboard.snapshot import Snapshot
from leaderboard.store import default_store
from leaderboard.submit import submit_hub_model, submit_masks
from leaderboard.worker import Worker
from woodseg.datasets.parquet import Row
from woodseg.errors import WoodsegError
from woodseg.ui.service import HIDDEN, explaining

DAILY_CAP = 5
WATCH_EVERY_S = 3  # pages look only at the snapshot, so this costs the Hub nothing
MOST_STATUSES = 100
LEADING = ["rank", "model", "group", "miou", "miou_95"]  # few, so that the `user_` ones are in view
TODAY = "current"
PICTURE: dict[str, Any] = {
    "show_label": False,
    "interactive": False,
    "format": "png",
    "buttons": [],
}
LISTING: dict[str, Any] = {"interactive": False, "max_height": 620}


def leaderboard_tab(page: gr.Blocks) -> None:
    snapshot = Snapshot(Worker(default_store(), datasets()))
    for job in (snapshot, snapshot.worker):
        threading.Thread(target=job.run_forever, daemon=True).start()
    LeaderboardTab(snapshot).listen(page)


class LeaderboardTab:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.boards = {
            f"{track} on {name}" + " (simulated)" * (name == BENCHMARK): (dataset, track)
            for name, dataset in snapshot.worker.datasets.items()
            for track in dataset.tracks
        }
        self.sample_rows = cache(self._sample_rows)
        with gr.Row():
            self.board = gr.Radio(
                [*self.boards], value=next(iter(self.boards)), label="Track", scale=4
            )
            self.revision = gr.Dropdown([TODAY], label="Revision", allow_custom_value=True)
        self.about = gr.Markdown()
        self.picture = gr.Image(container=False, elem_id="track-picture", **PICTURE)
        self.ranking = gr.Dataframe(pinned_columns=2, elem_id="ranking", **LISTING)
        self.claimed = gr.Dataframe(label="Self-reported masks", elem_id="self-reported", **LISTING)
        gr.Markdown(wording.COMPARABLE)
        with gr.Row():
            self.glossary = gr.Markdown()
            self.plot = gr.Image(container=False, elem_id="speed-plot", **PICTURE)
        with gr.Tab("Take part"):
            self._lay_out_form()
        with gr.Tab("The papers' claims"):
            self.method = gr.Markdown()
            self.order, self.verdicts = gr.Dataframe(**LISTING), gr.Dataframe(**LISTING)
            self.curves = gr.LinePlot(x="step", y="validation MIoU", color="model", height=380)
        with gr.Tab("Every column"):
            self.everything = gr.Dataframe(pinned_columns=2, show_search="search", **LISTING)
            gr.Markdown(wording.OTHER_COLUMNS)
        with gr.Tab("By difficulty"):
            self.difficulty = gr.Dataframe(label="MIoU on the images with each tag", **LISTING)
        with gr.Tab("Error maps") as self.errors:
            self._lay_out_error_maps()

    def _lay_out_form(self) -> None:
        self.how_to = gr.Markdown()
        with gr.Row():
            with gr.Column():
                if "SPACE_ID" in os.environ and "OAUTH_CLIENT_ID" in os.environ:
                    gr.LoginButton()
                self.form = [
                    gr.Textbox(label="A model on the Hub", placeholder="owner/repo[@revision]"),
                    gr.File(label="Or a zip of masks", height=130, elem_id="masks-upload"),
                    gr.Textbox(label="A name for the masks"),
                    gr.Textbox(label="What it was trained on"),
                ]
                self.button = gr.Button("Submit", variant="primary")
            with gr.Column(scale=2):
                self.queue = gr.Dataframe(
                    label="Submissions", wrap=True, elem_id="submissions", **LISTING
                )

    def _lay_out_error_maps(self) -> None:
        key = "Blue was missed, red invented, and yellow given the wrong class."
        self.number = gr.Slider(1, SAMPLE_IMAGES, step=1, label="Test image", info=key)
        self.picks, self.maps = [], []
        with gr.Row():
            for side in ("First", "Second"):
                with gr.Column():
                    self.picks.append(gr.Dropdown(label=f"{side} model", allow_custom_value=True))
                    self.maps.append(gr.Image(height=480, **PICTURE))

    def listen(self, page: gr.Blocks) -> None:
        quiet: dict[str, Any] = {"show_progress": "hidden", **HIDDEN}
        timer, board = gr.Timer(WATCH_EVERY_S, active=False), self.board
        seen = gr.State()
        shown = [
            *(self.revision, self.ranking, self.claimed, self.glossary, self.plot, self.everything),
            *(self.method, self.order, self.verdicts, self.curves, self.difficulty, *self.picks),
        ]
        opened = [page.load, board.change]
        gr.on(opened, self.describe, board, [self.about, self.picture, self.how_to], **quiet)
        changed = [*opened, self.revision.input, seen.change]
        gr.on(
            changed, self.rank, [board, self.revision], shown, trigger_mode="always_last", **quiet
        )
        picked = [self.errors.select, self.number.input, *(pick.change for pick in self.picks)]
        gr.on(picked, self.error_maps, [board, *self.picks, self.number], self.maps, **quiet)
        submitted = self.button.click(self.submit, [board, *self.form], **HIDDEN)
        for trigger in (page.load, submitted.success, timer.tick):
            trigger(self.watch, None, [self.queue, seen, timer], **quiet)

    def _sample_rows(self, board: str) -> list[Row]:
        dataset, track = self.boards[board]
        return dataset.rows(track, "test")[:SAMPLE_IMAGES]

    def _revisions(self, board: str) -> dict[str, tables.Results]:
        return tables.revisions(self.snapshot.results, *self.boards[board])

    def describe(self, board: str) -> tuple[Any, ...]:
        picture = tables.example_picture(self.sample_rows(board))
        return wording.about(*self.boards[board]), picture, wording.how_to(*self.boards[board])

    def rank(self, board: str, revision: str) -> dict[Any, Any]:
        track, revisions = self.boards[board][1], self._revisions(board)
        today, *earlier = revisions
        revision = revision if revision in earlier else today
        found = revisions[revision]
        scored, claimed = tables.ranking(found), tables.ranking(found, self_reported=True)
        label = f"Scored here, on revision {revision}"
        if not self.snapshot.is_whole:
            label += ". Some results have not been read yet"
        choices = [(result["name"], result["id"]) for result in revisions[today]]
        return {
            self.revision: gr.update(
                choices=[TODAY, *earlier], value=TODAY if revision == today else revision
            ),
            self.ranking: gr.update(value=tables.brief(scored, track, LEADING), label=label),
            self.claimed: gr.update(
                value=tables.brief(claimed, track, LEADING), visible=not claimed.empty
            ),
            self.glossary: wording.glossary(tables.brief(scored, track, LEADING)),
            self.plot: gr.update(value=(plot := speed_plot(found)), visible=plot is not None),
            self.everything: scored,
            self.difficulty: tables.by_difficulty(found),
            **self._comparison(found, track),
            **{
                pick: gr.update(choices=choices, value=choices[end][1] if choices else None)
                for pick, end in zip(self.picks, (0, -1), strict=True)
            },
        }

    def _comparison(self, found: tables.Results, track: str) -> dict[Any, Any]:
        """Of the budget with the most rows."""
        parts = (self.order, self.verdicts, self.curves)
        if not (rows := max(claims.by_budget(found).values(), key=len, default=None)):
            return {self.method: wording.NO_COMPARISON} | {
                p: gr.update(visible=False) for p in parts
            }
        values = (claims.order(rows, track), claims.verdicts(rows, track), claims.curves(rows))
        return {self.method: wording.VERDICTS} | {
            part: gr.update(value=value, visible=True)
            for part, value in zip(parts, values, strict=True)
        }

    def error_maps(self, board: str, first: str, second: str, number: float) -> list[Any]:
        rows, track = self.sample_rows(board), self.boards[board][1]
        known = {result["id"] for result in next(iter(self._revisions(board).values()))}
        index = int(number - 1) % len(rows)
        with explaining():
            return [
                tables.error_map(self.snapshot.samples(id), track, rows[index], index)
                if id in known
                else None
                for id in (first, second)
            ]

    def submit(
        self,
        board: str,
        model: str,
        masks: str | None,
        name: str,
        training: str,
        profile: gr.OAuthProfile | None,
    ) -> None:
        (dataset, track), store = self.boards[board], self.snapshot.store
        with explaining():
            details = {"training": training, **submitter(profile.username if profile else None)}
            if bool(model.strip()) == bool(masks):
                raise WoodsegError("give either a model on the Hub or a zip of masks")
            if masks:
                request = submit_masks(store, Path(masks), track, dataset, name, **details)
            else:
                request = submit_hub_model(store, model, track, dataset, **details)
        self.snapshot.worker.delays.pop(request.ticket, None)
        self.snapshot.outdated.set()
        self.snapshot.worker.wake.set()

    def watch(self) -> tuple[pd.DataFrame, tuple[int, bool], gr.Timer]:
        """The queue, what tells whether the ranking has changed, and whether to look again."""
        snapshot, timer = self.snapshot, gr.Timer(active=self.snapshot.expects_news)
        rows = pd.DataFrame(snapshot.statuses[:MOST_STATUSES], columns=STATUS_COLUMNS)
        return rows, (len(snapshot.results), snapshot.is_whole), timer


def submitter(user: str | None) -> dict[str, Any]:
    """On a Space, a submitter must be signed in, and has a daily cap."""
    if "SPACE_ID" not in os.environ:
        return {}
    if not user:
        raise WoodsegError("sign in with Hugging Face to submit")
    return {"user": user, "daily_cap": DAILY_CAP}

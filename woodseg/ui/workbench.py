"""What the Rings and Cells tabs share: open, look, set the scale, click to correct, export."""

import html
import shutil
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import gradio as gr
import numpy as np

from woodseg.errors import WoodsegError
from woodseg.files import safe_name
from woodseg.formats.tables import write_csv
from woodseg.images.stacks import into_stacks
from woodseg.result import Result
from woodseg.results.export import write_folder
from woodseg.results.reopen import open_result
from woodseg.results.store import ARRAYS_FILE, MAPS_FILE
from woodseg.scale import Scale
from woodseg.ui.examples import example_files
from woodseg.ui.layout import LOOK, RULER, Layout
from woodseg.ui.service import HEAVY, HIDDEN, MAX_PIXELS, MOST_FILES, Service, explaining
from woodseg.ui.session import Session

SAVED_SUFFIXES = (".zip", ".json", ".pos")
Updates = dict[Any, Any]


class Workbench(Layout):
    result_type: ClassVar[type[Result]]

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self._wire()

    @abstractmethod
    def show_figures(self, session: Session) -> Updates: ...

    @abstractmethod
    def finish_points(self, session: Session, model: str) -> None: ...

    def other_click(self, session: Session, tool: str, xy: np.ndarray) -> None:
        session.clicks.append(xy)

    def extra_lines(self, session: Session) -> list[np.ndarray]:
        return []

    def show_settings(self, session: Session) -> Updates:
        """Apart from `show`, which must not overwrite what the user is typing."""
        return {self.scale: ""}

    def extra_tables(self, session: Session) -> dict[str, Any]:
        return {}

    def on(
        self,
        trigger: Any,
        action: Callable[..., Updates | None],
        inputs: Sequence[Any] = (),
        heavy: bool = False,
    ) -> None:
        """Call `action(session, *inputs)`, then show the picture, and after it the figures."""

        def handle(session: Session, event: gr.EventData, *values: Any) -> Updates:
            with explaining():
                clicked = [event._data["index"]] if trigger.event_name == "select" else []
                updates = action(session, *clicked, *values)
                return self.show(session) | (updates or {})

        options = (
            HEAVY | {"show_progress_on": self.status}
            if heavy
            else {"show_progress": "hidden", "concurrency_limit": 4}
        )
        trigger(handle, [self.session, *inputs], self.shown, **HIDDEN, **options).success(
            self.show_measures, self.session, self.measures, show_progress="hidden", **HIDDEN
        )

    def _wire(self) -> None:
        self.on(self.upload.upload, self.open, [self.upload, self.model], heavy=True)
        self.upload.upload(lambda: None, None, self.upload, **HIDDEN)  # ready for the next drop
        self.on(self.examples.select, self.open_example, [self.model], heavy=True)
        self.on(self.view.select, self._click, [self.tool, self.ruler])
        self.on(self.finish.click, self.finish_points, [self.model], heavy=True)
        self.on(self.undo.click, self._undo)
        self.on(self.zoom.input, lambda session, zoom: setattr(session, "zoom", zoom), [self.zoom])
        self.on(self.slices.input, self._go_to_slice, [self.slices])
        self.on(self.tool.input, lambda session: session.clicks.clear())
        self.on(self.scale.submit, self._type_scale, [self.scale])
        self.on(self.scale.blur, self._type_scale, [self.scale])
        self.on(
            self.use_tag.click,
            lambda session: self._set_scale(session, session.result.image.dpi_tag),
        )
        self.export.click(self._export, self.session, self.files, **HIDDEN, **HEAVY)

    def open(self, session: Session, uploads: list[str], model: str) -> Updates:
        """An image, a stack, a saved result, or an image with another program's rings."""
        saved = [path for path in map(Path, uploads) if path.suffix.lower() in SAVED_SUFFIXES]
        stacks = into_stacks(path for path in map(Path, uploads) if path not in saved)
        if len(saved) > 1 or len(stacks) > 1:
            raise WoodsegError("open one image or one stack here, and several in the Batch tab")
        slices = stacks[0] if stacks else []
        if len(slices) > MOST_FILES:
            raise WoodsegError(f"the app takes stacks of up to {MOST_FILES} slices")
        if saved:
            result = open_result(
                saved[0], slices[0].read(MAX_PIXELS) if slices else None, MAX_PIXELS
            )
            if not isinstance(result, self.result_type):
                raise WoodsegError(
                    f"{saved[0].name} holds no {self.task}: open it in the other tab"
                )
            session.start([result], [None])
        else:
            images = (
                part.read(MAX_PIXELS // len(slices))
                for part in gr.Progress().tqdm(slices, "Measuring")
            )
            results = [self.service.detect(self.task, image, model) for image in images]
            session.start(results, [part.height_mm for part in slices])
        return self.show_settings(session)

    def _undo(self, session: Session) -> Updates:
        session.undo()
        return self.show_settings(session)

    def open_example(self, session: Session, index: int, model: str) -> Updates:
        return self.open(session, [example_files(self.task)[index][0]], model)

    def _click(self, session: Session, view_xy: list[int], tool: str, ruler: str) -> Updates:
        xy = session.window.to_image(np.array(view_xy, float))
        if tool == LOOK:
            session.centre_xy, session.zoom = xy, 4 if session.zoom == 1 else session.zoom
        elif tool in self.edits:
            session.push(self.edits[tool](session.result, xy))
        elif tool == RULER and session.clicks:
            return self._set_scale(session, Scale.from_ruler(session.clicks.pop(), xy, ruler))
        elif tool == RULER:
            session.clicks.append(xy)
        else:
            self.other_click(session, tool, xy)
        return {}

    def _go_to_slice(self, session: Session, number: float) -> Updates:
        session.slice = int(np.clip(number, 1, len(session.histories))) - 1
        return {self.slices: gr.skip()}

    def _type_scale(self, session: Session, text: str) -> None:
        if text.strip() and (scale := Scale.parse(text)) != session.result.image.scale:
            self._set_scale(session, scale)

    def _set_scale(self, session: Session, scale: Scale) -> Updates:
        session.change_every_slice(lambda result: result.with_scale(scale))
        return {self.scale: ""}

    def show(self, session: Session) -> Updates:
        result, slices = session.result, len(session.histories)
        image, (before, after) = result.image, session.pictures(self.extra_lines(session))
        name, headline, scale = map(html.escape, (image.name, result.headline, image.scale_note))
        edits = f" Edits: {len(result.edits)}." if result.edits else ""
        offered = image.dpi_tag and not image.scale
        return {
            self.status: f"<b>{name}: {headline}.</b> {scale}{edits}",
            self.session: session,  # renews its time to live
            self.view: after,
            self.comparison: (before, after),
            self.zoom: session.zoom,
            self.use_tag: gr.update(
                value=offered and f"It is a scan: use the {image.dpi_tag.source}",
                visible=bool(offered),
            ),
            self.slices: gr.update(
                value=session.slice + 1, maximum=max(slices, 2), visible=slices > 1
            ),
            self.finish: gr.update(visible=len(session.clicks) > 1),
            # An export from before an edit is never offered.
            self.files: gr.update(value=None, visible=False),
            **dict.fromkeys((self.controls, self.toolbar), gr.update(visible=True)),
        }

    def table(self, session: Session) -> Any:
        return session.result.table

    def show_measures(self, session: Session) -> Updates:
        path = (
            session.new_folder("table") / f"{safe_name(session.result.image.name)}_{self.task}.csv"
        )
        write_csv(path, self.table(session))
        found = len(session.result) > 0
        figures = self.show_figures(session) if found else {}
        return {self.table_file: str(path), self.figures: gr.update(visible=found), **figures}

    def _export(self, session: Session) -> Any:
        with explaining():
            name = safe_name(session.result.image.name)
            folder = session.new_folder("export") / name
            write_folder(session.result, folder, report=True, bearings_deg=session.bearings_deg)
        for stem, table in self.extra_tables(session).items():
            write_csv(folder / f"{stem}.csv", table)
        archive = shutil.make_archive(str(folder), "zip", folder)
        plain = [
            path
            for path in sorted(folder.iterdir())
            if path.name not in (ARRAYS_FILE, MAPS_FILE) and path.stem != "image"
        ]
        return gr.update(value=[archive, *map(str, plain)], visible=True)

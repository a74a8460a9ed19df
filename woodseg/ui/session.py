"""One visitor's work in one tab: their results, their undo history and where they are looking."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from woodseg.errors import WoodsegError
from woodseg.files import write_image
from woodseg.maps import Window
from woodseg.result import Result
from woodseg.results.overlay import overlay

VIEW_PX = np.array([1200, 900])
MOST_UNDOS = 100


@dataclass
class Session:
    histories: list[list[Result]] = field(default_factory=list)  # one for each slice
    heights_mm: list[float | None] = field(default_factory=list)
    slice: int = 0
    zoom: int = 1
    centre_xy: np.ndarray | None = None
    clicks: list[np.ndarray] = field(default_factory=list)  # of a tool that takes several
    bearings_deg: list[float] = field(default_factory=list)
    last_doubtful: int = -1
    _backdrop: tuple[Any, np.ndarray, Path] | None = None
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def start(self, results: list[Result], heights_mm: list[float | None]) -> None:
        self.close()
        self.histories, self.heights_mm = [[result] for result in results], heights_mm

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
        vars(self).update(vars(Session()))

    @property
    def result(self) -> Any:
        if not self.histories:
            raise WoodsegError("upload an image or pick an example first")
        return self.histories[self.slice][-1]

    @property
    def results(self) -> list[Any]:
        return [history[-1] for history in self.histories]

    def push(self, result: Result) -> None:
        self.histories[self.slice] = [*self.histories[self.slice][-MOST_UNDOS:], result]
        self.clicks.clear()

    def change_every_slice(self, change: Callable[[Any], Result]) -> None:
        self.push(change(self.result))
        for index, history in enumerate(self.histories):
            if index != self.slice:
                history.append(change(history[-1]))

    def undo(self) -> None:
        if self.clicks:
            self.clicks.pop()
        elif self.histories and len(self.histories[self.slice]) > 1:
            self.histories[self.slice].pop()

    def new_folder(self, purpose: str) -> Path:
        """An empty folder, in place of the last one for this purpose. Gradio has its own copies."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="woodseg-")
        for old in Path(self._scratch.name).glob(f"{purpose}-*"):
            shutil.rmtree(old, ignore_errors=True)
        folder = Path(self._scratch.name, f"{purpose}-{uuid.uuid4().hex}")
        folder.mkdir()
        return folder

    @property
    def window(self) -> Window:
        shape = self.result.image.pixels.shape
        size = np.array(shape[1::-1])
        zoom = self.zoom * (VIEW_PX / size).min()
        half = np.minimum(size, VIEW_PX / zoom) / 2
        centre = np.clip(size / 2 if self.centre_xy is None else self.centre_xy, half, size - half)
        return Window.over(shape, zoom, np.array([centre - half, centre + half]))

    def pictures(self, lines: list[np.ndarray]) -> tuple[str, str]:
        """The view without and with the result, as files. `lines` are drawn on top."""
        window, pixels = self.window, self.result.image.pixels
        if not self._backdrop or self._backdrop[0] != (id(pixels), window):
            self._backdrop = (
                (id(pixels), window),
                window.cut(pixels),
                self.new_folder("before") / "before.jpg",
            )
            write_image(self._backdrop[2], self._backdrop[1])
        picture = overlay(self.result, window, self._backdrop[1])
        for line in [*lines, np.reshape(self.clicks, (-1, 2))]:
            points = window.from_image(line).round().astype(np.int32)
            cv2.polylines(picture, [points], False, (255, 230, 0), 2, cv2.LINE_AA)
            for x, y in points:
                cv2.circle(picture, (x, y), 4, (255, 230, 0), cv2.FILLED, cv2.LINE_AA)
        write_image(after := self.new_folder("after") / "after.jpg", picture)
        return str(self._backdrop[2]), str(after)

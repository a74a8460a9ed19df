"""What the app allows, and how visitors take turns at the networks."""

import html
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

import gradio as gr

from woodseg import images
from woodseg.errors import WoodsegError
from woodseg.models.hub import DEFAULT_MODELS, visitors_model

KEEP_S = 24 * 3600  # how long a public app keeps a visitor's work after its last use
HIDDEN: dict[str, Any] = {"api_visibility": "private"}
# Where to put what the visitor should know of the work that is being done for them.
NOTES: ContextVar[list[str] | None] = ContextVar("notes", default=None)
Answer = TypeVar("Answer")


def _give_way() -> None:
    """Edits come before measuring. Only Linux lets one thread be nicer than the others."""
    if sys.platform == "linux":
        os.nice(5)


@dataclass(frozen=True)
class Service:
    public: bool  # whether strangers can reach the app
    # One image at a time is in a network, which bounds memory however many visitors there are.
    _network: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(1, initializer=_give_way)
    )

    @property
    def max_pixels(self) -> int:
        usual = 250 if self.public else images.MAX_PIXELS / 1e6
        return int(float(os.environ.get("WOODSEG_MAX_MEGAPIXELS", usual)) * 1e6)

    @property
    def max_file_bytes(self) -> int:
        return int(os.environ.get("WOODSEG_MAX_UPLOAD_MB", 1000 if self.public else 20_000)) << 20

    @property
    def max_site_bytes(self) -> int:
        return int(os.environ.get("WOODSEG_MAX_SITE_MB", 5000 if self.public else 10**6)) << 20

    @property
    def most_files(self) -> int:
        """In one drop."""
        return 1000 if self.public else 100_000

    def model_name(self, task: str, name: str | None) -> str:
        name = (name or "").strip() or DEFAULT_MODELS[task]
        return visitors_model(name) if self.public else name

    def in_turn(self, work: Callable[[], Answer]) -> Answer:
        """First come, first served. A batch asks image by image, so nobody waits for all of it."""
        return self._network.submit(copy_context().run, work).result()


def tell_visitor(note: str) -> None:
    if (notes := NOTES.get()) is None:
        gr.Warning(html.escape(note))
    elif note not in notes:
        notes.append(note)


@contextmanager
def explaining() -> Iterator[None]:
    """Show the user what they can mend. Gradio renders the message as HTML."""
    try:
        yield
    except WoodsegError as error:
        raise gr.Error(html.escape(str(error)), print_exception=False) from None

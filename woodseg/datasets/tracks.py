"""The kinds of labelled images that a dataset can hold, each as a configuration of its own."""

from typing import NamedTuple

from woodseg.models.outputs import MASK_CLASSES


class Track(NamedTuple):
    task: str  # of the models that it trains and ranks
    classes: tuple[str, ...]  # the outputs that the numbers in its masks stand for


TRACKS = {
    **{task: Track(task, classes) for task, classes in MASK_CLASSES.items()},
    "rings-ct": Track("rings", ("background", "latewood")),
}

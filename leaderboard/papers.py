"""The two papers' comparisons: their rows, their scores, and what they claim."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class PaperRow:
    architecture: str
    published: float  # the paper's score in per cent, on data that it did not release
    changes: dict[str, Any] = field(default_factory=dict)  # to the architecture's preset
    focal: bool = False
    seeds: int = 1


# Only DAF-Net++ and its U-Net can be told where the pith is, so here they are not.
_BLIND = {"guided": False}
_LADDER = {
    "U-Net": PaperRow("unet", 90.05, _BLIND, seeds=3),
    "U-Net + focal": PaperRow("unet", 91.23, _BLIND, True, 3),
    "U-Net + focal + dense": PaperRow(
        "dafnet", 91.76, _BLIND | {"cbam": False, "dcam": False}, True, 3
    ),
    "U-Net + focal + dense + DCAM": PaperRow("dafnet", 92.32, _BLIND | {"cbam": False}, True, 3),
    "DAF-Net++": PaperRow("dafnet", 93.67, _BLIND, True, 3),
}
_RIVALS = {
    "PSPNet": PaperRow("pspnet", 54.67, focal=True),
    "HRNet": PaperRow("hrnet", 86.65, focal=True),
    "DeepLabv3+": PaperRow("deeplabv3plus", 86.89, focal=True),
    "U-Net++": PaperRow("unetpp", 92.63, focal=True),
}
ROWS = {
    "rings-ct": _LADDER | _RIVALS,
    "rings": _LADDER | _RIVALS,
    "cells": {
        "SegNet": PaperRow("segnet", 71),
        "U-Net": PaperRow("unet", 80, _BLIND),
        "cell-net": PaperRow("cellnet", 89),
    },
}
PUBLISHED_SCORES = {"rings-ct": "MIoU", "rings": "MIoU", "cells": "accuracy"}
# The first of each pair is said to be the better.
_RING_CLAIMS = [
    *zip([*_LADDER][1:], _LADDER, strict=False),
    *(("DAF-Net++", other) for other in ("U-Net", *_RIVALS)),
]
CLAIMS = {
    "rings-ct": _RING_CLAIMS,
    "rings": _RING_CLAIMS,
    "cells": [("U-Net", "SegNet"), ("cell-net", "U-Net")],
}

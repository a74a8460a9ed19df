"""The table of architectures. Each is imported only when built, since torch is slow to load."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from woodseg.models.networks.settings import (
    CellNetSettings,
    DAFNetSettings,
    EncoderSettings,
    SegNetSettings,
)
from woodseg.models.outputs import Outputs

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Architecture:
    build: Callable[[Any, Outputs], "nn.Module"]
    presets: dict[str, Any]


def _dafnet(settings: DAFNetSettings, outputs: Outputs) -> "nn.Module":
    from woodseg.models.networks.dafnet import DAFNet

    return DAFNet(settings, len(outputs.names))


def _cellnet(settings: CellNetSettings, outputs: Outputs) -> "nn.Module":
    from woodseg.models.networks.cellnet import CellNet

    return CellNet(settings, len(outputs.classes), len(outputs.names))


def _segnet(settings: SegNetSettings, outputs: Outputs) -> "nn.Module":
    from woodseg.models.networks.segnet import SegNet

    return SegNet(settings, len(outputs.names))


def _on_timm(decoder: str, paper: str) -> Architecture:
    def build(settings: EncoderSettings, outputs: Outputs) -> "nn.Module":
        from woodseg.models.networks.baselines import build_baseline

        return build_baseline(decoder, settings.encoder, len(outputs.names))

    slim = "hrnet_w18_small" if decoder == "hrnet" else "resnet10t"
    return Architecture(build, {"paper": EncoderSettings(paper), "slim": EncoderSettings(slim)})


_SLIM_CELLNET = CellNetSettings((24, 24), (48, 64, 96, 128), stride=4, skips=True, refines=True)
_SLIM_DAFNET = DAFNetSettings(
    widths=(16, 32, 64, 96, 128),
    node_widths=(16, 32, 48, 64),
    node_kernels=(1, 3),
    last_node_kernels=(1, 3, 3),
    stride=2,
    batch_norm=True,
    guided=True,
)
_PLAIN: dict[str, Any] = {"cbam": False, "dcam": False, "dense_skips": False}

ARCHITECTURES = {
    "dafnet": Architecture(_dafnet, {"paper": DAFNetSettings(), "slim": _SLIM_DAFNET}),
    "cellnet": Architecture(_cellnet, {"paper": CellNetSettings(), "slim": _SLIM_CELLNET}),
    "unet": Architecture(
        _dafnet,
        {
            "paper": DAFNetSettings(node_kernels=(3, 3), last_node_kernels=(3, 3), **_PLAIN),
            "slim": replace(_SLIM_DAFNET, **_PLAIN),
        },
    ),
    "segnet": Architecture(
        _segnet, {"paper": SegNetSettings(), "slim": SegNetSettings((16, 32, 64, 96, 128))}
    ),
    "unetpp": _on_timm("UnetPlusPlus", "resnet34"),
    "deeplabv3plus": _on_timm("DeepLabV3Plus", "resnet50"),
    "pspnet": _on_timm("PSPNet", "resnet50"),
    "hrnet": _on_timm("hrnet", "hrnet_w32"),
}

"""The sizes and switches of each network. Imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DAFNetSettings:
    """The defaults are the paper's network."""

    widths: tuple[int, ...] = (64, 128, 256, 512, 512)
    node_widths: tuple[int, ...] = (64, 128, 256, 512)
    node_kernels: tuple[int, ...] = (3, 3, 3)
    last_node_kernels: tuple[int, ...] = (3, 3, 3)
    stride: int = 1  # 2 folds each 2 x 2 pixels into channels, and unfolds them at the head
    batch_norm: bool = False
    guided: bool = False  # a fourth input: the change in brightness away from the pith, if known
    cbam: bool = True
    dcam: bool = True
    dense_skips: bool = True


@dataclass(frozen=True)
class CellNetSettings:
    """The defaults are the paper's network, at depths that it does not publish."""

    fine_widths: tuple[int, ...] = (64, 64, 64, 64)
    widths: tuple[int, ...] = (64, 64, 64, 64)
    stride: int = 1
    skips: bool = False
    # The fine branch folds pixels by half the stride, and reads the other's last features too.
    refines: bool = False


@dataclass(frozen=True)
class SegNetSettings:
    widths: tuple[int, ...] = (64, 128, 256, 512, 512)


@dataclass(frozen=True)
class EncoderSettings:
    encoder: str  # any of timm's that gives features at several scales

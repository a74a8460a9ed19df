"""The two-stage network of Ergun (2021, doi:10.3233/JIFS-211386)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from woodseg.models.networks.layers import Node, convolutions
from woodseg.models.networks.settings import CellNetSettings


class CellNet(nn.Module):
    """A branch at full resolution beside an encoder-decoder, joined by a third softmax.

    Returns the task's outputs, followed in training by each branch's own class logits.
    """

    def __init__(self, settings: CellNetSettings, classes: int, outputs: int) -> None:
        super().__init__()
        self.settings, self.classes = settings, classes
        widths, folded = settings.widths, settings.stride**2
        self.size_multiple = settings.stride * 2 ** (len(widths) - 1)
        self.fine_stride = settings.stride // 2 if settings.refines else 1
        fine_widths = (3 * self.fine_stride**2, *settings.fine_widths)
        self.fine = nn.Sequential(
            *(convolutions(a, b, [3], True) for a, b in pairwise(fine_widths))
        )
        if settings.refines:
            self.refine = Node(fine_widths[-1:], widths[0], fine_widths[-1], [1, 3], True)
        self.fine_head = nn.Conv2d(fine_widths[-1], classes * self.fine_stride**2, 1)
        self.encoder = nn.ModuleList(
            convolutions(a, b, [3, 3], True) for a, b in pairwise((3 * folded, *widths))
        )
        self.decoder = nn.ModuleList(
            Node([width] * settings.skips, deep, width, [1, 3] if settings.skips else [3], True)
            for deep, width in pairwise(reversed(widths))
        )
        self.deep_head = nn.Conv2d(widths[0], outputs * folded, 1)
        self.joint_head = nn.Conv2d(2 * classes, classes, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.xavier_uniform_(layer.weight)
        # Start as a sharpened sum of the branches, since a plain sum's softmax stays under 0.79.
        votes = self.joint_head.weight.data.zero_()[..., 0, 0]
        votes.diagonal().fill_(7 if settings.refines else 1)
        votes.diagonal(classes).fill_(1 if settings.refines else 7)

    def encode_and_decode(self, images: Tensor) -> Tensor:
        features, skips = F.pixel_unshuffle(images, self.settings.stride), []
        for level, stage in enumerate(self.encoder):
            features = stage(F.max_pool2d(features, 2) if level else features)
            skips.append(features)
        for node, skip in zip(self.decoder, reversed(skips[:-1]), strict=True):
            features = node([skip] * self.settings.skips, features)
        return features

    def forward(self, images: Tensor) -> Tensor:
        features = self.encode_and_decode(images)
        fine = self.fine(F.pixel_unshuffle(images, self.fine_stride))
        fine = self.refine([fine], features) if self.settings.refines else fine
        fine = F.pixel_shuffle(self.fine_head(fine).contiguous(), self.fine_stride)
        outputs = F.pixel_shuffle(self.deep_head(features).contiguous(), self.settings.stride)
        deep, others = outputs.tensor_split([self.classes], 1)
        joint = self.joint_head(torch.cat([fine.softmax(1), deep.softmax(1)], 1)).contiguous()
        return torch.cat([joint, others, fine, deep] if self.training else [joint, others], 1)

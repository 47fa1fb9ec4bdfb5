"""Layers that several networks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def conv(
    before: int, after: int, size: int = 3, stride: int = 1, dilation: int = 1, groups: int = 1
) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU."""
    padding = dilation * (size // 2)
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, padding, dilation, groups, bias=False),
        nn.BatchNorm2d(after),
        nn.ReLU(inplace=True),
    )


def convs(before: int, after: int, count: int = 2) -> nn.Sequential:
    return nn.Sequential(conv(before, after), *(conv(after, after) for _ in range(count - 1)))


def enlarged(x: Tensor, factor: int = 2, mode: str = "nearest") -> Tensor:
    return F.interpolate(x, scale_factor=float(factor), mode=mode)


def joined(*features: Tensor) -> Tensor:
    return torch.cat(features, dim=1)


class Residual(nn.Module):
    """ResNet's basic block. Its parts are named as in ImageNet checkpoints."""

    def __init__(self, before: int, after: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(before, after, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(after)
        self.conv2 = nn.Conv2d(after, after, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(after)
        same = before == after and stride == 1
        self.downsample = nn.Identity() if same else conv(before, after, 1, stride)[:2]

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x)), inplace=True)))
        return F.relu(self.downsample(x) + change, inplace=True)


class Encoder(nn.ModuleList):
    """U-Net's way down: stages with a 2 by 2 pooling between them. Gives every stage's output."""

    def forward(self, x: Tensor) -> list[Tensor]:
        features: list[Tensor] = []
        for stage in self:
            x = stage(F.max_pool2d(x, 2) if features else x)
            features.append(x)
        return features


def encoder(channels: int, widths: Sequence[int]) -> Encoder:
    return Encoder(convs(*pair) for pair in pairwise([channels, *widths]))

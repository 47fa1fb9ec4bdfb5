"""The shipped network, sized for a CPU: 1.4 M parameters, 4.5 GFLOP at 512 px."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from angiometry.training.networks.blocks import Residual, conv, enlarged

WIDTHS = (16, 32, 64, 96, 128)
DEPTHS = (0, 1, 2, 2, 2)


class SmallNet(nn.Module):
    """Never works at full resolution: a strided stem goes down, a sub-pixel head comes back."""

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            nn.Sequential(
                conv(before, after, size=5 if after == WIDTHS[0] else 3, stride=2),
                *(Residual(after, after) for _ in range(depth)),
            )
            for (before, after), depth in zip(pairwise((channels, *WIDTHS)), DEPTHS, strict=True)
        )
        self.narrow = nn.ModuleList(conv(deep, fine, size=1) for fine, deep in pairwise(WIDTHS))
        self.decoder = nn.ModuleList(conv(width, width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 4, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for stage in self.encoder:
            x = stage(x)
            skips.append(x)
        for level in reversed(range(len(self.decoder))):
            x = self.decoder[level](skips[level] + enlarged(self.narrow[level](x)))
        return torch.pixel_shuffle(self.head(x), 2)

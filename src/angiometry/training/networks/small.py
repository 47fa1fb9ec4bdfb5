"""The shipped network, sized for a CPU: 1.4 M parameters, 4.5 GFLOP at 512 px."""

from itertools import pairwise, product
from math import isqrt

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
        return torch.pixel_shuffle(self.head(x), isqrt(self.head.out_channels))

    @torch.no_grad()
    def widen_head(self) -> None:
        """Compute the same logits 4 by 4, not 2 by 2: vector units work on 16 channels at once."""
        narrow, wide = self.head, nn.Conv2d(WIDTHS[0], 16, 4, stride=2, padding=1)
        assert narrow.bias is not None and wide.bias is not None
        filters = wide.weight.zero_().view(2, 2, 2, 2, WIDTHS[0], 4, 4)
        for down, right in product(range(2), repeat=2):
            filters[down, :, right, :, :, down : down + 3, right : right + 3] = (
                narrow.weight.unflatten(0, (2, 2))
            )
        wide.bias.copy_(narrow.bias.view(2, 2).repeat(2, 2).flatten())
        self.head = wide

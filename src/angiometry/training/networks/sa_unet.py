"""SA-UNet (Guo et al. 2020): a small U-Net with DropBlock, and spatial attention at the bottom."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from angiometry.training.networks.blocks import Encoder, joined

WIDTHS = (16, 32, 64, 128)
BLOCK_SIDE = 7
DROPPED = 0.1


class DropBlock(nn.Module):
    """Dropout of whole squares, since a lone pixel's neighbours would stand in for it."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        seeds = (torch.rand(x.shape, device=x.device) < DROPPED / BLOCK_SIDE**2).to(x.dtype)
        kept = 1 - F.max_pool2d(seeds, BLOCK_SIDE, 1, BLOCK_SIDE // 2)
        return x * kept / kept.mean().clamp(min=DROPPED)


class SpatialAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.conv(joined(x.mean(1, keepdim=True), x.amax(1, keepdim=True))).sigmoid()


def _stage(before: int, after: int, between: nn.Module | None = None) -> nn.Sequential:
    first, second = (
        (nn.Conv2d(width, after, 3, padding=1), DropBlock(), nn.BatchNorm2d(after), nn.ReLU())
        for width in (before, after)
    )
    return nn.Sequential(*first, between or nn.Identity(), *second)


class SAUNet(nn.Module):
    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.encoder = Encoder(
            _stage(before, after, SpatialAttention() if after == WIDTHS[-1] else None)
            for before, after in pairwise((channels, *WIDTHS))
        )
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(deep, fine, 3, 2, 1, 1) for fine, deep in pairwise(WIDTHS)
        )
        self.decoder = nn.ModuleList(_stage(2 * width, width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = self.encoder(x)
        for level in reversed(range(len(skips))):
            x = self.decoder[level](joined(self.up[level](x), skips[level]))
        return self.head(x)

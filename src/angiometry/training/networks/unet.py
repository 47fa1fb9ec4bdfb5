"""The U-Net of Ronneberger et al. (2015), and the leg paper's narrower one."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from angiometry.training.networks.blocks import convs, joined

LEVELS = 5


class UNet(nn.Module):
    """With padded convolutions and batch normalisation, as it is built today."""

    def __init__(self, channels: int = 1, width: int = 64, dropout: float = 0) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(LEVELS)]
        self.encoder = nn.ModuleList(convs(*pair) for pair in pairwise([channels, *widths]))
        self.dropout = nn.Dropout(dropout)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * fine, fine, 2, 2) for fine in widths[:-1])
        self.decoder = nn.ModuleList(convs(2 * fine, fine) for fine in widths[:-1])
        self.head = nn.Conv2d(width, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for stage in self.encoder:
            x = stage(F.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        x = self.dropout(x)
        for level in reversed(range(LEVELS - 1)):
            x = self.decoder[level](joined(skips[level], self.up[level](x)))
        # A softmax over two classes is the sigmoid of their difference.
        classes = self.head(x)
        return classes[:, 1:] - classes[:, :1]


class LegUNet(UNet):
    def __init__(self, channels: int = 1) -> None:
        super().__init__(channels, width=32, dropout=0.5)

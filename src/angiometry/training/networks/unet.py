"""U-Net, the leg paper's narrower one, and the two that add more skips: UNet++ and UNet 3+."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from angiometry.training.networks.blocks import conv, convs, encoder, enlarged, joined

LEVELS = 5


def doubling(first: int, levels: int = LEVELS) -> list[int]:
    return [first * 2**level for level in range(levels)]


class UNet(nn.Module):
    """Ronneberger et al. (2015), with padding and batch normalisation as it is built today."""

    def __init__(self, channels: int = 1, width: int = 64, dropout: float = 0) -> None:
        super().__init__()
        widths = doubling(width)
        self.encoder = encoder(channels, widths)
        self.dropout = nn.Dropout(dropout)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * fine, fine, 2, 2) for fine in widths[:-1])
        self.decoder = nn.ModuleList(convs(2 * fine, fine) for fine in widths[:-1])
        self.head = nn.Conv2d(width, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = self.encoder(x)
        x = self.dropout(x)
        for level in reversed(range(len(skips))):
            x = self.decoder[level](joined(skips[level], self.up[level](x)))
        # A softmax over two classes is the sigmoid of their difference.
        classes = self.head(x)
        return classes[:, 1:] - classes[:, :1]


class LegUNet(UNet):
    def __init__(self, channels: int = 1) -> None:
        super().__init__(channels, width=32, dropout=0.5)


class NestedDecoder(nn.Module):
    """UNet++'s grid. Node x(i,j) sees x(i,0) to x(i,j-1) and the enlarged x(i+1,j-1)."""

    def __init__(self, widths: Sequence[int], layers: int) -> None:
        super().__init__()
        self.nodes = nn.ModuleDict(
            {
                f"{i}_{j}": convs(j * widths[i] + widths[i + 1], widths[i], layers)
                for j in range(1, len(widths))
                for i in range(len(widths) - j)
            }
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        """The top row, from x(0,1) on."""
        rows = [[feature] for feature in features]
        for name, node in self.nodes.items():
            i, j = map(int, name.split("_"))
            rows[i].append(node(joined(*rows[i], enlarged(rows[i + 1][j - 1]))))
        return rows[0][1:]


class UNetPlusPlus(nn.Module):
    """Zhou et al. (2018), without deep supervision."""

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        widths = doubling(32)
        self.encoder = encoder(channels, widths)
        self.decoder = NestedDecoder(widths, layers=2)
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.decoder(self.encoder(x))[-1])


class UNet3Plus(nn.Module):
    """Huang et al. (2020), without deep supervision or the classification guide.

    Each decoder stage sees every finer encoder stage and every coarser decoder stage.
    """

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        widths = doubling(64)
        each, total = widths[0], LEVELS * widths[0]
        self.encoder = encoder(channels, widths)
        self.skips = nn.ModuleList(
            nn.ModuleList(
                conv(total if level < source < LEVELS - 1 else widths[source], each)
                for source in range(LEVELS)
            )
            for level in range(LEVELS - 1)
        )
        self.decoder = nn.ModuleList(conv(total, total) for _ in range(LEVELS - 1))
        self.head = nn.Conv2d(total, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        features = self.encoder(x)
        for level, skips in reversed(list(enumerate(self.skips))):
            parts = (
                skip(_rescaled(features[source], source - level))
                for source, skip in enumerate(skips.children())
            )
            features[level] = self.decoder[level](joined(*parts))
        return self.head(features[0])


def _rescaled(x: Tensor, doublings: int) -> Tensor:
    if doublings < 0:
        return F.max_pool2d(x, 2**-doublings)
    return enlarged(x, 2**doublings, "bilinear") if doublings else x

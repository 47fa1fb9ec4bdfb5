"""CA-Net (Gu et al. 2021): a U-Net with attention over positions, channels and scales."""

from torch import Tensor, nn
from torch.nn import functional as F

from angiometry.training.networks.blocks import conv, encoder, enlarged, joined
from angiometry.training.networks.unet import doubling

SCALE_WIDTH = 4
DROPOUT = 0.5


class NonLocal(nn.Module):
    """Lets every position look at every other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Conv2d(width, width // 4, 1) for _ in range(3))
        self.back = conv(width // 4, width, 1)[:2]

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (project(x) for project in self.project)
        affinity = (query.flatten(2).transpose(1, 2) @ key.flatten(2)).softmax(-1)
        return x + self.back((value.flatten(2) @ affinity.transpose(1, 2)).reshape_as(value))


class DualGate(nn.Module):
    """Two attention gates side by side, through which the decoder picks from a skip."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3 * width, width, 1), nn.ReLU(), nn.Conv2d(width, 1, 1), nn.Sigmoid()
            )
            for _ in range(2)
        )
        self.merge = conv(2 * width, width, 1)

    def forward(self, skip: Tensor, below: Tensor) -> Tensor:
        both = joined(skip, enlarged(below, mode="bilinear"))
        return self.merge(joined(*(skip * path(both) for path in self.paths)))


class Squeeze(nn.Sequential):
    """Weights from the mean and from the peak of each channel."""

    def __init__(self, width: int, hidden: int, weights: int) -> None:
        super().__init__(nn.Conv2d(width, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, weights, 1))

    def forward(self, x: Tensor) -> Tensor:
        mean, peak = x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)
        return super().forward(mean).sigmoid() + super().forward(peak).sigmoid()


class ChannelStage(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen = nn.Sequential(conv(2 * width, width), conv(width, 2 * width)[:2])
        self.attention = Squeeze(2 * width, width // 2, 2 * width)
        self.shortcut = conv(2 * width, 2 * width, 1)[:2]
        self.narrow = conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        wide = self.widen(x)
        return self.narrow(F.relu(wide * self.attention(wide) + self.shortcut(x)))


class ScaleAttention(nn.Module):
    """Weighs the decoder's scales, for the whole image and then for each pixel."""

    def __init__(self, scales: int) -> None:
        super().__init__()
        width = scales * SCALE_WIDTH
        self.overall = Squeeze(width, scales, scales)
        self.local = nn.Sequential(conv(width, scales), nn.Conv2d(scales, scales, 1), nn.Sigmoid())
        self.merge = conv(width, SCALE_WIDTH)

    def forward(self, scales: list[Tensor]) -> Tensor:
        def weighed(weights: Tensor) -> Tensor:
            return joined(*(scale * weights[:, i : i + 1] for i, scale in enumerate(scales)))

        x = joined(*scales)
        overall = self.overall(x) / 2
        chosen = weighed(overall)
        return self.merge(x + chosen + weighed(overall * self.local(chosen)))


class CANet(nn.Module):
    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        widths = doubling(16)
        fine = widths[:-1]
        self.encoder = encoder(channels, widths)
        self.dropout = nn.Dropout2d(DROPOUT)
        self.non_local = NonLocal(widths[-1])
        self.gates = nn.ModuleDict({str(level): DualGate(widths[level]) for level in (1, 2)})
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in fine)
        self.decoder = nn.ModuleList(ChannelStage(width) for width in fine)
        self.sides = nn.ModuleList(nn.Conv2d(width, SCALE_WIDTH, 1) for width in fine)
        self.scales = ScaleAttention(len(fine))
        self.head = nn.Conv2d(SCALE_WIDTH, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = self.encoder(x)
        x, scales = self.dropout(x), []
        for level in reversed(range(len(skips))):
            skip = skips[level]
            if str(level) in self.gates:
                skip = self.gates[str(level)](skip, x)
            x = joined(skip, self.up[level](x))
            if level == len(skips) - 1:
                x = self.dropout(self.decoder[level](self.non_local(x)))
            else:
                x = self.decoder[level](x)
            scales.append(enlarged(self.sides[level](x), 2**level, "bilinear"))
        return self.head(self.scales(scales))

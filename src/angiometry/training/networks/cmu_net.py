"""CMU-Net (Tang et al. 2023): a U-Net with ConvMixer layers at the bottom and gated skips."""

from torch import Tensor, nn

from angiometry.training.networks.blocks import conv, convs, encoder, enlarged, joined
from angiometry.training.networks.unet import doubling

MIXERS = 7
MIXER_SIDE = 7


class Mixer(nn.Module):
    """Mixes far pixels within each channel, and then the channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        spatial = nn.Conv2d(width, width, MIXER_SIDE, padding=MIXER_SIDE // 2, groups=width)
        self.pixels, self.channels = (
            nn.Sequential(layer, nn.GELU(), nn.BatchNorm2d(width))
            for layer in (spatial, nn.Conv2d(width, width, 1))
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.channels(x + self.pixels(x))


class MultiScaleGate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            [conv(width, width, 1), conv(width, width), conv(width, width, dilation=2)]
        )
        self.vote = conv(len(self.scales) * width, width, 1)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return x + x * self.vote(joined(*(scale(x) for scale in self.scales))).sigmoid()


class CMUNet(nn.Module):
    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        widths = doubling(64)
        self.encoder = encoder(channels, widths)
        self.mixers = nn.Sequential(*(Mixer(widths[-1]) for _ in range(MIXERS)))
        self.gates = nn.ModuleList(MultiScaleGate(width) for width in widths[:-1])
        self.up = nn.ModuleList(conv(2 * width, width) for width in widths[:-1])
        self.decoder = nn.ModuleList(convs(2 * width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = self.encoder(x)
        x = self.mixers(x)
        for level in reversed(range(len(skips))):
            x = joined(self.gates[level](skips[level]), self.up[level](enlarged(x)))
            x = self.decoder[level](x)
        return self.head(x)

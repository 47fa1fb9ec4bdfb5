"""ResNet-34 as an encoder, with DFA-Net, DeepLabv3+ and a U-Net on top of it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from angiometry.training.networks.blocks import Residual, conv, convs, enlarged, joined
from angiometry.training.networks.unet import NestedDecoder

WIDTHS = (64, 64, 128, 256, 512)
DEPTHS = (3, 4, 6, 3)


class ResNet34(nn.Module):
    """Gives five features, at a half to a 32nd of the image's size."""

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, WIDTHS[0], 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(WIDTHS[0])
        for number, depth in enumerate(DEPTHS, 1):
            before, after = WIDTHS[number - 1 : number + 1]
            first = Residual(before, after, stride=1 if number == 1 else 2)
            rest = (Residual(after, after) for _ in range(depth - 1))
            self.add_module(f"layer{number}", nn.Sequential(first, *rest))

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [F.relu(self.bn1(self.conv1(x)))]
        x = F.max_pool2d(features[0], 3, 2, 1)
        for number in range(1, len(WIDTHS)):
            x = self.get_submodule(f"layer{number}")(x)
            features.append(x)
        return features

    def load_imagenet(self, weights: Mapping[str, Tensor]) -> None:
        """Take torchvision's or timm's weights, with the colour filters summed to grey."""
        kept = {name: tensor for name, tensor in weights.items() if not name.startswith("fc.")}
        channels = self.conv1.in_channels
        grey = kept["conv1.weight"].sum(1, keepdim=True) / channels
        self.load_state_dict({**kept, "conv1.weight": grey.repeat(1, channels, 1, 1)})


class DFANet(nn.Module):
    """Each channel, the frame or its CIET image, passes alone through the same network."""

    def __init__(self, channels: int = 2) -> None:
        super().__init__()
        self.channels = channels
        self.encoder = ResNet34()
        self.decoder = NestedDecoder(WIDTHS, layers=3)
        self.alphas = nn.Parameter(torch.full((len(DEPTHS),), 1 / len(DEPTHS)))
        self.head = nn.Conv2d(channels * WIDTHS[0], 4, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        # One batch for both branches, so that they share their normalisation statistics too.
        branches = torch.cat([x[:, index : index + 1] for index in range(self.channels)])
        top_row = self.decoder(self.encoder(branches))
        blended = torch.stack([self.alphas[i] * node for i, node in enumerate(top_row)]).sum(0)
        return torch.pixel_shuffle(self.head(joined(*blended.chunk(self.channels))), 2)


class DeepLabV3Plus(nn.Module):
    """Chen et al. (2018), with an output stride of 16."""

    RATES = (6, 12, 18)
    WIDTH, DETAIL_WIDTH = 256, 48

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.encoder = ResNet34(channels)
        for layer in self.encoder.get_submodule("layer4").modules():
            if isinstance(layer, nn.Conv2d):
                layer.stride = (1, 1)
                if layer.kernel_size == (3, 3):
                    layer.dilation = layer.padding = (2, 2)
        deep, width = WIDTHS[-1], self.WIDTH
        self.pyramid = nn.ModuleList(
            [conv(deep, width, 1), *(conv(deep, width, dilation=rate) for rate in self.RATES)]
        )
        # No batch normalisation here: a batch of one would have nothing to normalise.
        self.whole = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(deep, width, 1), nn.ReLU())
        self.merge = conv((len(self.pyramid) + 1) * width, width, 1)
        self.detail = conv(WIDTHS[1], self.DETAIL_WIDTH, 1)
        self.decoder = convs(width + self.DETAIL_WIDTH, width)
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        _, fine, _, _, deep = self.encoder(x)
        scales = [branch(deep) for branch in self.pyramid]
        context = self.merge(joined(*scales, self.whole(deep).expand_as(scales[0])))
        x = self.decoder(joined(self.detail(fine), enlarged(context, 4, "bilinear")))
        return enlarged(self.head(x), 4, "bilinear")


class ResNetUNet(nn.Module):
    """The usual first choice for a new task, laid out as in segmentation_models.pytorch."""

    DECODER = (256, 128, 64, 32, 16)

    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.encoder = ResNet34(channels)
        below, skips = (WIDTHS[-1], *self.DECODER[:-1]), (*WIDTHS[-2::-1], 0)
        self.decoder = nn.ModuleList(
            convs(deep + skip, width)
            for deep, skip, width in zip(below, skips, self.DECODER, strict=True)
        )
        self.head = nn.Conv2d(self.DECODER[-1], 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = self.encoder(x)
        for stage in self.decoder:
            x = stage(joined(enlarged(x), skips.pop()) if skips else enlarged(x))
        return self.head(x)

"""Every network takes (n, channels, h, w) and gives (n, 1, h, w) vessel logits."""

from collections.abc import Callable

from torch import nn

from angiometry.training.networks.ca_net import CANet
from angiometry.training.networks.cmu_net import CMUNet
from angiometry.training.networks.resnet import DeepLabV3Plus, DFANet, ResNetUNet
from angiometry.training.networks.sa_unet import SAUNet
from angiometry.training.networks.small import SmallNet
from angiometry.training.networks.unet import LegUNet, UNet, UNet3Plus, UNetPlusPlus

NETWORKS: dict[str, Callable[[int], nn.Module]] = {
    "small": SmallNet,
    "dfa-net": DFANet,
    "leg-unet": LegUNet,
    "unet": UNet,
    "deeplabv3+": DeepLabV3Plus,
    "unet++": UNetPlusPlus,
    "sa-unet": SAUNet,
    "unet3+": UNet3Plus,
    "cmu-net": CMUNet,
    "ca-net": CANet,
    "resnet-unet": ResNetUNet,
}
"""Each is built from its number of input channels."""

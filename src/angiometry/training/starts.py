"""Builds a network with the weights that training starts from."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from angiometry.errors import InputError, ModelError
from angiometry.segmentation.model import SHIPPED, load_model
from angiometry.training.export import WEIGHTS
from angiometry.training.losses import LOSSES
from angiometry.training.networks import NETWORKS
from angiometry.training.networks.resnet import ResNet34
from angiometry.training.settings import Settings, check_choice


def channels_of(settings: Settings) -> int:
    return 2 if settings.preparation == "both" else 1


def trained_start(settings: Settings) -> Path | None:
    """The model folder to go on from, if there is one."""
    if settings.start == "scratch" or Path(settings.start).is_file():
        return None
    return SHIPPED if settings.start == "shipped" else Path(settings.start)


def starting_network(settings: Settings) -> nn.Module:
    check_choice("network", settings.network, NETWORKS)
    check_choice("loss", settings.loss, LOSSES)
    torch.manual_seed(settings.seed)
    network = NETWORKS[settings.network](channels_of(settings))
    try:
        if folder := trained_start(settings):
            _check_fits(folder, settings)
            network.load_state_dict(load_file(folder / WEIGHTS))
        elif settings.start != "scratch":
            _encoder(network, settings).load_imagenet(load_file(settings.start))
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(
            f"{settings.start} holds no weights for {settings.network}. Start from a model folder "
            f"with its {WEIGHTS}, from a ResNet-34's safetensors file, or from scratch."
        ) from error
    return network


def _check_fits(folder: Path, settings: Settings) -> None:
    preparation = load_model(folder).preparation
    network = json.loads((folder / "model.json").read_bytes())["network"]
    if (network, preparation) != (settings.network, settings.preparation):
        raise InputError(
            f"The {settings.start} model has --network {network} and --preparation {preparation}. "
            "Use those, or pass --start scratch."
        )


def _encoder(network: nn.Module, settings: Settings) -> ResNet34:
    encoder = network.get_submodule("encoder")
    if not isinstance(encoder, ResNet34):
        raise InputError(
            f"{settings.network} has no ResNet-34 encoder to load a file into. "
            "Start from a model folder, or pass --start scratch."
        )
    return encoder

import numpy as np
import pytest
from labelled import drawn_pair

pytest.importorskip("torch")

import torch

from angiometry.segmentation.preparation import PREPARATIONS, to_unit
from angiometry.segmentation.runtime import Network
from angiometry.training.export import to_onnx
from angiometry.training.losses import LOSSES
from angiometry.training.networks import NETWORKS


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_learns_and_gives_the_same_without_torch(name):
    torch.manual_seed(0)
    image, mask = drawn_pair(0)
    prepared = PREPARATIONS["both" if name == "dfa-net" else "original"](to_unit(image))
    top, left = np.argwhere(mask[16:-16, 16:-16])[0]
    window = np.s_[..., top : top + 32, left : left + 32]
    inputs, target = (
        torch.tensor(np.stack([layer[window], layer[window].swapaxes(1, 2)]), dtype=torch.float32)
        for layer in (prepared, mask[None])
    )
    network = NETWORKS[name](len(prepared))
    optimiser = torch.optim.Adam(network.parameters(), 3e-4, fused=True)
    losses = []
    while len(losses) < 60 and (not losses or losses[-1] > 0.8 * losses[0]):
        optimiser.zero_grad()
        loss = LOSSES["risk+dice"](network(inputs), target, torch.ones_like(target))
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] <= 0.8 * losses[0]
    assert all(weight.grad is not None for weight in network.parameters())

    other_shape = np.ascontiguousarray(prepared[:, :32, :96])
    with torch.no_grad():
        expected = network.eval()(torch.from_numpy(other_shape[None])).sigmoid()[0, 0]
    exported = Network(to_onnx(network, len(prepared))).probability(other_shape)
    np.testing.assert_allclose(exported, expected, atol=2e-3)


def test_the_resnet_unet_has_as_many_weights_as_segmentation_models_pytorchs():
    with torch.device("meta"):
        assert sum(weight.numel() for weight in NETWORKS["resnet-unet"](3).parameters()) == 24436369


@pytest.mark.parametrize(
    ("logit", "target", "factor"), [(-1, 1, 2), (1, 1, 1), (1, 0, 1), (-1, 0, 1)]
)
def test_risk_doubles_only_a_vessel_pixel_that_is_being_missed(logit, target, factor):
    pixel = [torch.full((1, 1, 1, 1), float(value)) for value in (logit, target, 1)]
    assert LOSSES["risk"](*pixel) == pytest.approx(factor * LOSSES["cross-entropy"](*pixel))


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_vanishes_when_right_and_grows_when_wrong(name):
    target = torch.from_numpy(drawn_pair(1)[1]).float()[None, None]
    right, unsure, wrong = (
        LOSSES[name](sureness * (2 * target - 1), target, torch.ones_like(target))
        for sureness in (12, 0, -3)
    )
    assert 0 <= right < 1e-3 < unsure < wrong

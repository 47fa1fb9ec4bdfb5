"""Scores a network in training in the same way that its model folder will be used."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from angiometry.evaluation import dimension_of
from angiometry.segmentation.model import Model
from angiometry.segmentation.prediction import predict
from angiometry.segmentation.runtime import Network
from angiometry.statistics.overlap import overlap
from angiometry.training.loop import mixed_precision
from angiometry.training.settings import Settings

Pair = tuple[np.ndarray, np.ndarray]
"""An image and its boolean mask."""

THRESHOLDS = np.arange(1, 20) / 20
FEWEST_TO_CORRELATE = 3


class TorchNetwork(Network):
    def __init__(self, network: nn.Module) -> None:
        self._network = network.eval()
        self._device = next(network.parameters()).device

    def probability(self, prepared: np.ndarray) -> np.ndarray:
        inputs = torch.from_numpy(prepared[None]).to(self._device)
        with torch.no_grad(), mixed_precision(self._device):
            return self._network(inputs)[0, 0].float().sigmoid().cpu().numpy()


def as_model(network: nn.Module | bytes, settings: Settings) -> Model:
    """A torch network or an ONNX graph, ready for `predict`."""
    return Model(
        network=Network(network) if isinstance(network, bytes) else TorchNetwork(network),
        sha256="",
        preparation=settings.preparation,
        threshold=0.5,
        frame_side=settings.frame_side,
        tile_side=settings.crop if settings.tiled else None,
    )


def predictions(model: Model, pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Each image's probabilities, with its mask."""
    return ((predict(image, model, min(image.shape)), mask) for image, mask in pairs)


def mean_score(model: Model, pairs: Sequence[Pair], score: str = "dice") -> float:
    found = predictions(model, pairs)
    return float(np.mean([overlap(map_ > model.threshold, mask)[score] for map_, mask in found]))


def fractal_threshold(found: Sequence[Pair]) -> tuple[float, float] | None:
    """The leg paper's threshold, and its correlation between the found and the true hausDim.

    `found` holds probabilities and true masks. A threshold that empties a mask is passed over.
    """
    found = [(probability, mask) for probability, mask in found if mask.any()]
    true = [dimension_of(mask, "hausdim") for _, mask in found]
    correlations = {}
    for threshold in THRESHOLDS.tolist():
        own = [dimension_of(probability > threshold, "hausdim") for probability, _ in found]
        if len(own) >= FEWEST_TO_CORRELATE and np.ptp(own) > 0 and np.ptp(true) > 0:
            correlations[threshold] = float(np.corrcoef(own, true)[0, 1])
    return max(correlations.items(), key=lambda item: item[1], default=None)

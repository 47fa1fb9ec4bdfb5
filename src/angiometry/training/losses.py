"""DFA-Net's loss and the ones that its ablation sets against it.

Each takes logits, targets in 0..1, and a weight for each pixel.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

RISK = 2.0
FOCUS = 2.0
FEW_PIXELS = 1200


def cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, weight)


def risk_cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy in which a vessel pixel counts `RISK` times while it is being missed."""
    risk = torch.where(target > 0.5 + logits.sigmoid(), RISK, 1.0)
    return F.binary_cross_entropy_with_logits(logits, target, weight, pos_weight=risk)


def focal(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Lin et al. (2017), without class weights."""
    each = F.binary_cross_entropy_with_logits(logits, target, weight, reduction="none")
    return ((logits.sigmoid() - target).abs() ** FOCUS * each).mean()


def dice(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Over the whole batch, so that an image without vessels has a meaning too."""
    found = logits.sigmoid()
    shared = 2 * (weight * found * target).sum()
    return 1 - (shared + 1) / ((weight * (found**2 + target**2)).sum() + 1)


def crop_dice(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Crop by crop, so that a thin tree, or a speck in an empty crop, is not drowned out."""
    found = logits.sigmoid()
    wrong, total = (
        (weight * part).sum((1, 2, 3)) for part in ((found - target) ** 2, found**2 + target**2)
    )
    return (wrong / (total + FEW_PIXELS)).mean()


LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "risk+dice": lambda *batch: risk_cross_entropy(*batch) + dice(*batch),
    "risk+crop-dice": lambda *batch: risk_cross_entropy(*batch) + crop_dice(*batch),
    "risk": risk_cross_entropy,
    "dice": dice,
    "cross-entropy": cross_entropy,
    "focal": focal,
}

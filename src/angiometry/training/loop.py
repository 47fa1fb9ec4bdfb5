"""The training loop: any network, on a GPU where there is one, and able to go on after a stop."""

import copy
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from angiometry.errors import InputError
from angiometry.training.batches import Batches
from angiometry.training.losses import LOSSES

OPTIMISERS = {
    "adamw": torch.optim.AdamW,
    "adam": torch.optim.Adam,
    "adadelta": torch.optim.Adadelta,
}
WARM_UP = 0.03
# The running mean of the weights spans about this share of the steps taken.
MEAN_SPAN = 0.05
ENDLESS = 10**9


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0
    done: float = 0
    """The share of the run that is over."""
    loss: float = math.nan
    checked: int = 0
    """The step of the last validation."""
    score: float = math.nan
    first: float = math.nan
    """Before the first step, if the network was trained already."""
    best: float = -math.inf


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it would be far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


class Trainer:
    """Trains `network` in place, and leaves it with the weights that `validate` scored highest.

    The run takes `steps`, or else the settings' minutes. It is validated and saved `checks`
    times, and goes on from `checkpoint` if that file exists. A few crops give poor batch
    statistics, so a network that is trained already `keeps_statistics`.
    """

    def __init__(
        self,
        network: nn.Module,
        batches: Batches,
        validate: Callable[[nn.Module], float],
        checkpoint: Path,
        steps: int | None = None,
        checks: int = 10,
        keeps_statistics: bool = False,
    ) -> None:
        self.batches, self.validate, self.checkpoint = batches, validate, checkpoint
        self.settings, self.steps, self.checks = batches.settings, steps, checks
        self.device = best_device()
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.mean, self.best = copy.deepcopy(network).eval(), copy.deepcopy(network)
        self.optimiser = OPTIMISERS[self.settings.optimiser](
            network.parameters(),
            lr=self.settings.learning_rate,
            weight_decay=self.settings.weight_decay,
            foreach=True,
        )
        self.progress = Progress()
        self.keeps_statistics = keeps_statistics

    def run(self) -> Iterator[Progress]:
        """Yield after each step."""
        if self.checkpoint.exists():
            self._restore()
        elif self.keeps_statistics:
            self._check()
            self.progress.first = self.progress.score
        progress = self.progress
        began = time.monotonic() - progress.seconds
        for batch in self._loader():
            if progress.done >= 1:
                break
            checks_made = int(progress.done * self.checks)
            self._step(*(part.to(self.device, non_blocking=True) for part in batch))
            progress.step += 1
            progress.seconds = time.monotonic() - began
            progress.done = min(self._share_done(), 1)
            if int(progress.done * self.checks) > checks_made:
                self._check()
            yield progress
        self.network.load_state_dict(self.best.state_dict())
        self.network.eval()

    def _loader(self) -> DataLoader:
        workers = 0 if self.device.type == "cpu" else min(8, (os.cpu_count() or 1) - 1)
        steps = range(self.progress.step, self.steps or ENDLESS)
        return DataLoader(self.batches, batch_size=None, sampler=steps, num_workers=workers)

    def _share_done(self) -> float:
        if self.steps:
            return self.progress.step / self.steps
        return self.progress.seconds / (60 * (self.settings.minutes or 0))

    def _step(self, inputs: Tensor, targets: Tensor, weights: Tensor) -> None:
        progress, settings = self.progress, self.settings
        torch.manual_seed(settings.seed * ENDLESS + progress.step)
        if settings.anneal:
            factor = min(0.1 + progress.done / WARM_UP, 1, (1 - progress.done) * 1.25)
            self.optimiser.param_groups[0]["lr"] = settings.learning_rate * factor
        self.network.train(not self.keeps_statistics)
        with mixed_precision(self.device):
            logits = self.network(inputs.contiguous(memory_format=torch.channels_last))
        loss = LOSSES[settings.loss](logits.float(), targets, weights)
        value = loss.item()
        if not math.isfinite(value):
            raise InputError(
                f"Training diverged at step {progress.step}. "
                f"Use a lower learning rate than {settings.learning_rate}."
            )
        self.optimiser.zero_grad()
        loss.backward()
        if settings.anneal:
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimiser.step()
        progress.loss = value if math.isnan(progress.loss) else 0.98 * progress.loss + 0.02 * value
        span = max(1, MEAN_SPAN * progress.step) if settings.anneal else 1
        with torch.no_grad():
            for mean, now in zip(self.mean.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(now, 1 / span)

    def _check(self) -> None:
        for mean, now in zip(self.mean.buffers(), self.network.buffers(), strict=True):
            mean.copy_(now)
        self.progress.checked = self.progress.step
        self.progress.score = float(self.validate(self.mean))
        if self.progress.score >= self.progress.best:
            self.progress.best = self.progress.score
            self.best.load_state_dict(self.mean.state_dict())
        state = {name: part.state_dict() for name, part in self._parts().items()}
        unfinished = self.checkpoint.with_suffix(".part")
        torch.save({**state, "progress": asdict(self.progress)}, unfinished)
        unfinished.replace(self.checkpoint)

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, self.device, weights_only=True)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.progress = Progress(**state["progress"])

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {name: getattr(self, name) for name in ("network", "mean", "best", "optimiser")}

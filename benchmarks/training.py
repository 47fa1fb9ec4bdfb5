"""Time to a given Dice on a new kind of labels: ARCADE's, which mark only the main arteries.

The peer is a ResNet-34 U-Net with the layers of segmentation_models.pytorch's, from ImageNet
weights, in our own training loop. RESNET34 names timm/resnet34.a1_in1k's model.safetensors.
"""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from angiometry.io.labels import find_cases
from benchmarks.timing import data_folder, has, report

TARGET_DICE = 0.75
TRAINING_IMAGES, VALIDATION_IMAGES = 100, 20
OUR_STEPS_BETWEEN_CHECKS, PEER_STEPS_BETWEEN_CHECKS = 10, 20
PEER_LEARNING_RATE = 1e-3
# Both follow the schedule of a default run, which is about this long.
STEPS, MOST_MINUTES = 2400, 10


def run() -> None:
    if not has("torch"):
        return
    from angiometry.training.settings import Settings

    folder = data_folder() / "arcade/train"
    cases = find_cases(folder, folder / "named-segments")[: TRAINING_IMAGES + VALIDATION_IMAGES]
    pairs = [case.read() for case in cases]
    work, default = f"Fine-tuning to Dice {TARGET_DICE:.2f}", Settings()
    ours, reached = time_to_target(default, pairs, OUR_STEPS_BETWEEN_CHECKS)
    if not reached:
        print(f"{work}: not reached in {MOST_MINUTES} minutes.")
    elif weights := os.environ.get("RESNET34"):
        peer = replace(default, network="resnet-unet", preparation="original", start=weights)
        peer = replace(peer, learning_rate=PEER_LEARNING_RATE)
        theirs, reached = time_to_target(peer, pairs, PEER_STEPS_BETWEEN_CHECKS)
        report(work, ours, "ResNet-34 U-Net" + ("" if reached else ", stopped short of it"), theirs)
    else:
        report(work, ours)
        print("The ResNet-34 U-Net is skipped: RESNET34 is not set.")


def time_to_target(settings, pairs, steps_between_checks) -> tuple[float, bool]:
    """The seconds spent on training, without validation, and whether the target was reached."""
    from angiometry.training.augmentation import at_working_scale
    from angiometry.training.batches import Batches, Labelled
    from angiometry.training.loop import Trainer
    from angiometry.training.starts import starting_network, trained_start
    from angiometry.training.validation import as_model, mean_score

    examples = [at_working_scale(*pair, settings.frame_side) for pair in pairs[:TRAINING_IMAGES]]
    spent = 0.0
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(
            starting_network(settings),
            Batches([(1, Labelled(examples))], settings),
            lambda _: 0,
            Path(folder) / "checkpoint.pt",
            steps=STEPS,
            checks=0,
            keeps_statistics=trained_start(settings) is not None,
        )
        began = time.perf_counter()
        for progress in trainer.run():
            spent += time.perf_counter() - began
            if progress.step % steps_between_checks == 0:
                dice = mean_score(as_model(trainer.network, settings), pairs[TRAINING_IMAGES:])
                if dice >= TARGET_DICE:
                    return spent, True
            if spent > 60 * MOST_MINUTES:
                break
            began = time.perf_counter()
    return spent, False

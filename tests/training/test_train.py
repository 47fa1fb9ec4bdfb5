import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from labelled import save_set

pytest.importorskip("torch")

from angiometry.errors import OutputError
from angiometry.training.settings import from_preset
from angiometry.training.study import train
from angiometry.training.validation import fractal_threshold

SMALL = {"crop": 64, "frame_side": 128, "batch": 2, "int8": False}
WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "nncf", "onnx", "safetensors"]))
import angiometry
from angiometry.evaluation import evaluate
data, model, out = sys.argv[1:]
angiometry.analyze(f"{data}/images/p0_0.png", model=model).save(out)
print(evaluate(data, models=[model]).overall()["dice"].mean)
"""
WATCHED = """
import sys
outgoing = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: event in outgoing and print(event))
from angiometry.cli import main
main()
"""


def widened(mask):
    return cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Labelled with a habit that the shipped network does not have."""
    folder = tmp_path_factory.mktemp("labels")
    save_set(folder, relabel=widened)
    return folder


def python(code, *arguments, **options):
    line = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_command_learns_a_habit_in_private_and_its_model_needs_no_torch(labels, tmp_path):
    model, home = tmp_path / "model", tmp_path / "home"
    home.mkdir()
    # The libraries' telemetry goes quiet by itself where CI is set.
    plain = {"PATH": os.environ["PATH"], "HOME": str(home), "OMP_NUM_THREADS": "1"}
    options = ["--steps", 40, "--crop", 96, "--frame-side", 128]
    said = python(WATCHED, "train", labels, "-o", model, *options, env=plain)
    assert "12 images of 6 patients" in said
    assert "socket" not in said
    assert not list(home.iterdir())

    record = json.loads((model / "model.json").read_text())["training"]
    assert record["validation_dice"] > record["validation_dice_before"] + 0.05
    names = {file.name for file in model.iterdir()}
    assert names == {"model.json", "model.onnx", "weights.safetensors", "split.csv"}
    assert float(python(WITHOUT_TORCH, labels, model, tmp_path / "out")) > 0.8
    assert list((tmp_path / "out").rglob("mask.png"))


def test_a_stopped_run_goes_on_to_the_same_weights(labels, tmp_path):
    settings, steps = from_preset(steps=4, **SMALL), []

    def stop(_, progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    train(labels, tmp_path / "whole", settings)
    with pytest.raises(KeyboardInterrupt):
        train(labels, tmp_path / "parts", settings, on_step=stop)
    with pytest.raises(OutputError, match="differs in: loss"):
        train(labels, tmp_path / "parts", from_preset(steps=4, loss="dice", **SMALL))
    train(labels, tmp_path / "parts", settings, on_step=lambda _, at: steps.append(at.step))
    assert steps == [4]
    whole, parts = (tmp_path / name / "weights.safetensors" for name in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()
    with pytest.raises(OutputError, match="in use already"):
        train(labels, tmp_path / "parts", settings)


def test_the_leg_papers_protocol_tests_every_patient_once(labels, tmp_path):
    cheap = {"network": "small", "preparation": "local-contrast", "start": "shipped"}
    settings = from_preset("leg-unet", steps=1, folds=2, validation_share=0.4, **cheap, **SMALL)
    outcome = train(labels, tmp_path, settings)
    assert sorted(row["image"] for row in outcome.tested.rows) == sorted(
        file.stem for file in (labels / "images").iterdir()
    )
    assert [one.group for one in outcome.tested.summaries[1:]] == [f"p{n}" for n in range(6)]
    card = json.loads((tmp_path / "fold-2/model.json").read_text())
    assert card["tile_side"] == 64
    assert -1 <= card["training"]["fractal_correlation"] <= 1
    assert (tmp_path / "test/report.html").is_file()


def test_the_fractal_threshold_is_the_one_that_keeps_the_dimension(tmp_path):
    rng, found = np.random.default_rng(0), []
    for mask in save_set(tmp_path, patients=3).values():
        clutter = rng.random(mask.shape) < rng.uniform(0, 0.3)
        sure = rng.random(mask.shape) < rng.uniform(0.02, 1)
        found.append((np.where(mask, np.where(sure, 0.9, 0.17), 0.12 * clutter), mask))
    assert fractal_threshold(found) == pytest.approx((0.15, 1))
    assert fractal_threshold([(0 * map_, mask) for map_, mask in found]) is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--preset best", "fine-tune, dfa-net, leg-unet"),
        ("--network unet", "--start scratch"),
        ("--network vit", "one of small"),
        ("--start nowhere", "no model folder"),
        ("--crop 100", "multiple of 32"),
        ("--steps 5 --minutes 1", "one way"),
        ("--minutes 0", "above 0"),
        ("--folds 7", "too few for 7 folds"),
        ("--threshold fractal", "3 validation images"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_nothing(cli, labels, tmp_path, options, cause):
    call = cli("train", labels, "-o", "model", *options.split())
    assert call.code
    assert cause in call.err
    assert not list(tmp_path.iterdir())

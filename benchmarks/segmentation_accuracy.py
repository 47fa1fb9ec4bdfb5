"""The model card's figures: python -m benchmarks.segmentation_accuracy [MODEL FOLDER]"""

import sys
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

import cv2
import numpy as np

import angiometry
from angiometry.evaluation import SHIPPED, evaluate
from angiometry.io.images import read_image, read_mask
from angiometry.simulation.phantoms import Tube, radiograph
from angiometry.simulation.scenes import faint_tree
from angiometry.statistics.overlap import overlap
from benchmarks.timing import data_folder

SETS = ("ica-nj/val", "dca1/val", "dias/val", "ica-nj/test", "dca1/test", "dias/test", "xcad/test")
# Fixed so that the weights from before the recipe's last stage score 0.70.
FAINT_CONTRAST = 0.092
FAINT_SEED, FAINT_TREES_EACH = 2, 4
FRAMES_BEFORE_INJECTION = 5
NEAR_A_VESSEL_PX = 8

MaskOf = Callable[[object], np.ndarray]


def run(model: str | None = None) -> None:
    data = data_folder()

    def mask_of(image: object) -> np.ndarray:
        return angiometry.segment(image, model=model).mask

    for name in SETS:
        scores = evaluate(data / name, models=[model or SHIPPED], overlays=0).overall()
        dice = scores["dice"]
        others = ("centreline_dice", "auc", "average_precision", "dimension_error")
        print(
            f"{name}: Dice {dice.mean:.4f} ({dice.low:.3f} to {dice.high:.3f}),",
            ", ".join(f"{score} {scores[score].mean:.3f}" for score in others),
        )
    radiographs = [read_image(file) for file in sorted((data / "no-contrast/val").iterdir())]
    print(f"Faint drawn trees: Dice {faint_dice(mask_of, radiographs):.3f}")
    tubes(mask_of)

    files = data / "samples/dicom"
    marked("no-contrast/val", map(mask_of, radiographs))
    cine = mask_of(angiometry.read(files / "cine-96.dcm"))
    marked("cine-96 before the injection", cine[:FRAMES_BEFORE_INJECTION])
    for name in ("leg", "hip"):
        marked(f"bolus-chase/{name} off its tree", off_tree(mask_of, data, name))
    for name in ("lossless-12", "biplane-17", "phantom-with-spacing"):
        marked(name, mask_of(angiometry.read(files / f"{name}.dcm")))


def faint_dice(mask_of: MaskOf, radiographs: list[np.ndarray]) -> float:
    rng = np.random.default_rng(FAINT_SEED)
    trees = (faint_tree(rng, one, FAINT_CONTRAST) for one in FAINT_TREES_EACH * radiographs)
    return float(np.mean([overlap(mask_of(image), truth)["dice"] for image, truth in trees]))


def tubes(mask_of: MaskOf) -> None:
    rng = np.random.default_rng(0)
    for look, flat, blur, photons in (("round", False, 0.8, 2000), ("flat", True, 0.01, 1e9)):
        dice = []
        for diameter, _ in product((3, 6, 12, 24, 40), range(6)):
            tube = Tube(diameter, angle_deg=rng.uniform(0, 180), flat=flat)
            found = mask_of(radiograph(rng, tube, blur=blur, photons=photons))
            dice.append(overlap(found, tube.mask(512))["dice"])
        print(f"Drawn {look} tubes of 3 to 40 px: Dice {np.mean(dice):.3f}, least {min(dice):.3f}")
    whole = []
    for diameter, length, _ in product((13, 25, 40), (25, 70), range(8)):
        image = radiograph(rng, Tube(diameter, 2.5, length, rng.uniform(0, 180)))
        whole.append(cv2.connectedComponents(mask_of(image).view(np.uint8))[0] == 2)
    print(f"Drawn tubes narrowed to 2.5 px: {sum(whole)} of {len(whole)} in one piece")


def off_tree(mask_of: MaskOf, data: Path, name: str) -> Iterable[np.ndarray]:
    """What is marked in each frame away from the drawn tree: on real bones that it has not seen."""
    folder = data / "samples/bolus-chase"
    tree = read_mask(folder / f"{name}-vessels.png").view(np.uint8)
    near = cv2.dilate(tree, np.ones((2 * NEAR_A_VESSEL_PX + 1,) * 2, np.uint8))
    corners = np.genfromtxt(folder / f"{name}-positions.csv", delimiter=",", names=True)
    for mask, corner in zip(mask_of(angiometry.read(folder / f"{name}.dcm")), corners, strict=True):
        shift = np.array([[1, 0, -corner["x"]], [0, 1, -corner["y"]]])
        yield mask & (cv2.warpAffine(near, shift, mask.shape[::-1]) == 0)


def marked(where: str, masks: Iterable[np.ndarray]) -> None:
    shares = [mask.mean() for mask in masks]
    print(f"Marked in {where}: {np.mean(shares):.3%} of pixels, at worst {max(shares):.3%}")


if __name__ == "__main__":
    run(*sys.argv[1:])

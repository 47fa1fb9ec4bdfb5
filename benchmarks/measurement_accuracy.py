"""How true the measurements are: python -m benchmarks.measurement_accuracy [PART...]

Masks come from the shipped network, so run it again when the weights change.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

from angiometry import InputError, analyze, fractal_dimension, measure, segment
from angiometry.datatypes.tree import Tree
from angiometry.measurement.calibration import catheter_spacing
from angiometry.simulation.fractals import known_fractals
from angiometry.simulation.phantoms import Tube, radiograph
from angiometry.simulation.runs import coronary_run, leg_run
from benchmarks.timing import data_folder

SPACING_MM = 0.2
TUBE_COUNT = 120
TREE_SEEDS = range(2000, 2012)
HIT_WITHIN_PX = 10


def shapes() -> None:
    print("| Shape | Truth | Dimension | hausDim |\n|---|---|---|---|")
    for name, (mask, truth) in known_fractals().items():
        ours, paper = (fractal_dimension(mask, method=m).dimension for m in ("sliding", "hausdim"))
        print(f"| {name} | {truth:.3f} | {ours:.3f} | {paper:.3f} |")


def steadiness() -> None:
    """The mean change of the dimension when only the framing of a labelled mask changes."""
    rng = np.random.default_rng(0)
    changes = {
        "Padded": lambda mask: np.pad(mask, ((37, 200), (150, 11))),
        "Turned": lambda mask: _warped(mask, rng.uniform(10, 80), 1),
        "Twice the size": lambda mask: _warped(mask, 0, 2),
        "Stray speck": lambda mask: (
            np.pad(mask, (60, 0)) | np.pad(np.ones((3, 3), bool), (0, len(mask) + 57))
        ),
    }
    print("| Masks | Method | Mean | Spread (SD) |", " | ".join(changes), "|\n" + "|---" * 8 + "|")
    for name in ("ica-nj", "dias"):
        masks = [
            _grey(path) > 127 for path in sorted((data_folder() / name / "test/masks").iterdir())
        ]
        variants = [[mask, *(change(mask) for change in changes.values())] for mask in masks]
        for method in ("sliding", "hausdim"):
            found = np.array(
                [
                    [fractal_dimension(one, method=method).dimension for one in row]
                    for row in variants
                ]
            )
            moves = np.abs(found[:, 1:] - found[:, :1]).mean(axis=0)
            figures = (found[:, 0].mean(), found[:, 0].std(ddof=1), *moves)
            print(
                f"| {name} test ({len(masks)}) | {method} |", *(f"{one:.4f} |" for one in figures)
            )


def tubes(seed: int = 1) -> None:
    errors, missed, extra = [], 0, 0
    for tube, image in simulated_tubes(seed, narrowed=True):
        tree = _measured(image, SPACING_MM)
        missed += not tree.stenoses
        extra += len(tree.stenoses[1:]) + len(tree.occlusions)
        least = tube.least_diameter * SPACING_MM
        percent = 100 * (1 - tube.least_diameter / tube.diameter)
        errors += [(one.least_diameter - least, one.percent - percent) for one in tree.stenoses[:1]]
    least, percent = np.transpose(errors)
    print(f"{TUBE_COUNT} narrowed tubes: {missed} missed, {extra} extra findings")
    print(f"Least diameter: bias {least.mean():+.3f} mm, SD {least.std(ddof=1):.3f} mm")
    print(
        f"Percent: bias {percent.mean():+.2f}, SD {percent.std(ddof=1):.2f}, "
        f"worst {np.abs(percent).max():.1f}, {np.mean(np.abs(percent) <= 3):.0%} within 3 points"
    )
    errors, findings = [], 0
    for tube, image in simulated_tubes(seed, narrowed=False):
        tree = _measured(image, SPACING_MM)
        findings += len(tree.stenoses) + len(tree.occlusions)
        longest = max(tree.branches, key=lambda branch: branch.length, default=None)
        errors += [longest.mean_diameter - tube.diameter * SPACING_MM] if longest else []
    print(
        f"{len(errors)} healthy tubes of {TUBE_COUNT} segmented: {findings} findings; "
        f"diameter's bias {np.mean(errors):+.3f} mm, SD {np.std(errors, ddof=1):.3f} mm"
    )


def trees() -> None:
    """Whole simulated runs through `analyze`, healthy and with one lesion of 65%."""
    for name, draw in (("hearts", coronary_run), ("legs", leg_run)):
        healthy, diseased = (
            [analyze(draw(seed, stenosis=share).frames).tree for seed in TREE_SEEDS]
            for share in (0, 0.65)
        )
        false = [one.percent for tree in healthy for one in tree.stenoses]
        worst = [tree.stenoses[0].percent for tree in diseased if tree.stenoses]
        print(
            f"{len(healthy)} healthy {name}: {len(false)} stenoses, "
            f"{np.sum(np.greater_equal(false, 50))} of them 50% or more, and "
            f"{sum(len(tree.occlusions) for tree in healthy)} occlusions. With a lesion: found in "
            f"{len(worst)}, as {np.mean(worst):.1f}% (SD {np.std(worst, ddof=1):.1f})"
        )


def catheters() -> None:
    rng = np.random.default_rng(1)
    for low, high in ((6, 8), (8, 20)):
        errors = []
        for bore in rng.uniform(0.6, 0.82, 60) * np.tile([0, 1], 30):
            tube = Tube(rng.uniform(low, high), angle_deg=rng.uniform(0, 180), bore=bore)
            image = radiograph(rng, tube, side=200, blur=rng.uniform(0.6, 1), photons=5000)
            with suppress(InputError):
                errors.append(abs(catheter_spacing(image, (100, 100), 3)[0] * tube.diameter - 1))
        print(
            f"Catheters of {low} to {high} px: {len(errors)} of 60 measured, "
            f"the scale off by {np.mean(errors):.1%}, at worst {max(errors):.1%}"
        )


def lesions() -> None:
    """Calls of 50% or more against ARCADE's outlines. Settings were chosen on images 1 to 100."""
    folder = data_folder() / "arcade/stenosis-val"
    coco = json.loads((folder / "annotations.json").read_text())
    totals = np.zeros((2, 4), int)
    for image in coco["images"]:
        outlines = [
            np.reshape(one["segmentation"][0], (-1, 2))
            for one in coco["annotations"]
            if one["image_id"] == image["id"]
        ]
        tree = _measured(_grey(folder / "images" / image["file_name"]))
        calls = [(one.x, one.y) for one in tree.stenoses if one.percent >= 50]
        half = int(int(image["file_name"].removesuffix(".jpg")) > 100)
        totals[half] += hit_count(calls, outlines), len(outlines), len(calls), len(tree.occlusions)
    print("| Images | Lesions | Calls | Recall | Precision | Occlusions |\n" + "|---" * 6 + "|")
    for name, (hits, truth, calls, cut) in zip(("1-100, tuned on", "101-200"), totals, strict=True):
        print(f"| {name} | {truth} | {calls} | {hits / truth:.3f} | {hits / calls:.3f} | {cut} |")


def simulated_tubes(seed: int, narrowed: bool) -> Iterator[tuple[Tube, np.ndarray]]:
    """2.5 to 8 mm wide at any angle. A narrowing takes 30% or more, and leaves 0.5 mm or more."""
    rng = np.random.default_rng([seed, narrowed])
    for _ in range(TUBE_COUNT):
        width = rng.uniform(2.5, 8)
        tube = Tube(
            diameter=width / SPACING_MM,
            least_diameter=rng.uniform(0.5, 0.7 * width) / SPACING_MM if narrowed else None,
            lesion_length=rng.uniform(8, 20) / SPACING_MM,
            angle_deg=rng.uniform(0, 180),
            middle=tuple(rng.uniform(-60, 60, 2)),
        )
        yield (
            tube,
            radiograph(
                rng,
                tube,
                contrast=rng.uniform(0.3, 0.6),
                blur=rng.uniform(0.6, 1.4),
                photons=rng.uniform(1500, 6000),
                logarithmic=rng.random() < 0.5,
            ),
        )


def hit_count(calls: list[tuple[float, float]], outlines: list[np.ndarray]) -> int:
    """Each call takes the nearest lesion that is still free."""
    free = [outline.astype(np.float32) for outline in outlines]
    for call in calls:
        gaps = [-cv2.pointPolygonTest(outline, call, True) for outline in free]
        if gaps and min(gaps) <= HIT_WITHIN_PX:
            del free[int(np.argmin(gaps))]
    return len(outlines) - len(free)


def _measured(image: np.ndarray, spacing_mm: float | None = None) -> Tree:
    found = segment(image)
    return measure(found.mask, image=image, field=found.field, spacing_mm=spacing_mm)


def _grey(path: object) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def _warped(mask: np.ndarray, angle_deg: float, scale: float) -> np.ndarray:
    framed = np.pad(mask, len(mask) // 4) * np.uint8(255)
    framed = cv2.resize(framed, None, fx=scale, fy=scale)
    turn = cv2.getRotationMatrix2D((len(framed) / 2,) * 2, angle_deg, 1)
    return cv2.warpAffine(framed, turn, framed.shape) > 127


PARTS = {part.__name__: part for part in (shapes, steadiness, tubes, trees, catheters, lesions)}


def run(*names: str) -> None:
    for name in names or PARTS:
        print(f"\n## {name}")
        PARTS[name]()


if __name__ == "__main__":
    run(*sys.argv[1:])

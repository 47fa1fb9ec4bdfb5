"""The fractal dimension beside PoreSpy, and `measure` beside scikit-image with skan."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from angiometry import fractal_dimension, measure
from benchmarks.timing import data_folder, has, report, seconds

FRAME_COUNT = 8


def run() -> None:
    peers = {name: has(name) for name in ("porespy", "skan")}
    for size, frames in _inputs():

        def each(work, frames=frames):
            return seconds(lambda: [work(*frame) for frame in frames], repeats=3) / len(frames)

        theirs = each(_porespy) if peers["porespy"] else None
        ours = each(lambda mask, _: fractal_dimension(mask))
        report(f"`fractal_dimension`, {size}", ours, "PoreSpy", theirs)
        theirs = each(_skan) if peers["skan"] else None
        row = partial(report, peer="scikit-image with skan", theirs=theirs)
        row(f"`measure`, mask alone, {size}", each(lambda mask, _: measure(mask)))
        row(
            f"`measure`, with the image, {size}",
            each(lambda mask, image: measure(mask, image=image)),
        )


def _inputs() -> Iterator[tuple[str, list[tuple[np.ndarray, np.ndarray]]]]:
    coronaries = _labelled("ica-nj")
    yield "512 px heart", coronaries
    yield "800 px brain", _labelled("dias")[:3]
    mask, image = (np.tile(np.vstack(part), 2) for part in zip(*coronaries, strict=True))
    yield "4096 by 1024 px", [(mask, image)]


def _labelled(name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    folder = data_folder() / name / "test"
    read = partial(cv2.imread, flags=cv2.IMREAD_GRAYSCALE)
    paths = sorted((folder / "images").iterdir())
    return [
        (read(str(folder / "masks" / f"{path.stem}.png")) > 127, read(str(path)))
        for path in paths[:: len(paths) // FRAME_COUNT]
    ]


def _porespy(mask: np.ndarray, _: np.ndarray) -> object:
    import porespy

    porespy.settings.tqdm["disable"] = True
    return porespy.metrics.boxcount(mask)


def _skan(mask: np.ndarray, _: np.ndarray) -> object:
    """Branches with their lengths and mean radii. It prunes nothing and reads no image."""
    import skan
    from scipy.ndimage import distance_transform_edt
    from skimage.morphology import skeletonize

    radii = skeletonize(mask) * distance_transform_edt(mask)
    return skan.summarize(skan.Skeleton(radii), separator="_")

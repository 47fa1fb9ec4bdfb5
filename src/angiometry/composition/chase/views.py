"""Small copies of the frames, and the filter that leaves only their detail."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

# In pixels of the small copy. Below lies noise; above lie exposure, shading and scatter.
SMOOTHING, DETAIL_WIDTH = 0.8, 7


@dataclass(frozen=True, eq=False)
class Views:
    """A run at a reduced size."""

    images: np.ndarray
    """(n, h, w) float32: logarithms of the frames, or their band-passed details."""
    field: np.ndarray
    factor: int
    """The side of one of these pixels, in the frames' pixels."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.field.shape[0], self.field.shape[1]


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    """Float32 means over squares of `factor` pixels. Incomplete squares are dropped."""
    height, width = (side // factor for side in image.shape)
    image = image[: height * factor, : width * factor].astype(np.float32, copy=False)
    while factor % 2 == 0:  # OpenCV halves much faster than it shrinks by any other factor.
        factor //= 2
        image = cv2.resize(image, (width * factor, height * factor), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA) if factor > 1 else image


def shrunk_field(field: np.ndarray, factor: int) -> np.ndarray:
    """The squares that lie wholly in the field."""
    return shrunk(field, factor) > 0.999


class BandPass:
    """Keeps the detail of a frame's logarithm, without letting the field's rim leak in."""

    def __init__(self, field: np.ndarray) -> None:
        self.inside = field.astype(np.float32)
        self.near = self.inside / np.maximum(_smoothed(self.inside), 1e-3)
        self.wide = self.inside / np.maximum(_widened(self.inside), 1e-3)

    def __call__(self, log: np.ndarray) -> np.ndarray:
        smooth = _smoothed(log * self.inside) * self.near
        return smooth - _widened(smooth) * self.wide


def details_of(logs: Views) -> Views:
    band_pass = BandPass(logs.field)
    return replace(logs, images=np.stack([band_pass(log) for log in logs.images]))


def _smoothed(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (5, 5), SMOOTHING, borderType=cv2.BORDER_CONSTANT)


def _widened(image: np.ndarray) -> np.ndarray:
    box = np.full(DETAIL_WIDTH, 1 / DETAIL_WIDTH, np.float32)
    return cv2.sepFilter2D(image, -1, box, box, borderType=cv2.BORDER_CONSTANT)


def _from_rim(field: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest one outside the field or the frame."""
    framed = np.pad(field, 1).view(np.uint8)
    distances = cv2.distanceTransform(framed, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    # OpenCV's last digit depends on where the array lies in memory. The squares are whole numbers.
    return np.sqrt(np.rint(distances**2))


def fading(field: np.ndarray, width: float, margin: float = 0) -> np.ndarray:
    """Weights that rise smoothly from 0, `margin` inside the rim, to 1 at `width` further in."""
    share = np.clip((_from_rim(field) - margin) / width, 0, 1)
    return (share * share * (3 - 2 * share)).astype(np.float32)


def spread(values: np.ndarray) -> float:
    """The standard deviation about zero of the bulk of the values, whatever the rest do."""
    return 1.4826 * median(np.abs(values))


def median(values: np.ndarray) -> float:
    """Several times as quick as NumPy's on a few hundred values, and 0 for none."""
    middle = values.size // 2
    return float(np.partition(values, middle, axis=None)[middle]) if values.size else 0.0


def extended(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A float32 image whose unknown pixels carry on smoothly from the known ones."""
    return _filled(image * known, known.astype(np.float32))


def _filled(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if weight.min() > 0 or max(weight.shape) <= 2:
        return total / np.maximum(weight, np.float32(1e-30))
    wider = _filled(cv2.pyrDown(total), cv2.pyrDown(weight))
    return total + (1 - weight) * cv2.pyrUp(wider, dstsize=total.shape[::-1])


def enlarged(image: np.ndarray, factor: int) -> np.ndarray:
    """The reverse of `shrunk`."""
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)

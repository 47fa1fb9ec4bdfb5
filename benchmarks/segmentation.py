"""`segment` beside the leg paper's U-Net under ONNX Runtime, and `enhance` beside SciPy's blurs."""

import os
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from angiometry import enhance, read, segment
from angiometry.io.images import read_image
from angiometry.segmentation.enhancement import BETAS
from benchmarks.timing import data_folder, has, report, seconds

PEER = "The leg paper's U-Net, ONNX Runtime"


def run() -> None:
    files = sorted((data_folder() / "xcad/test/images").iterdir())
    frames = np.stack([read_image(file) for file in files])
    unet = _unet() if has("torch") else None
    for size, image in (("512 px", frames[0]), ("5120 by 512 px", np.vstack(frames[:10]))):
        ours = seconds(partial(segment, image), repeats=41)
        report(f"`segment`, {size}", ours, PEER, unet and seconds(partial(unet, image)))
    cine = data_folder() / "samples/dicom/cine-96.dcm"
    report("A cine's file to its 96 masks", seconds(lambda: segment(read(cine))))
    for image in (frames[0], cv2.resize(frames[0], (1024, 1024))):
        blurs = partial(_blurs, image.astype(np.float32))
        ours = seconds(partial(enhance, image))
        report(f"`enhance`, {len(image)} px", ours, "SciPy, its blurs alone", seconds(blurs, 1))


def _unet() -> Callable[[np.ndarray], np.ndarray]:
    """Array to mask, on the whole image at once. Its weights do not affect its speed."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    from angiometry.training.export import INPUT, to_onnx
    from angiometry.training.networks.unet import LegUNet

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumThreads()
    session = onnxruntime.InferenceSession(to_onnx(LegUNet(1)), options)
    return lambda image: session.run(None, {INPUT: image[None, None] / np.float32(255)})[0] > 0


def _blurs(image: np.ndarray) -> list[np.ndarray]:
    return [gaussian_filter(image, beta * 255) for beta in BETAS]

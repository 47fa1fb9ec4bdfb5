"""The whole stitch beside SIFT and RANSAC's registration alone, and how it grows."""

import tracemalloc
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from angiometry import stitch
from angiometry.composition.field import find_field
from angiometry.simulation.runs import leg_run
from benchmarks.stitching_accuracy import sample_run
from benchmarks.timing import report, seconds


def run() -> None:
    runs = {f"{name} sample": sample_run(name)[0] for name in ("leg", "hip")}
    runs |= {f"drawn at {side} px": leg_run(1000, side=side).frames for side in (512, 1024)}
    for name, frames in runs.items():
        theirs = seconds(partial(_sift_and_ransac, frames, find_field(frames)), repeats=1)
        ours = seconds(partial(stitch, frames))
        report(f"`stitch`, {name}, {len(frames)} frames", ours, "SIFT and RANSAC", theirs)
    frames = leg_run(1000, side=1024, frame_count=1000).frames
    for step in (4, 2, 1):
        took = seconds(partial(stitch, frames[::step]), repeats=1)
        tracemalloc.start()
        stitch(frames[::step])
        peak = (tracemalloc.get_traced_memory()[1] + frames[::step].nbytes) / 1e9
        tracemalloc.stop()
        report(f"`stitch`, {len(frames) // step} frames of 1024 px, {peak:.1f} GB of arrays", took)


def _sift_and_ransac(frames: np.ndarray, field: np.ndarray) -> list[np.ndarray]:
    sift, matcher = cv2.SIFT.create(), cv2.BFMatcher()
    inside = cv2.erode(field.view(np.uint8), np.ones((15, 15), np.uint8))
    motions = []
    for before, after in pairwise(sift.detectAndCompute(frame, inside) for frame in frames):
        if min(len(before[0]), len(after[0])) < 2:
            continue
        nearest = matcher.knnMatch(after[1], before[1], k=2)
        good = [best for best, next_best in nearest if best.distance < 0.8 * next_best.distance]
        ends = np.float32([(after[0][m.queryIdx].pt, before[0][m.trainIdx].pt) for m in good])
        if len(good) >= 2:
            motions.append(cv2.estimateAffinePartial2D(ends[:, 0].copy(), ends[:, 1].copy())[0])
    return motions

"""Refuses oversized input from its header, before anything is decoded."""

import psutil

from angiometry.errors import ReadError

LONGEST_SIDE = 16_384
MOST_FRAMES = 10_000
# The rest is left for working on the frames.
MEMORY_SHARE = 0.7


def check_size(frames: int, height: int, width: int, bytes_per_pixel: int) -> None:
    if min(frames, height, width) < 1:
        raise ReadError(f"It holds no image: {frames} frames of {width} by {height} px.")
    if max(height, width) > LONGEST_SIDE:
        raise ReadError(
            f"Its frames are {width} by {height} px. The limit is {LONGEST_SIDE:,} a side."
        )
    if frames > MOST_FRAMES:
        raise ReadError(f"It has {frames:,} frames. The limit is {MOST_FRAMES:,}.")
    needed = frames * height * width * bytes_per_pixel
    allowed = MEMORY_SHARE * psutil.virtual_memory().available
    if needed > allowed:
        raise ReadError(
            f"Decoded, it needs {needed / 1e9:.1f} GB of memory, "
            f"and {allowed / 1e9:.1f} GB can be spared."
        )

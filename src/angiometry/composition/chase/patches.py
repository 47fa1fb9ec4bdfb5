"""Cuts the scene into square patches, and each frame along the same lines."""

import cv2
import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.views import Views

# The band-pass sees only one side of the patient this close to the field's rim.
RIM = 1
# Without revisits, a patch that was out of sight for more frames than this is a new one.
LONGEST_ABSENCE = 2


class Patches:
    """The scene's patches, and those that lie wholly in each frame's field.

    `frame` and `patch` list every pair of a frame and a patch that it shows, frame by frame.
    """

    def __init__(
        self, views: Views, frames: np.ndarray, poses: np.ndarray, side: int, revisits: bool
    ) -> None:
        self._side = side
        self._details = [views.images[index] for index in frames]
        points = rigid.corners(poses, views.shape) / side
        first = np.floor(points.min(axis=1)).astype(int)
        self._columns, self._rows = np.ceil(points.max(axis=1) - first).astype(int).max(axis=0)
        self._poses = rigid.moved(poses, -side * first)
        square = np.ones((side + 1 + 2 * RIM,) * 2, np.uint8)
        room = cv2.erode(views.field.view(np.uint8), square, borderValue=0)
        size, middle = (self._columns, self._rows), (side - 1) / 2
        self._inside = np.array(
            [
                cv2.warpAffine(room, pose, size, flags=cv2.INTER_NEAREST)
                for pose in (self._poses - [0, 0, middle]) / side
            ],
            bool,
        )
        self.frame, row, column = np.nonzero(self._inside)
        cells = np.column_stack([column, row]) + first[self.frame]
        # Numbered along the leg, whichever way it lies.
        extent = np.ptp(first, axis=0) + max(size)
        keys = cells @ ([1, extent[0]] if extent[1] >= extent[0] else [extent[1], 1])
        ranked = np.argsort(keys, kind="stable")
        fresh = np.diff(keys[ranked], prepend=np.nan) != 0
        if not revisits:
            fresh |= np.diff(self.frame[ranked], prepend=0) > LONGEST_ABSENCE
        self.patch = np.empty_like(ranked)
        self.patch[ranked] = np.cumsum(fresh) - 1
        self.centres, self.count = cells[ranked[fresh]] * side + middle, np.count_nonzero(fresh)
        self.numbers = np.split(self.patch, self._inside.sum(axis=(1, 2)).cumsum()[:-1])

    def cut(self, index: int) -> np.ndarray:
        """(k, side²): a frame's view of its patches."""
        side = self._side
        shape = (self._rows * side, self._columns * side)
        placed = rigid.into_scene(self._details[index], self._poses[index], shape)
        tiles = placed.reshape(self._rows, side, self._columns, side).swapaxes(1, 2)
        return tiles[self._inside[index]].reshape(-1, side**2)

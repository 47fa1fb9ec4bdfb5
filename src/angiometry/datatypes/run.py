from dataclasses import dataclass, field

import numpy as np

from angiometry.arrays import Spacing


@dataclass(frozen=True, eq=False)
class Run:
    """The frames of one acquisition, and what its header says about them."""

    frames: np.ndarray = field(repr=False)
    """(n, h, w) of uint8, uint16 or float32, with vessels dark."""
    spacing_mm: Spacing | None = None
    """A pixel's (row, column) size at the patient."""
    spacing_source: str | None = None
    pixel_aspect: float = 1.0
    """A pixel's height over its width, which a header may give without any scale."""
    frame_times_ms: tuple[float, ...] | None = field(default=None, repr=False)
    shutter: np.ndarray | None = field(default=None, repr=False)
    """(h, w), true where the header's shutters and collimators leave the image open."""
    mask_frames: tuple[int, ...] = ()
    """Indices, from 0, of the frames that the header names as free of contrast agent."""
    asks_for_subtraction: bool = False
    """The header recommends viewing the run subtracted. The frames are not subtracted yet."""
    logarithmic: bool = False
    """The values follow the logarithm of the beam's intensity."""
    table_mm: np.ndarray | None = field(default=None, repr=False)
    """(n, 2): the table's (longitudinal, lateral) travel since the first frame. A hint only."""
    rotates: bool = False
    """The positioner moved during the run."""
    inverted: bool = False
    """The stored values were turned over to make the vessels dark."""
    burned_in_text: bool = False
    """The header warns of identifying text in the pixels."""
    encoding: str | None = None
    modality: str | None = None
    machine: str | None = None
    plane: str | None = None
    """Plane "A" or "B" of a biplane acquisition."""
    primary_angle_deg: float | None = None
    secondary_angle_deg: float | None = None
    patient_digest: bytes | None = field(default=None, repr=False)
    """Tells patients apart. A list of identifiers could be matched to it, so it is not saved."""

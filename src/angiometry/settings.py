"""What a user can choose about the analysis of one run."""

import re
from dataclasses import dataclass, fields
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from angiometry.arrays import Spacing, as_spacing
from angiometry.choices import Polarity, StitchMethod, check_choice, check_threshold
from angiometry.errors import InputError

MaskSource = str | PathLike[str] | np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """Frames are counted from 1, and places are (x, y) in pixels from the top left."""

    frame: int | None = None
    """The frame to measure; by default the fullest."""
    frames: tuple[int, int] | None = None
    """The first and last frame to consider."""
    spacing_mm: float | Spacing | None = None
    """A pixel's size at the patient, which overrides the header's."""
    catheter: tuple[float, float, float] | None = None
    """(x, y, French size) of a catheter to take the scale from."""
    region: tuple[int, int, int, int] | MaskSource | None = None
    """What to measure: (x, y, width, height), or a mask."""
    mask: MaskSource | None = None
    """A corrected mask, measured in place of the network's."""
    vessels: Polarity = "auto"
    stitch: bool | None = None
    """By default a run is stitched if its table moves."""
    stitch_method: StitchMethod = "correlation"
    subtract: bool | None = None
    """Whether to subtract the frames that have no contrast agent."""
    model: str | PathLike[str] | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        as_spacing(self.spacing_mm)
        if self.frame is not None and not (isinstance(self.frame, Integral) and self.frame >= 1):
            raise InputError(f"Frames are counted from 1, so there is no frame {self.frame}.")
        if self.frames is not None and not 1 <= self.frames[0] <= self.frames[1]:
            raise InputError("A range of frames runs upwards and is counted from 1, like 1-40.")
        if self.frame and self.stitch:
            raise InputError("Choose either one frame or stitching.")
        if self.spacing_mm is not None and self.catheter is not None:
            raise InputError("Take the scale either from a spacing or from a catheter.")
        check_threshold(self.threshold)
        check_choice("vessels", self.vessels, Polarity)
        check_choice("stitch_method", self.stitch_method, StitchMethod)

    def as_record(self) -> dict[str, Any]:
        """Plain values. Files and arrays stand as "given", since a path may name a patient."""
        record = {}
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            is_file = name in ("region", "mask", "model") and not isinstance(
                value, tuple | list | None
            )
            record[name] = "given" if is_file else np.asarray(value).tolist()
        return record


def parse_frames(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d+)\s*-\s*(\d+)\s*", text, re.ASCII)):
        raise InputError(f'Give frames as FIRST-LAST, like 1-40, not "{text}".')
    return int(found[1]), int(found[2])


def parse_spacing(text: str) -> Spacing | None:
    # With a comma, 0,3 could be one number or two.
    if re.fullmatch(r"\s*\d+,\d+\s*", text):
        raise InputError(f'Write the spacing with a decimal point, like 0.3, not "{text}".')
    found = _numbers(text, (1, 2), "a spacing as MM or ROW,COLUMN, like 0.2")
    return as_spacing((found[0], found[-1]))


def parse_catheter(text: str) -> tuple[float, float, float]:
    x, y, french = _numbers(text, (3,), "a catheter as X,Y,FRENCH, like 120,45,6")
    return x, y, french


def parse_region(text: str) -> tuple[int, int, int, int] | str:
    """A rectangle, or else the name of a mask file."""
    if re.search(r"[^\d\s,;.-]", text):
        return text
    x, y, width, height = map(
        round, _numbers(text, (4,), "a region as X,Y,WIDTH,HEIGHT or a mask file")
    )
    return x, y, width, height


def _numbers(text: str, counts: tuple[int, ...], form: str) -> list[float]:
    pieces = re.split(r"[\s,;x\\]+", text.strip())
    if len(pieces) not in counts or not all(
        re.fullmatch(r"\d+\.?\d*|\.\d+", piece) for piece in pieces
    ):
        raise InputError(f'Give {form}, not "{text}".')
    return [float(piece) for piece in pieces]

"""The values that settings may take. The command line needs them before NumPy loads."""

from typing import Literal, get_args

from angiometry.errors import InputError

Polarity = Literal["auto", "dark", "bright"]
"""How a file shows its vessels."""
StitchMethod = Literal["correlation", "features"]
Grouping = Literal["auto", "run", "cases"]
"""Whether a folder's single frames are told apart by content, one run, or one case each."""
Export = Literal["coco", "nifti", "dicom"]
View = Literal["video", "mosaic", "mask"]
"""What a reader is shown. For a run that was not stitched, its fullest frame is the mosaic."""


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"The threshold must lie between 0 and 1, like 0.5, not {threshold}.")


def check_choice(name: str, value: object, choices: object) -> None:
    if value not in (words := get_args(choices)):
        raise InputError(f"{name} must be one of {', '.join(words)}, not {value!r}.")

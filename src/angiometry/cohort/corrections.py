"""Carries a corrected mask from one call to the next, and keeps it on the image it was drawn on."""

from dataclasses import replace
from pathlib import Path

from angiometry.errors import InputError, ReadError
from angiometry.io.folders import is_unchanged
from angiometry.io.images import read_mask
from angiometry.io.records import Record, digest
from angiometry.settings import Settings

_WAY_OUT = "To drop the correction, move mask.png out of the case's folder."


def with_correction(settings: Settings, folder: Path, earlier: Record | None) -> Settings:
    """The settings, with the mask that was given, kept from before, or edited in its folder."""
    if earlier is None:
        return settings
    if settings.mask is None:
        file = folder / "mask.png"
        is_networks = earlier["mask_source"] == "network"
        if not file.exists() or (is_networks and is_unchanged(file, earlier["files"]["mask.png"])):
            return settings
        try:
            mask = read_mask(file)
        except ReadError as error:
            raise ReadError(f"The case's mask.png was changed. {error} {_WAY_OUT}") from None
        if is_networks and digest(mask) == earlier["mask_sha256"]:
            return settings
        _check_same_image(settings, earlier)
        settings = replace(settings, mask=mask)
    elif _differs(settings, earlier):
        return settings
    # Another network might choose another frame, on which the mask would be wrong.
    is_mosaic = earlier["image_source"] == "mosaic"
    return replace(
        settings,
        frame=earlier["frame"],
        frames=tuple(earlier["frames"]),
        stitch=is_mosaic,
        stitch_method=earlier["settings"]["stitch_method"],
        subtract=earlier["subtracted"] if settings.subtract is None else settings.subtract,
    )


def check_same_run(run_sha256: str, earlier: Record) -> None:
    if earlier["origin"] and run_sha256 != earlier["origin"]["run_sha256"]:
        raise InputError(f"The run has changed since its mask was corrected. {_WAY_OUT}")


def _differs(settings: Settings, earlier: Record) -> bool:
    """Whether the settings ask for another image than the earlier one."""
    is_mosaic = earlier["image_source"] == "mosaic"
    first, last = settings.frames or earlier["frames"]
    in_range = (
        [first, last] == earlier["frames"] if is_mosaic else first <= earlier["frame"] <= last
    )
    return not (
        in_range
        and settings.frame in (None, earlier["frame"])
        and settings.stitch in (None, is_mosaic)
    )


def _check_same_image(settings: Settings, earlier: Record) -> None:
    if _differs(settings, earlier):
        first, last = earlier["frames"]
        image = (
            f"frame {earlier['frame']}"
            if earlier["frame"]
            else f"the mosaic of frames {first}-{last}"
        )
        raise InputError(f"Its corrected mask was drawn on {image}. {_WAY_OUT}")

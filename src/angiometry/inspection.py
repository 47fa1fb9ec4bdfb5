"""What `angiometry info` tells of a run."""

from angiometry.composition.captions import find_captions
from angiometry.datatypes.run import Run
from angiometry.io.records import Record, describe
from angiometry.steps import check_large_enough, exposed_field
from angiometry.still import is_bolus_chase


def facts_about(run: Run) -> Record:
    check_large_enough(run.frames.shape[1:])
    field = exposed_field(run)
    return describe(run) | {
        "pixel_type": run.frames.dtype.name,
        "value_range": [run.frames.min().item(), run.frames.max().item()],
        "spacing_mm": run.spacing_mm,
        "spacing_source": run.spacing_source,
        "field_share": float(field.mean()),
        "table_moves": is_bolus_chase(run, field),
        "has_text": run.burned_in_text
        or bool(find_captions(run.frames[len(run.frames) // 2], field)),
    }


def in_words(facts: Record) -> dict[str, str]:
    rate, spacing = facts["frames_per_second"], facts["spacing_mm"]
    angles = [
        f"{which} {angle:g} degrees"
        for which in ("primary", "secondary")
        if (angle := facts[f"{which}_angle_deg"]) is not None
    ]
    still = "none of the table" if facts["frame_count"] > 1 else None
    moving = "the table moves, so the run is stitched" if facts["table_moves"] else still
    lines = {
        "Encoding": facts["encoding"],
        "Modality": facts["modality"],
        "Machine": facts["machine"],
        "Frames": f"{facts['frame_count']}" + (f", {rate:.3g} a second" if rate else ""),
        "Size": "{frame_width_px} by {frame_height_px} px".format(**facts),
        "Values": "{:g} to {:g}, {}".format(*facts["value_range"], facts["pixel_type"]),
        "Scale": f"{spacing[0]:.4g} by {spacing[1]:.4g} mm ({facts['spacing_source']})"
        if spacing
        else "unknown, so lengths are in pixels unless --spacing or --catheter gives it",
        "Angles": ", ".join(angles),
        "Plane": facts["plane"],
        "Vessels": "bright in the file" if facts["inverted"] else "dark",
        "Field": f"{facts['field_share']:.0%} of the frame is exposed",
        "Motion": "the positioner rotates" if facts["rotates"] else moving,
        "Mask frames": ", ".join(map(str, facts["mask_frames"])),
        "Text": "burned into the pixels" if facts["has_text"] else None,
    }
    return {label: value for label, value in lines.items() if value}

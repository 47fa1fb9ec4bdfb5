"""The commands `analyze` and `demo`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from angiometry.choices import StitchMethod
from angiometry.cli import options
from angiometry.cli.messages import complain, counted, progress_bar, say

if TYPE_CHECKING:
    from angiometry.cohort.running import Cohort

# With more cases than this, only the failed ones get a line each.
MOST_LISTED = 20


def analyze(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Files, or any tree of folders.")
    ],
    out: options.OutFolder,
    frame: options.Frame = None,
    frames: options.Frames = None,
    spacing: Annotated[
        str | None, Option(metavar="MM", help="A pixel's size at the patient: 0.2, or ROW,COLUMN.")
    ] = None,
    catheter: Annotated[
        str | None,
        Option(metavar="X,Y,FRENCH", help="Take the scale from a catheter at this pixel."),
    ] = None,
    region: Annotated[
        str | None,
        Option(metavar="X,Y,W,H", help="Measure only this rectangle, or a mask file's area."),
    ] = None,
    mask: Annotated[
        Path | None,
        Option(metavar="FILE", help="A corrected mask to measure. Later calls keep it."),
    ] = None,
    case_settings: Annotated[
        Path | None, Option(metavar="CSV", help="A table that sets the options above case by case.")
    ] = None,
    vessels: options.Vessels = "auto",
    folders: options.Folders = "auto",
    stitch: Annotated[
        bool | None,
        Option("--stitch/--no-stitch", help="By default, if the table moves.", show_default=False),
    ] = None,
    stitch_method: Annotated[
        StitchMethod, Option(help="The leg paper's is features.")
    ] = "correlation",
    subtract: options.Subtract = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    numbered: Annotated[
        Path | None,
        Option(metavar="KEY.csv", help="Number the cases, and list their files only in this key."),
    ] = None,
    export: Annotated[
        list[str] | None,
        Option(metavar="coco|nifti|dicom", help="Also write masks so. May be repeated."),
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Processes; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
) -> None:
    """Segment and measure every run, with a report for each."""
    from angiometry.cohort.running import analyze_cohort
    from angiometry.settings import (
        Settings,
        parse_catheter,
        parse_frames,
        parse_region,
        parse_spacing,
    )

    settings = Settings(
        frame=frame,
        frames=None if frames is None else parse_frames(frames),
        spacing_mm=None if spacing is None else parse_spacing(spacing),
        catheter=None if catheter is None else parse_catheter(catheter),
        region=None if region is None else parse_region(region),
        mask=mask,
        vessels=vessels,
        stitch=stitch,
        stitch_method=stitch_method,
        subtract=subtract,
        model=model,
        threshold=threshold,
    )
    with progress_bar() as progress:
        cohort = analyze_cohort(
            inputs,
            out,
            settings,
            case_settings=case_settings,
            folders=folders,
            numbered=numbered,
            export=[kind for listed in export or () for kind in listed.lower().split(",")],
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if folders == "auto":
        _tell_grouping(cohort)
    _tell_results(cohort, out)


def demo(out: options.OutFolder) -> None:
    """Draw a coronary run and a leg run, and analyse them."""
    from angiometry.cohort.running import analyze_cohort
    from angiometry.demo import draw_runs

    with progress_bar() as progress:
        files = draw_runs(out / "simulated")
        cohort = analyze_cohort(files, out, progress=progress)
    say(f"Drew {counted(len(files), 'simulated run')} in {out / 'simulated'}.")
    _tell_results(cohort, out)


def _tell_grouping(cohort: "Cohort") -> None:
    measured = {row["case"] for row in cohort.rows if row["status"] != "skipped"}
    runs = [
        source
        for case, source in cohort.sources.items()
        if len(source.files) > 1 and case in measured
    ]
    if runs:
        files = counted(sum(len(source.files) for source in runs), "file")
        say(f"Took {files} as {counted(len(runs), 'run')}. For one case each: --folders cases")
    if apart := sum(source.among_numbered for source in cohort.sources.values()):
        say(
            f"Took {counted(apart, 'numbered picture')} as one case each. "
            "For one run: --folders run"
        )


def _tell_results(cohort: "Cohort", out: Path) -> None:
    rows = [row for row in cohort.rows if row["case"] in cohort.sources]
    for row in rows:
        if row["status"] == "failed":
            complain(_line(row))
        elif len(rows) <= MOST_LISTED:
            say(_line(row))
    for file in cohort.kept:
        say(f"A file of yours was in the way, and is now {file}")
    statuses = Counter(row["status"] for row in rows)
    tally = ", ".join(
        f"{statuses[one]:,} {one}" for one in ("ok", "review", "skipped", "failed") if statuses[one]
    )
    current = f" ({cohort.current:,} up to date)" if cohort.current else ""
    say(f"{counted(len(rows), 'case')}: {tally}{current}. Open {out / 'index.html'}")
    if none_found := statuses["skipped"] == len(rows) and not cohort.copies:
        complain("Error: No angiogram was found.")
    if statuses["failed"] or none_found:
        raise Exit(1)


def _line(row: dict[str, Any]) -> str:
    parts = [f"{row['case']}: {row['status']}."]
    if row["fractal_dimension"] is not None:
        image = f"Frame {row['frame']}" if row["frame"] else "Mosaic"
        worst = row["worst_stenosis_percent"]
        stenosis = f"worst stenosis {worst:.0f}%" if worst else "no stenosis found"
        corrected = ", corrected mask" if row["mask_source"] == "corrected" else ""
        parts.append(
            f"{image}{corrected}, fractal dimension {row['fractal_dimension']:.3f}, {stenosis}."
        )
    return " ".join([*parts, row["reason"] or ""]).strip()

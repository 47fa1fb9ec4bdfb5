"""The commands that do one step alone."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from angiometry.choices import Grouping, StitchMethod
from angiometry.cli import options
from angiometry.cli.messages import complain, counted, say
from angiometry.errors import AngiometryError, InputError, ReadError

if TYPE_CHECKING:
    from angiometry.datatypes.run import Run
    from angiometry.settings import Settings

Pictures = Annotated[
    Path,
    Option(
        "--out",
        "-o",
        metavar="PATH",
        help="A .png for the fullest frame or mosaic; a .tif, .npy or folder for every frame.",
    ),
]


def stitch(
    source: options.Source,
    out: Annotated[
        Path, Option("--out", "-o", metavar="PATH", help="A .png, .tif or .npy file, or a folder.")
    ],
    frames: options.Frames = None,
    method: Annotated[StitchMethod, Option(help="The leg paper's is features.")] = "correlation",
    subtract: options.Subtract = None,
    vessels: options.Vessels = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Join a moving-table run into one image."""
    from angiometry.io.folders import write_all_new
    from angiometry.io.outputs import check_output, mosaic_files
    from angiometry.quality import doubts_about_joins
    from angiometry.settings import Settings, parse_frames
    from angiometry.steps import read
    from angiometry.still import frame_range, stitch_frames

    check_output(out)
    settings = Settings(
        frames=parse_frames(frames) if frames else None, stitch_method=method, subtract=subtract
    )
    run = read(source, vessels=vessels, folders="run")
    mosaic, (first, last) = stitch_frames(run, settings), frame_range(run, settings)
    files = mosaic_files(out, mosaic, first)
    write_all_new(files, overwrite)
    height, width = mosaic.image.shape
    say(
        f"Joined frames {first} to {last} into {width} by {height} px: {', '.join(map(str, files))}"
    )
    for doubt in doubts_about_joins(mosaic, first):
        complain(doubt)


def segment(
    source: options.Source,
    out: Pictures,
    frame: options.Frame = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    vessels: options.Vessels = "auto",
    folders: options.Folders = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Write the vessels' masks."""
    from angiometry.frames import masks_of
    from angiometry.segmentation.model import load_model
    from angiometry.settings import Settings

    load_model(model)
    settings = Settings(frame=frame, model=model, threshold=threshold, vessels=vessels)
    _write_each(masks_of, source, out, settings, folders, overwrite)


def enhance(
    source: options.Source,
    out: Pictures,
    frame: options.Frame = None,
    gamma: Annotated[float, Option(help="The power that the result is raised to.")] = 1.0,
    vessels: options.Vessels = "auto",
    folders: options.Folders = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Write images with their contrast raised by CIET."""
    from functools import partial

    from angiometry.frames import enhanced_images_of
    from angiometry.settings import Settings

    settings = Settings(frame=frame, vessels=vessels)
    _write_each(partial(enhanced_images_of, gamma=gamma), source, out, settings, folders, overwrite)


def _write_each(
    step: Callable[["Run", "Settings", bool], list],
    source: Path,
    out: Path,
    settings: "Settings",
    folders: Grouping,
    overwrite: bool,
) -> None:
    from angiometry.cohort.naming import Names
    from angiometry.io.discovery import runs_at
    from angiometry.io.folders import write_all_new
    from angiometry.io.formats import read_files
    from angiometry.io.outputs import check_output, is_folder, picture_files
    from angiometry.steps import with_dark_vessels

    check_output(out)
    runs = runs_at(source, folders)
    if source.resolve() in out.resolve().parents:
        runs = [run for run in runs if out.resolve() not in run.files[0].resolve().parents]
    if not runs:
        raise ReadError(f"No run was found in {source}.")
    if len(runs) > 1 and not is_folder(out):
        raise InputError(f"{source} holds {len(runs)} runs or pictures, so write to a folder.")
    names, written, failed = Names((run.path.absolute() for run in runs), ()), 0, False
    for run in runs:
        name = names.after(run.path.absolute())
        try:
            shown = with_dark_vessels(read_files(run.files), settings.vessels, in_place=True)
            pictures = step(shown, settings, out.suffix.lower() == ".png")
            write_all_new(picture_files(out, name, pictures), overwrite)
            written += len(pictures)
        except AngiometryError as error:
            complain(f"{name}: failed. {error}")
            failed = True
    if written:
        say(f"Wrote {counted(written, 'picture')} of {counted(len(runs), 'run')} to {out}")
    if failed:
        raise Exit(1)

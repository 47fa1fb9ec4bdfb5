"""Makes the blinded page on which readers score a cohort's cases."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from angiometry.choices import View, check_choice
from angiometry.datatypes.run import Run
from angiometry.errors import InputError, ReadError
from angiometry.frames import frames_without_text
from angiometry.io.discovery import runs_at
from angiometry.io.folders import new_folder
from angiometry.io.formats import read_files
from angiometry.io.images import PICTURE_SUFFIXES, png_bytes, read_image, read_mask
from angiometry.io.ledger import load_ledger
from angiometry.io.records import STUDY_MARKER, Record, load_record, run_digest
from angiometry.io.video import webm_bytes
from angiometry.report.pages import render
from angiometry.report.pictures import display_range, for_display
from angiometry.steps import exposed_field, with_dark_vessels

USUAL_FRAME_RATE = 15

Exhibit = tuple[Record, str, str, bytes]
"""A case's record, the view's name, and the suffix and content of the file that shows it."""


def make_study(
    results: Path,
    out: Path,
    *,
    views: Collection[str] = (),
    runs: Sequence[Path] = (),
    masks: Path | None = None,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> tuple[list[str], list[str], list[str]]:
    """Returns the cases and the views that are shown, and the cases that have no vessels."""
    for view in views:
        check_choice("A view", view, View)
    if "video" in views and not runs:
        raise InputError(
            "Results do not hold the videos. Name the analysed files or folder with --runs."
        )
    chosen = [
        view for view in get_args(View) if (view in views if views else runs or view != "video")
    ]
    entries = [
        one for one in load_ledger(results).entries.values() if one.listed and not one.problem
    ]
    records = [
        record
        for one in entries
        if (record := load_record(results / one.case)) and record["origin"]
    ]
    shown = [record for record in records if record["branch_count"] is not None]
    if not shown:
        raise InputError(f"{results} holds no measured case. Give the folder that analyze wrote.")

    items = []
    with new_folder(out) as folder:
        (folder / STUDY_MARKER).touch()
        for view in chosen:
            exhibits = (
                _videos(shown, runs) if view == "video" else _pictures(shown, results, view, masks)
            )
            for done, (record, name, suffix, content) in enumerate(exhibits, 1):
                code = record["origin"]["study_code"]
                # Nothing in a file's name may tell which files show one case.
                file = hashlib.sha256(f"{code} {name}".encode()).hexdigest()[:16] + suffix
                (folder / file).write_bytes(content)
                items.append({"case": code, "view": name, "file": file})
                progress(f"Preparing each {view}", done, len(shown))
        names = list(dict.fromkeys(item["view"] for item in items))
        items.sort(key=lambda item: item["file"])
        study = hashlib.sha256(repr(items).encode()).hexdigest()[:12]
        (folder / "index.html").write_text(
            render("study.html", items=items, views=names, study=study), "utf-8"
        )
    cases = [record["case"] for record in shown]
    return cases, names, [record["case"] for record in records if record["case"] not in cases]


def _pictures(
    records: list[Record], results: Path, view: str, masks: Path | None
) -> Iterator[Exhibit]:
    for record in records:
        case = record["case"]
        try:
            if view == "mosaic":
                image = read_image(results / case / "image.png")
                name, picture = view, for_display(image, display_range(image, image > image.min()))
            elif masks is None:
                name, picture = view, read_mask(results / case / "mask.png")
            else:
                name, picture = "given mask", read_mask(_given_mask(masks, case))
        except ReadError as error:
            raise ReadError(f"{case}: {error}") from None
        yield record, name, ".png", png_bytes(picture)


def _given_mask(folder: Path, case: str) -> Path:
    files = [folder / f"{case}{suffix}" for suffix in sorted(PICTURE_SUFFIXES)] + [
        folder / case / "mask.png"
    ]
    if found := next(filter(Path.is_file, files), None):
        return found
    raise InputError(f"{folder} has no mask for {case}. Name it {case}.png.")


def _videos(records: list[Record], places: Sequence[Path]) -> Iterator[Exhibit]:
    """Runs are matched to cases by their pixels, since results keep no paths."""
    waiting = {record["origin"]["run_sha256"]: record for record in records}
    starts = {None, *(record["origin"]["fingerprint"] for record in records)}
    # A folder's pictures may have been analysed as one run or as separate cases.
    sources = (
        source
        for how in ("auto", "run", "cases")
        for place in places
        for source in runs_at(place, how)
    )
    for source in sources:
        try:
            run = read_files(source.files) if source.fingerprint in starts else None
        except ReadError:
            continue
        if run and (record := waiting.pop(run_digest(run), None)):
            yield record, "video", *_video(run, record)
        if not waiting:
            return
    cases = ", ".join(record["case"] for record in waiting.values())
    raise InputError(f"The runs of these cases are not among the files given with --runs: {cases}.")


def _video(run: Run, record: Record) -> tuple[str, bytes]:
    """The frames that were analysed, all in one window. A single one is shown as a picture."""
    facts, (first, last) = record["acquisition"], record["frames"]
    run = with_dark_vessels(run, "bright" if facts["inverted"] else "dark", in_place=True)
    frames = frames_without_text(run)[first - 1 : last]
    sampled = frames[:: -(-len(frames) // 8)]
    window = display_range(np.vstack(sampled), np.vstack([exposed_field(run)] * len(sampled)))
    shown = [for_display(frame, window) for frame in frames]
    if len(shown) == 1:
        return ".png", png_bytes(shown[0])
    return ".webm", webm_bytes(shown, facts["frames_per_second"] or USUAL_FRAME_RATE)

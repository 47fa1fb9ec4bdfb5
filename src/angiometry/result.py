"""An analysis that can be saved, and that shows itself in a notebook."""

import json
from collections.abc import Mapping
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from angiometry.datatypes.analysis import Analysis
from angiometry.io import records
from angiometry.io.folders import checksums, finish_writing, write_files
from angiometry.io.images import full_range, png_bytes
from angiometry.io.tables import csv_bytes
from angiometry.report import pictures
from angiometry.report.case import case_page


class Result(Analysis):
    def to_dict(self) -> records.Record:
        """The figures and their provenance, as in `result.json`."""
        return records.to_record(self)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        more_files: Mapping[str, bytes] | None = None,
        origin: Mapping[str, Any] | None = None,
    ) -> list[Path]:
        """Write the case's folder, whole or not at all.

        A file in the way that angiometry did not write is renamed. Returns the new paths of those.
        """
        record = self.to_dict() | {"origin": origin}
        overlay = pictures.overlay(self)
        files = {
            "image.png": png_bytes(full_range(self.image)),
            "mask.png": png_bytes(self.mask),
            "overlay.png": png_bytes(overlay),
            "thumbnail.jpg": pictures.thumbnail_jpeg(overlay),
            "branches.csv": _table(record, "branches", records.BRANCH_COLUMNS),
            "stenoses.csv": _table(record, "stenoses", records.STENOSIS_COLUMNS),
            "report.html": case_page(self, record).encode(errors="replace"),
            **(more_files or {}),
        }
        record["files"] = checksums(files)
        files["result.json"] = json.dumps(record, indent=2, allow_nan=False).encode()
        return write_files(Path(folder), files, _replaceable_files(Path(folder)))

    def _repr_html_(self) -> str:
        page = escape(case_page(self, self.to_dict()))
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 820px; border: 0"></iframe>'


def _table(record: records.Record, name: str, columns: tuple[str, ...]) -> bytes:
    return csv_bytes(records.with_unit(columns, record["unit"]), record[name])


def _replaceable_files(folder: Path) -> dict[str, str]:
    finish_writing(folder)
    if (earlier := records.load_record(folder)) is None:
        return {}
    ours = earlier["files"] | checksums({"result.json": json.dumps(earlier, indent=2).encode()})
    if earlier["mask_source"] == "corrected":
        del ours["mask.png"]
    return ours

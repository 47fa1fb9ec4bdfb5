"""Compressed DICOM files beside pydicom, with each of its plug-ins that is installed."""

from functools import partial
from pathlib import Path

import pydicom
from pydicom.pixels import get_decoder, pixel_array

from angiometry import read
from benchmarks.timing import data_folder, has, report, seconds

FILES = ("cine-96", "biplane-17", "lossless-12", "xa1-jlsl", "xa1-j2kr")


def run() -> None:
    has("pylibjpeg")
    for name in FILES:
        file = data_folder() / f"samples/dicom/{name}.dcm"
        syntax = pydicom.dcmread(file, stop_before_pixels=True).file_meta.TransferSyntaxUID
        work = f"`read`, {name}, {syntax.name.split(' (')[0].split(',')[0]}"
        told, guessed = (seconds(partial(read, file, vessels=one)) for one in ("dark", "auto"))
        for plugin, theirs in _plugin_times(file, syntax).items():
            report(work, told, f"pydicom with {plugin}", theirs)
        report(f"{work}, judging its polarity too", guessed)


def _plugin_times(file: Path, syntax: pydicom.uid.UID) -> dict[str, float]:
    return {
        plugin: seconds(partial(pixel_array, file, decoding_plugin=plugin), repeats=3)
        for plugin in get_decoder(syntax).available_plugins
    }

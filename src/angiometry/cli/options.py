"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from angiometry.choices import Grouping, Polarity

Source = Annotated[Path, Argument(metavar="INPUT", help="A file, or a folder of pictures.")]
OutFolder = Annotated[Path, Option("--out", "-o", metavar="FOLDER", help="Where to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Frame = Annotated[int | None, Option(metavar="N", help="The frame to use, counted from 1.")]
Frames = Annotated[
    str | None, Option(metavar="FIRST-LAST", help="Use only these frames, counted from 1.")
]
Vessels = Annotated[Polarity, Option(help="How the file shows its vessels.")]
Folders = Annotated[
    Grouping, Option(help="Whether a folder's pictures are one run, or one case each.")
]
Subtract = Annotated[
    bool | None,
    Option(
        "--subtract/--no-subtract",
        help="Subtract the frames that have no contrast agent.",
        show_default=False,
    ),
]
Model = Annotated[Path | None, Option(metavar="FOLDER", help="A model from `angiometry train`.")]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The probability above which a pixel is vessel.")
]

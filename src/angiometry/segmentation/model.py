"""A model folder: `model.json` says how to use the network in `model.onnx`."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

from angiometry.errors import ModelError
from angiometry.segmentation.preparation import PREPARATIONS
from angiometry.segmentation.runtime import Network

MODEL_FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    sha256: str
    """Of model.onnx."""
    preparation: str
    """A key of `PREPARATIONS`."""
    threshold: float
    frame_side: int
    """The shorter side, in pixels, that frames are brought to."""
    tile_side: int | None
    """Set for a network that was trained on small tiles and must be run on them."""


def load_model(folder: str | PathLike[str] | None = None) -> Model:
    """The model in a folder written by `angiometry train`, or the shipped one."""
    path = SHIPPED if folder is None else Path(folder)
    try:
        stamps = tuple((path / name).stat().st_mtime_ns for name in ("model.json", "model.onnx"))
    except OSError as error:
        raise ModelError(
            f"{path} is no model folder: it needs the model.json and model.onnx "
            "that angiometry train writes."
        ) from error
    return _load(path.absolute(), stamps)


@lru_cache(maxsize=8)
def _load(folder: Path, _stamps: tuple[int, ...]) -> Model:
    onnx = (folder / "model.onnx").read_bytes()
    try:
        card = json.loads((folder / "model.json").read_bytes())
        if card["format_version"] > MODEL_FORMAT or card["preparation"] not in PREPARATIONS:
            raise ModelError(f"{folder} was written by a later angiometry. Upgrade to use it.")
        return Model(
            network=Network(onnx),
            sha256=hashlib.sha256(onnx).hexdigest(),
            preparation=card["preparation"],
            threshold=float(card["threshold"]),
            frame_side=int(card["frame_side"]),
            tile_side=card.get("tile_side"),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder / 'model.json'} is damaged: {error!r}.") from error

"""Fills the page templates. Every page stands alone: no outside scripts, fonts or pictures."""

from base64 import b64encode
from functools import cache
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from angiometry.version import __version__


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(**context)


def picture_uri(picture: np.ndarray, *, lossless: bool = False) -> str:
    """An 8-bit grey, RGB or RGBA picture as a data URI. RGBA is always lossless."""
    if picture.ndim == 3:
        lossless |= picture.shape[-1] == 4
        picture = picture[..., [2, 1, 0, 3][: picture.shape[-1]]]
    kind, options = ("png", []) if lossless else ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, 90])
    encoded = cv2.imencode(f".{kind}", picture, options)[1]
    return f"data:image/{kind};base64,{b64encode(encoded.tobytes()).decode()}"


def figure(value: float | None, decimals: int = 2) -> str:
    return "\N{EN DASH}" if value is None else f"{value:z,.{decimals}f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("angiometry.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["figure"] = figure
    environment.globals["version"] = __version__
    return environment

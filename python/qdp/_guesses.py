"""Tells the user what a reader had to guess."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep
_GUESSES_SHOWN = 10


class DataWarning(UserWarning):
    """qdp had to guess what the data means. The text names the column or line, and what settles it."""

    __module__ = "qdp"


def warn_caller(message: str, category: type[Warning]) -> None:
    """Warns at the nearest line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn(guesses: Iterable[str]) -> None:
    """One DataWarning with a line for each guess, if there is any."""
    lines = list(dict.fromkeys(guesses))
    if len(lines) > _GUESSES_SHOWN:
        lines[_GUESSES_SHOWN:] = [f"and {len(lines) - _GUESSES_SHOWN} more, which a qdp.Dataset has as notes"]
    if lines:
        warn_caller("\n".join(lines), DataWarning)

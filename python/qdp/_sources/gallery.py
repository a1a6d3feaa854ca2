"""What the images of one input share, in however many parts they come."""

import threading
from typing import Any, NamedTuple

import numpy as np


class Model(NamedTuple):
    """The first image, to which the others are held."""

    mode: str
    size: tuple[int, int]  # as Pillow has it, before any resizing
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Gallery:
    def __init__(self) -> None:
        self.model: Model | None = None  # None if the input has no images
        self.turn = threading.Lock()  # for images that are decoded one at a time
        self.decoded_pixels = 0  # by this process itself
        self.may_use_workers = True  # until one fails
        self.room = 0  # the bytes of decoded images that may be kept
        self._taken = 0
        self._taking = threading.Lock()

    def take_room(self, count: int) -> bool:
        with self._taking:
            fits = self._taken + count <= self.room
            self._taken += count if fits else 0
        return fits

"""Images as rows of pixels, decoded by Pillow on the threads that read the source."""

import contextlib
import io
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._errors import DataError, Error, require
from . import matrices
from .gallery import Gallery, Model
from .selection import Selection

# Pillow has more, of which some start other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pbm", ".pgm", ".ppm")

_MODEL_ROWS = 16  # the first that can be decoded among so many is the model
# Smaller images spend their time in Python, so several threads would only fight for the GIL.
_LEAST_PARALLEL_PIXELS = 64 * 64

Fetch = Callable[[int], bytes | None]  # a row's file; called on several threads


class _Images:
    def __init__(
        self, count: int, fetch: Fetch, describe: Callable[[int], str], selection: Selection
    ) -> None:
        self._pillow = require("PIL.Image", "images", "reading images")
        self._operations = require("PIL.ImageOps", "images", "reading images")
        self._count, self._fetch, self._describe = count, fetch, describe
        self._size = selection.image_size
        self._gallery = selection.gallery or Gallery()
        self._kept: tuple[NDArray[Any], NDArray[np.bool_]] | None = (
            None  # pixels, and the rows that have them
        )
        self._keeping = threading.Lock()
        self.model = self._gallery.model = self._gallery.model or self._find_model()

    def _fail(self, row: int, problem: str) -> DataError:
        return DataError(f"{self._describe(row)} {problem}", row)

    def _decode(self, row: int) -> Any:
        contents = self._fetch(row)
        if contents is None:
            raise self._fail(row, "is null")
        try:
            image = self._pillow.open(io.BytesIO(contents), formats=_FORMATS)
            image.load()
            if "exif" in image.info:
                image = self._operations.exif_transpose(image)
            return (
                image.convert("RGBA" if image.has_transparency_data else "RGB")
                if image.mode == "P"
                else image
            )
        except self._pillow.UnidentifiedImageError:
            raise self._fail(row, f"is damaged, or in none of the formats {', '.join(_FORMATS)}") from None
        except (self._pillow.DecompressionBombError, self._pillow.DecompressionBombWarning) as cause:
            raise self._fail(row, f"is past Pillow's limit on pixels: {cause}") from None
        except MemoryError:
            raise
        except Exception as cause:  # Pillow's decoders raise many kinds
            raise self._fail(row, f"is damaged: {cause}") from None

    def _pixels(self, image: Any) -> NDArray[Any]:
        if self._size is not None and image.size != self._size[::-1]:
            image = image.resize(self._size[::-1])
        return np.asarray(image)

    def _find_model(self) -> Model:
        errors = []
        for row in range(min(self._count, _MODEL_ROWS)):
            try:
                image = self._decode(row)
            except Error as error:
                errors.append(error)
                continue
            pixels = self._pixels(image)
            dtype = np.dtype(np.uint8 if pixels.dtype == bool else pixels.dtype.name)
            return Model(image.mode, image.size, pixels.shape, dtype)
        raise DataError(f"row 0: {errors[0]}", 0)

    def _read(self, row: int) -> NDArray[Any]:
        image, model = self._decode(row), self.model
        if image.mode != model.mode:
            raise self._fail(
                row, f"has the mode {image.mode}, but the first has {model.mode}; convert them to one mode"
            )
        if self._size is None and image.size != model.size:
            raise self._fail(
                row,
                f"is {image.height} x {image.width} pixels, but the first is "
                f"{model.size[1]} x {model.size[0]}; resize them with qdp.Dataset(data, image_size=...)",
            )
        return self._pixels(image)

    def _room_to_keep(self) -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
        shape, dtype = (self._count, *self.model.shape), self.model.dtype
        with self._keeping:
            if self._kept is None and self._gallery.take_room(int(np.prod(shape)) * dtype.itemsize):
                self._kept = np.empty(shape, dtype), np.zeros(self._count, bool)
        return self._kept

    def _read_once(self, row: int, pixels: NDArray[Any], is_kept: NDArray[np.bool_]) -> NDArray[Any]:
        if not is_kept[row]:
            pixels[row] = self._read(row)
            is_kept[row] = True
        return pixels[row, ...]

    def fill(self, first: int, window: NDArray[Any]) -> None:
        rows, kept = slice(first, first + len(window)), self._room_to_keep()
        if kept is not None and kept[1][rows].all():
            window[...] = kept[0][rows]
            return
        is_small = self.model.size[0] * self.model.size[1] < _LEAST_PARALLEL_PIXELS
        with self._gallery.turn if is_small else contextlib.nullcontext():
            for row in range(rows.start, rows.stop):
                _native.check_wanted()
                window[row - first] = self._read(row) if kept is None else self._read_once(row, *kept)


def open_images(
    name: str,
    count: int,
    fetch: Fetch,
    describe: Callable[[int], str],
    selection: Selection,
    chunk_rows: int = 0,
) -> _native.Source:
    """There is at least one. `describe` names a row's image in a message."""
    images = _Images(count, fetch, describe, selection)
    shape, dtype = images.model.shape, images.model.dtype
    return matrices.from_windows(name, (count, *shape), dtype.name, images.fill, chunk_rows)

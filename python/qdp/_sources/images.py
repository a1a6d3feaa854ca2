"""Images as rows of pixels, decoded by Pillow on the threads that read the source or by their workers."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._errors import DataError, Error, require
from . import image_decoder, image_workers, matrices
from .gallery import Gallery, Model
from .selection import Selection

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pbm", ".pgm", ".ppm")

_MODEL_ROWS = 16  # the first that can be decoded among so many is the model
# Smaller images hold the GIL for much of their time, so several threads would only fight for it.
_LEAST_THREADED_PIXELS = 128 * 128
_PIXELS_BEFORE_WORKERS = 1 << 21  # take about as long to decode as a worker does to start
_BATCH_ROWS = 256
_LEAST_WORKER_ROWS = 8

Fetch = Callable[[Sequence[int]], Iterator[bytes | None]]  # the files of rising rows; on several threads
_Kept = tuple[NDArray[Any], NDArray[np.bool_]]  # pixels, and the rows that have them


class _Images:
    def __init__(
        self, count: int, fetch: Fetch, describe: Callable[[int], str], selection: Selection
    ) -> None:
        self._pillow = require("PIL.Image", "images", "reading images")
        self._count, self._fetch, self._describe = count, fetch, describe
        self._size = None if selection.image_size is None else selection.image_size[::-1]
        self._gallery = selection.gallery or Gallery()
        self._kept: _Kept | None = None
        self._keeping = threading.Lock()
        self.model = self._gallery.model = self._gallery.model or self._find_model()

    def _fail(self, row: int, problem: str) -> DataError:
        return DataError(f"{self._describe(row)} {problem}", row)

    def _decode(self, row: int) -> Any:
        contents = next(self._fetch([row]))
        if contents is None:
            raise self._fail(row, "is null")
        try:
            return image_decoder.decode(contents)
        except self._pillow.UnidentifiedImageError:
            formats = ", ".join(image_decoder.FORMATS)
            raise self._fail(row, f"is damaged, or in none of the formats {formats}") from None
        except (self._pillow.DecompressionBombError, self._pillow.DecompressionBombWarning) as cause:
            raise self._fail(row, f"is past Pillow's limit on pixels: {cause}") from None
        except MemoryError:
            raise
        except Exception as cause:  # Pillow's decoders raise many kinds
            raise self._fail(row, f"is damaged: {cause}") from None

    def _pixels(self, image: Any) -> NDArray[Any]:
        return np.asarray(image_decoder.resized(image, self._size))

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

    def _room_to_keep(self) -> _Kept | None:
        shape, dtype = (self._count, *self.model.shape), self.model.dtype
        with self._keeping:
            if self._kept is None and self._gallery.take_room(int(np.prod(shape)) * dtype.itemsize):
                self._kept = np.empty(shape, dtype), np.zeros(self._count, bool)
        return self._kept

    def _read_by_worker(self, rows: Sequence[int]) -> NDArray[Any]:
        """The pixels of the first rows, up to any that has something to be said about it."""
        files: list[bytes] = []
        with contextlib.suppress(Error):
            for contents in self._fetch(rows):
                if contents is None:
                    break
                files.append(contents)
        model = self.model
        pixels = image_workers.decode(files, model.mode, self._size or model.size, self._size is not None)
        if pixels is None:
            self._gallery.may_use_workers = False
        return np.frombuffer(pixels or b"", np.uint8).reshape(-1, *model.shape)

    def _read_rows(self, rows: Sequence[int], out: NDArray[Any], first: int) -> None:
        """Writes each to out[row - first]."""
        gallery, pixels = self._gallery, self.model.size[0] * self.model.size[1]
        is_small = pixels < _LEAST_THREADED_PIXELS
        if is_small and self._workers_pay(len(rows)):
            found = self._read_by_worker(rows)
            out[np.array(rows[: len(found)], int) - first] = found
            rows = rows[len(found) :]
        if not rows:
            return
        with gallery.turn if is_small else contextlib.nullcontext():
            for row in rows:
                _native.check_wanted()
                out[row - first] = self._read(row)
            gallery.decoded_pixels += len(rows) * pixels

    def _workers_pay(self, rows: int) -> bool:
        """Not for a small input, nor for a few rows, nor for pixels that are not plain bytes."""
        own_pixels = self._count * self.model.size[0] * self.model.size[1]
        return (
            max(own_pixels, self._gallery.decoded_pixels) >= _PIXELS_BEFORE_WORKERS
            and rows >= _LEAST_WORKER_ROWS
            and self.model.mode in ("L", "LA", "RGB", "RGBA")
            and self._gallery.may_use_workers
            and image_workers.can_help()
        )

    def fill(self, first: int, window: NDArray[Any]) -> None:
        kept, end = self._room_to_keep(), first + len(window)
        for start in range(first, end, _BATCH_ROWS):
            _native.check_wanted()
            stop = min(start + _BATCH_ROWS, end)
            if kept is None:
                self._read_rows(range(start, stop), window, first)
                continue
            pixels, is_kept = kept
            self._read_rows((start + np.flatnonzero(~is_kept[start:stop])).tolist(), pixels, 0)
            is_kept[start:stop] = True
            window[start - first : stop - first] = pixels[start:stop]


def open_images(
    name: str,
    count: int,
    fetch: Fetch,
    describe: Callable[[int], str],
    selection: Selection,
    chunk_rows: int = 0,
) -> _native.Source:
    """`describe` names a row's image in a message."""
    if count == 0:  # as an empty part of a data set is, whose width no image tells
        return matrices.from_array(np.empty((0, 0), np.uint8))
    images = _Images(count, fetch, describe, selection)
    shape, dtype = images.model.shape, images.model.dtype
    return matrices.from_windows(name, (count, *shape), dtype.name, images.fill, chunk_rows)

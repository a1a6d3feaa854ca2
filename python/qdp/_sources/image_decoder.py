"""An image file's pixels, by Pillow. Run as a script, this is a process that decodes them for another.

It imports neither qdp nor NumPy, so that such a process starts quickly and stays small.
"""

import io
import pickle
import select
import sys
import warnings
from typing import Any

# Pillow has more, of which some start other programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")

_IDLE_SECONDS = 5

Size = tuple[int, int]  # width and height, as Pillow has it


def decode(contents: bytes) -> Any:
    from PIL import Image, ImageOps

    image: Any = Image.open(io.BytesIO(contents), formats=FORMATS)
    image.load()
    if "exif" in image.info:
        image = ImageOps.exif_transpose(image)
    if image.mode == "P":
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image


def resized(image: Any, size: Size | None) -> Any:
    return image if size in (None, image.size) else image.resize(size)


def _pixels(files: list[bytes], mode: str, size: Size, resizes: bool) -> bytes:
    """Those of the files before the first that is in any way unusual, which the caller decodes itself."""
    pixels = []
    for contents in files:
        try:
            image = resized(decode(contents), size if resizes else None)
        except Exception:  # Pillow's decoders raise many kinds
            break
        if (image.mode, image.size) != (mode, size):
            break
        pixels.append(image.tobytes())
    return b"".join(pixels)


def _serve() -> None:
    from PIL import Image

    warnings.simplefilter("error")
    while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0]:
        Image.MAX_IMAGE_PIXELS, request = pickle.load(sys.stdin.buffer)
        pickle.dump(_pixels(*request), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()

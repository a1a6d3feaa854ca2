"""Writes Fashion-MNIST's training set as Hugging Face stores it: a Parquet file of PNG images and labels.

    python scripts/fashion_parquet.py OUTPUT [ROWS]

It reads the idx files of Debian's package dataset-fashion-mnist.
"""

import io
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image

import qdp

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def as_png(pixels: NDArray[Any]) -> dict[str, bytes | None]:
    stream = io.BytesIO()
    Image.fromarray(pixels.reshape(28, 28)).save(stream, "PNG")
    return {"bytes": stream.getvalue(), "path": None}


def write(images: NDArray[Any], labels: NDArray[Any], path: Path) -> None:
    column = pa.array(list(map(as_png, images)), pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    pq.write_table(pa.table({"image": column, "label": labels}), path, row_group_size=100)


if __name__ == "__main__":
    rows = slice(int(sys.argv[2]) if len(sys.argv) > 2 else None)
    labels = qdp.read(FOLDER / "train-labels-idx1-ubyte.gz").ravel().astype("int64")
    write(qdp.read(FOLDER / "train-images-idx3-ubyte.gz")[rows], labels[rows], Path(sys.argv[1]))

"""Writes the seeds of the Parquet and Snappy targets. The C tests read them too: value number p is p % 97."""

import decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

SEEDS = Path(__file__).parent / "seeds"
MATRIX = np.arange(24).reshape(6, 4)
LABELS = ["cat", "cattle", None, "dog", "cat", ""]


def save(name, columns, labels=LABELS, **options):
    options = {"store_schema": False, "write_statistics": False, "data_page_version": "1.0"} | options
    pq.write_table(pa.table(columns | {"label": labels}), SEEDS / "parquet" / f"{name}.parquet", **options)


def lists(kind):
    return {"x": pa.array(MATRIX.tolist(), pa.list_(kind))}


def encoded(x, label):
    return {"use_dictionary": False, "column_encoding": {"x.list.element": x, "label": label}}


def main():
    for target in ("parquet", "snappy"):
        (SEEDS / target).mkdir(exist_ok=True)
    save("dictionary", lists(pa.float32()), row_group_size=4, write_page_checksum=True)
    save(
        "pages",
        lists(pa.float64()),
        compression="none",
        use_dictionary=False,
        data_page_size=1,
        write_batch_size=4,
    )
    save(
        "delta",
        lists(pa.int64()),
        compression="none",
        data_page_version="2.0",
        **encoded("DELTA_BINARY_PACKED", "DELTA_BYTE_ARRAY"),
    )
    save(
        "split",
        lists(pa.float32()),
        compression="none",
        **encoded("BYTE_STREAM_SPLIT", "DELTA_LENGTH_BYTE_ARRAY"),
    )

    with_null = MATRIX.tolist()  # so only the levels of a page say which rows it holds
    with_null[0][0] = None
    save(
        "null_pages",
        {"x": with_null},
        compression="zstd",
        use_dictionary=False,
        data_page_size=1,
        write_batch_size=4,
    )

    nested = MATRIX.reshape(6, 2, 2).tolist()
    nested[0][0][0] = None
    save(
        "nested",
        {"x": nested},
        pa.array([-1, 0, None, 3, 4, 5], pa.int8()),
        compression="none",
        store_schema=True,
    )

    table = {
        "a": pa.array(MATRIX[:, 0], pa.uint8()),
        "b": MATRIX[:, 1].astype("float16"),
        "c": pa.array([decimal.Decimal(int(value)) for value in MATRIX[:, 2]], pa.decimal128(20, 2)),
        "s": [{"d": value} for value in MATRIX[:, 3]],
    }
    codecs = {"a": "gzip", "b": "brotli", "c": "zstd", "s.d": "lz4"}
    save("table", table, [True, False, None, True, True, False], compression=codecs)

    pixels = {
        f"p{i}": column for i, column in enumerate(np.arange(120, dtype="float32").reshape(6, 20).T % 97)
    }
    save("pixels", pixels, compression="none")

    members = {
        "type": pa.int8(),
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
    vectors = [(0, 4, [1, 2, 3], [1, 2, 3]), *((1, None, None, row) for row in MATRIX[1:].tolist())]
    save("vectors", {"x": pa.array(vectors, pa.struct(members))}, compression="none", row_group_size=4)

    text = b"".join(b"%d is a number. " % (i * i) + b"ab" * i for i in range(40))
    for name, data in {"text": text, "two_windows": bytes(range(7)) * 10_000}.items():
        (SEEDS / "snappy" / name).write_bytes(pa.compress(data, "snappy", asbytes=True))


if __name__ == "__main__":
    main()

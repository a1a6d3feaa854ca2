"""Seeded Parquet files by every writer, and damage to their pages.

As a script it saves the files, for a machine that lacks the writers: `python stored_pages.py FOLDER COUNT`.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

TYPES = ["float32"] * 4 + ["float64", "float16", "int8", "uint8", "int16", "uint16"]
TYPES += ["int32", "uint32", "int64", "uint64"]


def values(random, count, dtype):
    """Noise, runs, repeats and few values, which between them give every kind of link and block."""
    kind = random.integers(6)
    if kind == 0:
        x = random.random(count) * 100
    elif kind == 1:
        x = random.integers(100, size=count) * (np.repeat(random.random(count // 16 + 1), 16)[:count] < 0.5)
    elif kind == 2:
        x = np.resize(random.random(random.integers(1, 3000)) * 100, count)
        x[random.integers(count, size=count // 50)] = 7
    elif kind == 3:
        x = random.choice(random.random(2 ** random.integers(18)) * 100, count)
    elif kind == 4:
        x = np.repeat(random.integers(100, size=count // 700 + 1), 700)[:count]
    else:
        x = random.normal(size=count).cumsum().round() % 100
    return (x + 1 if dtype[0] == "u" else np.where(x < 20, -1 - x, x)).astype(dtype)


def as_lists(flat, *lengths):
    for length in lengths:
        flat = pa.ListArray.from_arrays(np.arange(0, len(flat) + 1, length, dtype=np.int32), flat)
    return flat


def table(random, count, types, has_lists=True):
    """About `count` values: one column of lists, or a table of numbers and perhaps lists."""
    dtype, shape = random.choice(types), random.integers(4) if has_lists else 2
    if shape < 2:
        lengths = (
            [int(random.choice([1, 3, 8, 50, 784]))] if shape == 0 else random.integers(1, 9, 2).tolist()
        )
        width = int(np.prod(lengths))
        return pa.table({"x": as_lists(values(random, max(1, count // width) * width, dtype), *lengths)})
    widths = [0 if shape == 2 else int(random.integers(4)) for _ in range(random.choice([1, 2, 5, 17, 40]))]
    rows, is_mixed = max(1, count // len(widths)), dtype != "float16" and random.random() < 0.3
    columns = {}
    for i, width in enumerate(widths):
        own = random.choice([name for name in types if name != "float16"]) if is_mixed else dtype
        flat = values(random, rows * max(width, 1), own)
        columns[f"x{i}"] = as_lists(flat, width) if width else flat
    return pa.table(columns)


def by_pyarrow(random, count, path, codec):
    data = table(random, count, TYPES)
    if random.random() < 0.2:
        data = data.cast(pa.schema([field.with_nullable(False) for field in data.schema]))
    encoding = random.integers(5)
    pq.write_table(
        data,
        path,
        compression=codec or "none",
        compression_level=int(random.choice([-3, 1, 3, 9, 19])) if codec == "zstd" else None,
        use_dictionary=bool(encoding > 1),
        use_byte_stream_split=bool(encoding == 0),
        dictionary_pagesize_limit=int(random.choice([2000, 1 << 20])),
        data_page_size=int(random.choice([count // 4 + 100, 1 << 22])),
        data_page_version=random.choice(["1.0", "2.0"]),
        row_group_size=len(data) // random.integers(1, 4) + 1,
        write_page_checksum=bool(random.random() < 0.2),
    )


def by_polars(random, count, path, codec):
    import polars

    data = polars.from_arrow(table(random, count, [name for name in TYPES if name != "float16"]))
    page_bytes = int(random.choice([count + 100, 1 << 20]))
    data.write_parquet(path, compression=codec or "uncompressed", data_page_size=page_bytes)


def by_duckdb(random, count, path, codec):
    import duckdb

    data = table(random, count, [name for name in TYPES if name != "float16"])
    duckdb.from_arrow(data).write_parquet(str(path), compression=codec or "uncompressed")


def by_fastparquet(random, count, path, codec):
    import fastparquet

    data = table(random, count, [name for name in TYPES if name != "float16"], has_lists=False).to_pandas()
    fastparquet.write(str(path), data, compression=codec, has_nulls=bool(random.integers(2)))


WRITERS = {"pyarrow": by_pyarrow, "polars": by_polars, "duckdb": by_duckdb, "fastparquet": by_fastparquet}


def write(folder, writer, seed, count):
    path = Path(folder) / f"{writer}-{seed}.parquet"
    WRITERS[writer](
        np.random.default_rng(seed), count, path, ["snappy", "zstd", "snappy", "zstd", None][seed % 5]
    )
    return path


def damaged(random, path):
    """The file's bytes with a few changed in one chunk, often among the levels and tables at its start."""
    data, metadata = bytearray(path.read_bytes()), pq.read_metadata(path)
    group = metadata.row_group(random.integers(metadata.num_row_groups))
    chunk = group.column(random.integers(metadata.num_columns))
    first = chunk.dictionary_page_offset or chunk.data_page_offset
    end = first + chunk.total_compressed_size
    start = random.choice([first, chunk.data_page_offset])
    reach = min(end - start, random.choice([100, 400, end]))
    for at in start + random.integers(reach, size=random.choice([1, 1, 1, 3])):
        data[at] = random.choice([data[at] ^ 1 << random.integers(8), random.integers(256), 0, 255])
    return data


if __name__ == "__main__":
    for name in WRITERS:
        for number in range(int(sys.argv[2])):
            write(sys.argv[1], name, number, 300_000 if number % 7 == 6 else 6000)

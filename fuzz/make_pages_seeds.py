"""Writes small files with each kind of page and block: seeds of the pages target, and input of C tests."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

SEEDS = Path(__file__).parent / "seeds/pages"


def save(name, columns, **options):
    defaults = {"store_schema": False, "write_statistics": False, "data_page_version": "1.0"}
    pq.write_table(pa.table(columns), SEEDS / f"{name}.parquet", **defaults | options)


def lists(x, dtype):
    return {"x": pa.array(x.astype(dtype).tolist(), pa.list_(pa.from_numpy_dtype(dtype)))}


def main():
    SEEDS.mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    x = 1 + random.geometric(0.1, (60, 20)) * np.repeat(random.integers(2, size=(60, 2)), 10, axis=1)
    plain = {"use_dictionary": False}
    save("snappy", lists(x, "float32"), **plain)
    save("indices", lists(x, "int16"), data_page_version="2.0", data_page_size=500, write_batch_size=400)
    save("zstd", lists(x, "float32"), compression="zstd", compression_level=19, **plain)
    save("zstd_indices", lists(x, "float64"), compression="zstd", row_group_size=40)
    save(
        "zstd_blocks",
        lists(np.tile(x[:9], (200, 1)) + (np.arange(1800) // 40)[:, None], "float64"),
        compression="zstd",
        **plain,
    )
    save("split", lists(x[:9], "float32"), use_byte_stream_split=True, write_page_checksum=True, **plain)
    save("nested", {"x": x[:9].reshape(9, 5, 2, 2).tolist()}, compression="none")
    types = ["uint8", "int32", "float32", "uint64", "float64"]
    table = {f"p{i}": column.astype(types[i % 5]) for i, column in enumerate(x.T[:17])}
    save(
        "table", table, compression={name: ["none", "snappy", "zstd"][i % 3] for i, name in enumerate(table)}
    )
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array((x[:, 0] % 3).astype("int8")))
    save("bool8", {"flag": flags, "x": x[:, 1].astype("float32")}, store_schema=True)


if __name__ == "__main__":
    main()

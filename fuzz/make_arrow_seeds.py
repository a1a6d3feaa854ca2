"""Write fuzz/seeds/ipc and fuzz/seeds/npy. The C tests read the IPC files too.

In each, feature number p of the whole matrix is p % 97, and row r's label is r % 3 or a text for it.
"""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa

SEEDS = Path(__file__).parent / "seeds"
TEXTS = ["a", "bb", "a text too long for a view"]


def matrix(rows, width, dtype="f4"):
    return (np.arange(rows * width) % 97).astype(dtype).reshape(rows, width)


def texts(rows, kind):
    return pa.array([TEXTS[row % 3] for row in range(rows)], kind)


def fixed(values):
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def write(name, columns, batch_rows=None, **options):
    table = pa.table(columns)
    new = pa.ipc.new_stream if name.endswith(".arrows") else pa.ipc.new_file
    with new(SEEDS / "ipc" / name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)


def write_lists():
    rows = matrix(6, 4).tolist()
    write("list.arrow", {"x": pa.array(rows, pa.list_(pa.float32())), "label": texts(6, pa.string())}, 4)
    views = {"x": pa.array(rows, pa.list_view(pa.float64())), "label": texts(6, pa.string_view())}
    write("views_lz4.arrows", views, 4, compression="lz4")
    nested = matrix(6, 4, "i2").reshape(6, 2, 2).tolist()
    nested[0][0][0] = None
    kind = pa.large_list(pa.list_(pa.int16(), 2))
    write("nested_null.arrows", {"x": pa.array(nested, kind)}, use_legacy_format=True)
    tensor = pa.fixed_shape_tensor(pa.float32(), [3, 2], permutation=[1, 0])
    stored = matrix(4, 6).reshape(4, 2, 3).transpose(0, 2, 1).reshape(4, 6)
    write("tensor.arrow", {"x": pa.ExtensionArray.from_storage(tensor, fixed(stored))})
    write("large_zstd.arrows", {"x": fixed(matrix(9700, 16))}, compression="zstd")


def write_tables():
    values = matrix(6, 4, "i8").T
    union = pa.UnionArray.from_sparse(pa.array([0] * 6, pa.int8()), [texts(6, pa.string())])
    mixed = {
        "skipped": union,
        "a": values[0].astype("f2"),
        "b": pa.array([Decimal(int(v)) for v in values[1]], pa.decimal128(30, 20)),
        "c": pa.RunEndEncodedArray.from_arrays(pa.array(range(1, 7), pa.int16()), values[2]),
        "d": values[3].astype("u1"),
        "label": texts(6, pa.string()).dictionary_encode(),
    }
    write("mixed.arrow", mixed, 4)
    inner = pa.StructArray.from_arrays([values[1], texts(6, pa.binary()), values[2]], ["b", "name", "c"])
    nulls_first = pa.array([True] + [False] * 5)
    first = pa.StructArray.from_arrays([values[0], texts(6, pa.string())], ["a", "note"], mask=nulls_first)
    structs = {
        "p": first,
        "q": pa.StructArray.from_arrays([inner, pa.nulls(6), values[3]], ["r", "none", "d"]),
        "label": texts(6, pa.string()),
    }
    write("structs.arrow", structs, 4)
    growing = [pa.DictionaryArray.from_arrays(pa.array([n], pa.int8()), [0, 1, 2][: n + 1]) for n in range(3)]
    deltas = {"x": fixed(matrix(3, 2)), "label": pa.chunked_array(growing)}
    write("deltas.arrows", deltas, emit_dictionary_deltas=True)
    wide = {str(i): column for i, column in enumerate(matrix(9700, 10, "f8").T)}
    write("large_wide_lz4.arrows", wide, compression="lz4")


def write_arrays():
    np.save(SEEDS / "npy" / "matrix.npy", matrix(3, 4))
    np.save(SEEDS / "npy" / "vector.npy", matrix(1, 5, ">c8")[0])
    with open(SEEDS / "npy" / "fortran.npy", "wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(matrix(5, 6, "u2").reshape(5, 2, 3)), (2, 0))


if __name__ == "__main__":
    for folder in ("ipc", "npy"):
        (SEEDS / folder).mkdir(parents=True, exist_ok=True)
    write_lists()
    write_tables()
    write_arrays()

"""Loaders whose checkpoints, as commit 016043a wrote them, are in data/checkpoints.json with what followed.

That file never changes. It is the output of this one, run with that commit's package.
"""

import base64
import hashlib
import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

from numbered import numbered_rows, order_of

STORED = Path(__file__).parent / "data" / "checkpoints.json"
SMALL, LARGE = 211, 6000
SHUFFLE = {"shuffle": True, "seed": 7}
IN_BLOCKS = {**SHUFFLE, "shuffle_bytes": 1000}
# The large files are one compressed page or batch each, for which today's order is a coarser one.
IN_LARGE_BLOCKS = {**SHUFFLE, "shuffle_bytes": 400_000, "batch_size": 500}

CASES = {
    "in order": ("small.parquet", {}),
    "in order, text labels": ("small.csv", {"labels": "name"}),
    "in order, a shard": ("small.parquet", {"rank": 1, "world_size": 3}),
    "in order, a worker": ("small.parquet", {"worker": 1, "worker_count": 2}),
    "in order, drop_last": ("small.parquet", {"drop_last": True, "labels": "y"}),
    "an array": ("array", {**SHUFFLE, "labels": np.arange(SMALL, dtype=np.int16)}),
    "an array, a shard": ("array", {**SHUFFLE, "rank": 2, "world_size": 3, "drop_last": True}),
    "an array, wider states": ("array", {**SHUFFLE, "qubits": 3, "dtype": "complex128"}),
    "full": ("small.parquet", {**SHUFFLE, "labels": "name"}),
    "full, a table": ("table", {**SHUFFLE, "labels": "y", "drop_last": True}),
    "full, a large file": ("large.parquet", {**SHUFFLE, "batch_size": 500}),
    "a kept shard": ("small.csv", {**SHUFFLE, "labels": "y", "rank": 1, "world_size": 2}),
    "a kept worker": ("small.parquet", {**SHUFFLE, "worker": 2, "worker_count": 3}),
    "blocks": ("small.parquet", {**IN_BLOCKS, "labels": "name"}),
    "blocks of .npy, drop_last": ("small.npy", {**IN_BLOCKS, "drop_last": True}),
    "blocks, a shard": ("small.csv", {**IN_BLOCKS, "labels": "name", "rank": 1, "world_size": 2}),
    "blocks, a shard's worker": (
        "small.parquet",
        {**IN_BLOCKS, "rank": 0, "world_size": 2, "worker": 1, "worker_count": 2},
    ),
    "large blocks": ("large.parquet", {**IN_LARGE_BLOCKS, "labels": "name"}),
    "large blocks of Arrow": ("large.arrow", {**IN_LARGE_BLOCKS, "labels": "y", "drop_last": True}),
    "large blocks, a shard": ("large.parquet", {**IN_LARGE_BLOCKS, "rank": 1, "world_size": 2}),
    "a large kept shard": ("large.arrow", {**SHUFFLE, "batch_size": 100, "rank": 3, "world_size": 8}),
}
# These are saved at the start of an epoch, and resumed by a DataLoader's two workers.
TORCH_CASES = {
    "torch, full": ("small.parquet", {**SHUFFLE, "labels": "name"}),
    "torch, large blocks": ("large.parquet", {**IN_LARGE_BLOCKS, "labels": "y"}),
}


def write_inputs(folder):
    import pyarrow as pa
    import pyarrow.feather
    import pyarrow.parquet as pq

    def table(rows, width):
        values = numbered_rows(rows, width)
        values[:, 2:] = np.arange(rows * (width - 2)).reshape(rows, -1) ** 2 % 1009
        columns = {f"x{i}": values[:, i] for i in range(width)}
        return pa.table(
            {**columns, "y": np.arange(rows) * 3, "name": [f"c{4 - row % 5}" for row in range(rows)]}
        )

    small, large = table(SMALL, 4), table(LARGE, 64)
    pq.write_table(small, folder / "small.parquet", row_group_size=90)
    pq.write_table(large, folder / "large.parquet", compression="zstd", use_dictionary=False)
    pyarrow.feather.write_feather(large, folder / "large.arrow", compression="zstd")
    np.save(folder / "small.npy", numbered_rows(SMALL))
    lines = [small.column_names, *(row.values() for row in small.to_pylist())]
    (folder / "small.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return {path.name: path for path in folder.iterdir()} | {"array": numbered_rows(SMALL), "table": small}


def make(kind, inputs, name, keywords):
    keywords = {"batch_size": 10, "device": "cpu", **keywords}
    share = {key: keywords.pop(key) for key in ("worker", "worker_count") if key in keywords}
    if name != "array" and not name.endswith(".npy"):
        keywords["columns"] = [f"x{i}" for i in range(64 if name.startswith("large") else 4)]
    loader = kind(inputs[name], **keywords)
    if share:  # as a DataLoader's worker opens it
        loader._schedule.update(share)
        loader._handle = None
    return loader


def two_epochs(loader):
    """The rest of this epoch and the next: the first rows, and a hash of each batch's rows and labels."""
    batches = [batch for _ in range(2) for batch in loader]
    facts = [
        (order_of([batch]), batch[1].tolist() if isinstance(batch, tuple | list) else None)
        for batch in batches
    ]
    return {
        "first rows": order_of(batches)[:12],
        "all": hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24],
    }


def through_workers(loader):
    import torch

    return two_epochs(torch.utils.data.DataLoader(loader, batch_size=None, num_workers=2))


def record(inputs):
    import qdp.torch

    found = {}
    for case, (name, keywords) in (CASES | TORCH_CASES).items():
        loader = make(qdp.torch.Loader if case in TORCH_CASES else qdp.Loader, inputs, name, keywords)
        loader.set_epoch(3)
        start = loader.state_dict()
        loop = iter(loader)
        next(loop), next(loop)
        state = loader.state_dict()
        del loop
        loader.load_state_dict(state)
        found[case] = {"state": state, "then": two_epochs(loader)}
        if case in TORCH_CASES:
            loader.load_state_dict(start)
            found[case] |= {"start": start, "then, by workers": through_workers(loader)}
    loader = qdp.Loader(
        numbered_rows(12), batch_size=5, labels=list("abcabcabcabc"), shuffle=True, device="cpu"
    )
    loader.set_epoch(2)
    found["a pickle"] = {
        "pickle": base64.b64encode(pickle.dumps(loader, 4)).decode(),
        "then": two_epochs(loader),
    }
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        cases = record(write_inputs(Path(scratch)))
    sys.stdout.write(
        "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in cases.items()) + "\n}\n"
    )

"""The command: runs the benchmarks, and prints each timing and then a table of the targets."""

import argparse
import json
import sys
import tempfile
import traceback
from dataclasses import asdict
from pathlib import Path

import torch

from . import (
    calls,
    circuits,
    datasets,
    feeding,
    fidelity,
    files,
    jax_step,
    kernels,
    mahout,
    pages,
    pennylane_step,
    report,
    training,
)
from .machine import Machine
from .rows import Row

BENCHMARKS = {
    "parquet": files.parquet,
    "fashion": files.fashion,
    "pages": pages.pages,
    "feeding": feeding.feeding,
    "arrays": files.arrays,
    "formats": files.formats,
    "scaling": files.scaling,
    "transform": datasets.transform,
    "split": datasets.split,
    "images": datasets.images,
    "amplitude": kernels.amplitude,
    "encodings": kernels.encodings,
    "cpu-encodings": kernels.cpu_encodings,
    "latency": calls.latency,
    "cold-start": calls.cold_start,
    "training": training.training,
    "gates": circuits.gates,
    "read-outs": circuits.read_outs,
    "first-result": circuits.first_result,
    "jax": jax_step.step,
    "step": circuits.step,
    "cpu-step": circuits.cpu_step,
    "fidelity": fidelity.fidelity,
    "pennylane": pennylane_step.step,
    "mahout": mahout.mahout,
}
NEED_A_GPU = {
    "feeding",
    "pages",
    "amplitude",
    "encodings",
    "latency",
    "gates",
    "read-outs",
    "step",
    "fidelity",
    "mahout",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--shrink", type=int, choices=range(6), default=0, help="halve the inputs this often")
    parser.add_argument("--quick", action="store_true", help="leave out the peers that are slow to set up")
    parser.add_argument("--fashion-mnist", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--json", type=Path, help="write every timing here")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder), arguments.fashion_mnist, arguments.shrink, not arguments.quick)
        print(machine.describe())
        if arguments.shrink:
            print(f"Inputs are 1/{1 << arguments.shrink} of the sizes named, so the targets do not apply.")
        for name in arguments.only:
            if name in NEED_A_GPU and not machine.has_gpu:
                print(f"{name}: skipped, since there is no GPU")
                continue
            try:
                for row in BENCHMARKS[name](machine):
                    print(report.details(row), flush=True)
                    rows.append(row)
            except Exception:
                traceback.print_exc()
                has_failed = True
            if arguments.json:
                record = {"machine": machine.describe(), "rows": [asdict(row) for row in rows]}
                arguments.json.write_text(json.dumps(record, indent=1))
            for path in machine.folder.iterdir():
                path.unlink()
            torch.cuda.empty_cache()
    print(f"\n{report.table(rows)}")
    return has_failed or any(str(row.ours.problem).startswith("wrong") for row in rows)


if __name__ == "__main__":
    sys.exit(main())

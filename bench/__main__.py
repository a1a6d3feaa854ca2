"""Runs the benchmarks, and prints each timing and then a table of the targets."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib import metadata
from pathlib import Path

import qdp

from . import calls, circuits, cpu, datasets, fidelity, files, kernels, loaders, mahout, report, steps
from .inputs import Inputs
from .machine import Machine, find_gpu
from .runner import FORK, Benchmark, Ended, Job

# With whether each needs a GPU. The weightiest come first, in case a run is cut short.
BENCHMARKS: dict[str, tuple[Benchmark, bool]] = {
    "files": (files.files, False),
    "arrays": (files.arrays, False),
    "step-10": (partial(steps.on_gpu, qubits=10, rows=4096, least=5, least_by_jax=5), True),
    "step-6": (partial(steps.on_gpu, qubits=6, rows=256, least=1.5), True),
    "step-16": (partial(steps.on_gpu, qubits=16, rows=256, least=4), True),
    "circuits": (circuits.circuits, True),
    "loaders": (loaders.loaders, False),
    "fidelity": (fidelity.fidelity, True),
    "datasets": (datasets.datasets, False),
    "images": (datasets.images, False),
    "amplitude": (kernels.amplitude, True),
    "encodings": (kernels.encodings, True),
    "cpu-step": (steps.on_one_core, False),
    "mahout": (mahout.mahout, True),
    "cold-start": (calls.cold_start, False),
    "small-calls": (calls.small_calls, True),
    "cpu-states": (cpu.on_one_core, False),
    "cpu": (cpu.on_all_cores, False),
    "scaling": (files.scaling, False),
}
PEERS = {"numpy", "torch", "jax", "pyarrow", "polars", "duckdb", "datasets", "qumat-qdp"}
PEERS |= {"pennylane", "pennylane-lightning", "qiskit", "qiskit-aer"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--shrink", type=int, choices=range(9), default=0, help="halve the inputs this often")
    parser.add_argument("--quick", action="store_true", help="only see that it works: compile no peer")
    parser.add_argument(
        "--patience", type=float, default=900, help="seconds for the preparation, and for each benchmark"
    )
    parser.add_argument("--fashion-mnist", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--json", type=Path, help="write every timing here")
    return parser.parse_args()


def versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PEERS)}
    return {"qdp": qdp.__version__} | {name: package.version for name, package in found.items() if package}


def run(jobs: dict[str, Job], record: report.Record, arguments: argparse.Namespace) -> None:
    began = time.monotonic()
    for name, job in jobs.items():
        try:
            job.wait_until_ready(began + arguments.patience)
        except Ended as error:
            record.failures[name] = f"in its preparation, {error}"
            job.end()
    record.seconds["preparation"] = time.monotonic() - began
    print(f"== preparation: {record.seconds['preparation']:.1f} s")
    for name, job in jobs.items():
        began = time.monotonic()
        try:
            for row in [] if name in record.failures else job.rows(began + arguments.patience):
                record.rows.setdefault(name, []).append(row)
                print(report.details(row))
                if arguments.json:
                    record.save(arguments.json)
        except Ended as error:
            record.failures[name] = str(error)
        job.end()
        record.seconds[name] = time.monotonic() - began
        print(f"== {name}: {record.seconds[name]:.1f} s", record.failures.get(name, ""))
    if arguments.json:
        record.save(arguments.json)


def main() -> int:
    arguments, began = parse_arguments(), time.monotonic()
    sys.stdout.reconfigure(line_buffering=True)
    with ProcessPoolExecutor(1, FORK) as elsewhere:
        gpu = elsewhere.submit(find_gpu).result()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        inputs = Inputs(Path(folder), arguments.fashion_mnist, arguments.shrink)
        machine, jobs = Machine(gpu, inputs, arguments.shrink, arguments.quick), {}
        record = report.Record(machine.describe(), versions(), arguments.shrink)
        print(record.machine)
        for name in arguments.only:
            benchmark, needs_a_gpu = BENCHMARKS[name]
            if needs_a_gpu and not gpu:
                print(f"{name}: skipped, since there is no GPU")
            else:
                jobs[name] = Job(benchmark, machine)
                stack.callback(jobs[name].end)
        run(jobs, record, arguments)
    print(f"\n{report.targets(record)}\n== in all: {time.monotonic() - began:.0f} s")
    if arguments.shrink or not gpu:
        print("The targets are for the full sizes on an H100 or H200, so they do not apply to this run.")
    return bool(record.failures) or any(row.has_failed for row in record.all_rows())


if __name__ == "__main__":
    sys.exit(main())

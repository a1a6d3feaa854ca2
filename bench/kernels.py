"""Input that is already on the GPU, into a reused output of 2^28 amplitudes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import torch

import qdp

from . import peers
from .checks import PEER_BOUND, states_of
from .machine import COPY, FILL, Machine
from .rows import Row
from .timing import Work, attempt, repeated

PRODUCTS = ("basis", "angle", "phase", "iqp-z", "z-feature-map", "angle-embedding")
LAYERS = ("iqp", "zz-feature-map")
CALLS = 4  # kernels are timed this many at a time, queued back to back
SECONDS = 0.1


def random_features(machine: Machine, encoding: str, rows: int, qubits: int) -> torch.Tensor:
    if encoding == "basis":
        return torch.randint(1 << qubits, (rows, 1), device=machine.device)
    widths = {"amplitude": 1 << qubits, "iqp": qubits * (qubits + 1) // 2}
    return machine.random(rows, widths.get(encoding, qubits)).mul_(2).add_(0.1)


class _Kernels:
    """One output for every size, and the limit for writing it: a fill, or a copy that moves as many bytes."""

    def __init__(self, machine: Machine, dtype: str, limit: str) -> None:
        self._machine, self._dtype, self._limit = machine, dtype, limit
        self._out = torch.empty(machine.scaled(1 << 28), dtype=getattr(torch, dtype), device=machine.device)
        self._engine = qdp.Engine(machine.device)
        floats = self._out.view(torch.float32)
        if limit == COPY:  # amplitude reads half as much as it writes
            source = machine.random(len(floats) * 3 // 4)
            write = repeated(lambda: floats[: len(source)].copy_(source), CALLS)
        else:
            write = repeated(lambda: floats.fill_(0.7), CALLS)
        self._limits = {limit: Work(write, count=CALLS)}

    def row(self, encoding: str, x: torch.Tensor, others: dict[str, Work], seconds: float = SECONDS) -> Row:
        out = self._out.fill_(float("nan")).view(len(x), -1)
        qubits = out.shape[1].bit_length() - 1

        def encode() -> qdp.States:
            return self._engine.encode(x, encoding, qubits=qubits, dtype=self._dtype, out=out, wait=False)

        repeat = repeated(encode, CALLS)
        ours = Work(lambda: repeat().wait(), states_of(encoding, x, qubits), CALLS)
        others = {
            name: replace(work, call=repeated(work.call, CALLS), count=CALLS) for name, work in others.items()
        }
        return self._machine.row(f"{encoding}, {qubits} qubits", ours, others, self._limits, seconds=seconds)

    def slowest(self, label: str, encodings: Sequence[str], sizes: range) -> Row:
        """The row of the encoding and size that stands furthest from the limit.

        Each gets a short timing, and the worst of many of those is often a stall of the host. So whichever
        stands last is timed in full, until that is one which has been.
        """

        def timed(encoding: str, qubits: int, seconds: float) -> Row:
            x = random_features(self._machine, encoding, len(self._out) >> qubits, qubits)
            return self.row(encoding, x, {}, seconds)

        def share(case: tuple[str, int]) -> float:
            return rows[case].ratio(self._limit) or 0

        fitting = [qubits for qubits in sizes if 1 << qubits <= len(self._out)]
        rows, in_full = {case: timed(*case, 0) for case in product(encodings, fitting)}, set()
        while share(last := min(rows, key=share)) and last not in in_full:
            rows[last] = timed(*last, SECONDS)
            in_full.add(last)
        for encoding in encodings:
            shares = (f"{share((encoding, qubits)):.0%}" for qubits in fitting)
            print(f"{encoding}, {self._dtype}, from {sizes[0]} qubits, of {self._limit}:", *shares)
        row = rows[last]
        span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
        return replace(row, work=f"The slowest of {label} at {span} qubits, {self._dtype} ({row.work})")


def _features(machine: Machine, encoding: str, qubits: int) -> torch.Tensor:
    return random_features(machine, encoding, machine.scaled(1 << 28) >> qubits, qubits)


def _normalisers(machine: Machine, x: torch.Tensor) -> dict[str, Work]:
    check = states_of("amplitude", x, 0, PEER_BOUND)
    works = {peers.TORCH: Work(lambda: peers.normalise(x), check)}
    if not machine.is_quick:
        as_pairs = attempt(peers.by_torch_compile, peers.normalise_as_pairs, x)
        works[peers.COMPILE] = Work(lambda: torch.view_as_complex(as_pairs()), check)
    return works


def amplitude(machine: Machine) -> Iterator[Row]:
    inputs = [_features(machine, "amplitude", qubits) for qubits in (10, 15, 20)]
    others = [_normalisers(machine, x) for x in inputs]
    machine.ready()
    kernels = _Kernels(machine, "complex64", COPY)
    for x, works in zip(inputs, others, strict=True):
        yield kernels.row("amplitude", x, works)
    for sizes, share in (range(4, 15), 0.9), (range(15, 25), 0.7):
        yield kernels.slowest("amplitude", ["amplitude"], sizes).must_reach(share, COPY)


def encodings(machine: Machine) -> Iterator[Row]:
    def prepare(
        encoding: str, qubits: int, closed_form: Callable
    ) -> tuple[str, torch.Tensor, dict[str, Work]]:
        x = _features(machine, encoding, qubits)
        check = states_of(encoding, x, qubits, PEER_BOUND)
        return encoding, x, peers.eager_and_jitted(machine, closed_form, x, check=check)

    cases = [prepare("angle-embedding", 16, peers.angle_embedding)]
    cases += [prepare("zz-feature-map", qubits, peers.zz_feature_map) for qubits in (12, 16)]
    machine.ready()
    single, double = (_Kernels(machine, dtype, FILL) for dtype in ("complex64", "complex128"))
    for case in cases:
        yield single.row(*case)
    ranges = [  # with the most time, in fills, for complex64 and for complex128
        ("the products", PRODUCTS, range(10, 25), 1.2, 1.2),
        ("the products", PRODUCTS, range(4, 5), 1.6, 1.6),
        ("iqp and zz-feature-map", LAYERS, range(4, 13), 2, 2.5),
        ("iqp and zz-feature-map", LAYERS, range(13, 25), 4.5, 6.25),
    ]
    for *which, most, _ in ranges:
        yield single.slowest(*which).must_stay_within(most, FILL)
    for *which, _, most in ranges:
        yield double.slowest(*which).must_stay_within(most, FILL)

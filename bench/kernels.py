"""Input that is already on the device, into a reused output."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

import qdp

from . import peers
from .checks import PEER_BOUND, amplitudes_of, as_tensor, require_close
from .machine import CALLS, COPY, FILL, Machine
from .rows import Row, Target, share_of, times_faster
from .timing import Check, Timing, WrongResult, measure, measure_qdp

PRODUCTS = ("basis", "angle", "phase", "iqp-z", "z-feature-map", "angle-embedding")
LAYERS = ("iqp", "zz-feature-map")


def random_features(encoding: str, rows: int, qubits: int, device: str) -> torch.Tensor:
    if encoding == "basis":
        return torch.randint(1 << qubits, (rows, 1), device=device)
    widths = {"amplitude": 1 << qubits, "iqp": qubits * (qubits + 1) // 2}
    return torch.rand(rows, widths.get(encoding, qubits), device=device) * 2 + 0.1


def states_of(encoding: str, x: torch.Tensor, qubits: int, bound: float | None = None) -> Check:
    """Checks the norm of every row, and the values of a spread of them."""
    if encoding == "amplitude":
        return amplitudes_of(x, bound)

    def check(states: Any) -> None:
        got = as_tensor(states)
        if not (torch.view_as_real(got).flatten(1).square().sum(1) - 1).abs().max() < PEER_BOUND:
            raise WrongResult("a norm is not 1")
        picked = torch.linspace(
            len(x) - 1, 0, min(len(x), max(1, 1 << 18 >> qubits)), dtype=torch.float64
        ).long()
        rows = x[picked] if encoding == "basis" else x[picked].double()
        require_close(got[picked], peers.encode(encoding, rows, qubits), bound)

    return check


def _time_kernel(engine: qdp.Engine, encoding: str, x: torch.Tensor, out: torch.Tensor) -> Timing:
    qubits, dtype = out.shape[1].bit_length() - 1, str(out.dtype).removeprefix("torch.")

    def work() -> qdp.States:
        for _ in range(CALLS - 1):
            engine.encode(x, encoding, qubits=qubits, dtype=dtype, out=out, wait=False)
        return engine.encode(x, encoding, qubits=qubits, dtype=dtype, out=out)

    out.fill_(float("nan"))
    return measure(work, states_of(encoding, x, qubits), seconds=0.03, calls=CALLS)


def _slowest(
    machine: Machine, encodings: Iterable[str], sizes: range, dtype: torch.dtype, target: Target, label: str
) -> Row:
    """The row of the encoding and size that stands furthest from the limit, with PyTorch on the same."""
    out = torch.empty(1 << 28, dtype=dtype, device="cuda")
    limit = machine.limit(target.against[0], out.nbytes * 3 // 2 if target.against[0] == COPY else out.nbytes)
    timings = {}
    with qdp.Engine("cuda") as engine:
        for encoding in encodings:
            for qubits in sizes:
                x = random_features(encoding, len(out) >> qubits, qubits, "cuda")
                timings[encoding, qubits] = _time_kernel(engine, encoding, x, out.view(len(x), -1))
            shares = (Row("", timings[encoding, qubits], limit).ratio(*limit) or 0 for qubits in sizes)
            print(f"{encoding}, {dtype}, from {sizes[0]} qubits:", *(f"{share:.0%}" for share in shares))
    encoding, qubits = max(timings, key=lambda key: timings[key].seconds or float("inf"))
    span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    work = f"{label}, {str(dtype).removeprefix('torch.')}, {span} qubits (slowest: {encoding} at {qubits})"
    row = Row(work, timings[encoding, qubits], limit, [target])
    if dtype == torch.complex64:
        row.others |= _torch_peers(
            machine, encoding, random_features(encoding, len(out) >> qubits, qubits, "cuda"), qubits
        )
    return row


def _torch_peers(machine: Machine, encoding: str, x: torch.Tensor, qubits: int) -> dict[str, Timing]:
    check = states_of(encoding, x, qubits, PEER_BOUND)
    if encoding != "amplitude":
        return {"PyTorch": measure(lambda: peers.encode(encoding, x, qubits), check, seconds=0)}
    timings = {"PyTorch": measure(lambda: peers.normalise(x), check, seconds=0)}
    if machine.with_slow_peers:
        compiled = torch.compile(peers.normalise_as_pairs, dynamic=False)
        timings["torch.compile"] = measure(lambda: torch.view_as_complex(compiled(x)), check, seconds=0)
    return timings


def amplitude(machine: Machine) -> Iterator[Row]:
    for sizes, least in ((range(4, 15), 0.9), (range(16, 25), 0.7)):
        yield _slowest(
            machine, ["amplitude"], sizes, torch.complex64, share_of(least, COPY), "On the GPU: amplitude"
        )


def encodings(machine: Machine) -> Iterator[Row]:
    for dtype, slack in ((torch.complex64, 1), (torch.complex128, 1.25)):
        for label, names, sizes, most in (
            ("basis and products", PRODUCTS, range(10, 25), 1.1),
            ("basis and products", PRODUCTS, range(4, 5), 1.6),
            ("iqp and zz-feature-map", LAYERS, range(4, 13), 2 * slack),
            ("iqp and zz-feature-map", LAYERS, range(13, 25), 5 * slack),
        ):
            yield _slowest(machine, names, sizes, dtype, share_of(1 / most, FILL), f"On the GPU: {label}")


def _time_on_cpu(encoding: str, x: torch.Tensor, out: np.ndarray, per: int = 1) -> Timing:
    check = states_of(encoding, x, out.shape[1].bit_length() - 1)
    return measure_qdp(
        "cpu", lambda engine: engine.encode(x, encoding, out=out), check, seconds=0.1, calls=per
    )


def cpu_encodings(machine: Machine) -> Iterator[Row]:
    out, name = np.ones(1 << 27 - machine.shrink, np.complex64), "a threaded fill"
    limit, timings = machine.threaded_fill(out), {}
    for qubits in (10, 16, 20):
        x = random_features("angle", len(out) >> qubits, qubits, "cpu")
        for encoding in PRODUCTS[1:]:
            timings[encoding, qubits] = _time_on_cpu(encoding, x, out.reshape(len(x), -1))
    encoding, qubits = max(timings, key=lambda key: timings[key].seconds or float("inf"))
    work = f"On the CPU: products, 1 GiB of 10, 16 or 20 qubits (slowest: {encoding} at {qubits})"
    yield Row(work, timings[encoding, qubits], {name: limit}, [share_of(1 / 1.5, name)])

    x = random_features("angle", 64, 16, "cpu").double()
    states = out[: 64 << 16].reshape(64, -1)
    first = states_of("zz-feature-map", x[:1], 16, PEER_BOUND)
    others = {
        "NumPy": measure(lambda: peers.zz_by_numpy(x[0].numpy()), first),
        "Qiskit": measure(lambda: peers.zz_by_qiskit(x[0].numpy()), first),
    }
    targets = [times_faster(10, "NumPy"), times_faster(300, "Qiskit")]
    yield Row(
        "On the CPU: zz-feature-map, 16 qubits, per state",
        _time_on_cpu("zz-feature-map", x, states, 64),
        others,
        targets,
    )

    peer = measure(
        lambda: peers.angles_by_pennylane(x.numpy()), states_of("angle-embedding", x, 16, PEER_BOUND)
    )
    yield Row(
        "On the CPU: angle-embedding, 64 states of 16 qubits",
        _time_on_cpu("angle-embedding", x, states),
        {"PennyLane": peer},
    )

"""Circuits, read-outs and the training step."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

import qdp
import qdp.torch

from . import circuit_peers as peers
from .checks import PEER_BOUND, as_tensor, close_to
from .machine import FILL, Machine
from .rows import Row, Target, share_of, times_faster
from .timing import Check, Timing, WrongResult, measure, measure_qdp

BOUND = 2e-5
JAX, PENNYLANE = "jax.jit", "default.qubit"


def _angles(*shape: int, device: str) -> torch.Tensor:
    return 3 * torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape))).to(device)


def _zz_states(x: torch.Tensor) -> torch.Tensor:
    return qdp.encode(x, "zz-feature-map", dtype="complex128").torch()


def gates(machine: Machine) -> Iterator[Row]:
    x, weights = (
        _angles(1 << 16 >> machine.shrink, 12, device="cuda"),
        _angles(peers.LAYERS, 12, device="cuda"),
    )
    circuit = peers.parse(peers.reuploading(12, peers.LAYERS), weights.numel())
    states = peers.reuploading_by_torch(x[:64].double(), weights.double())
    for name, call, finish in (
        ("states", qdp.encode, lambda states: states),
        (
            "Z of each qubit",
            functools.partial(qdp.measure, observables=peers.each_qubit(12)),
            peers.z_by_torch,
        ),
    ):
        ours = measure_qdp(
            "cuda",
            lambda engine, call=call: call(x, circuit, weights=weights, device=engine),
            close_to(finish(states), BOUND),
        )
        peer = measure(
            lambda finish=finish: finish(peers.reuploading_by_torch(x, weights)),
            close_to(finish(states), PEER_BOUND),
            seconds=0,
        )
        others = {"8 ms": Timing(8e-3), "PyTorch": peer} | machine.limit(FILL, len(x) * 8 << 12)
        yield Row(
            f"48 rotations and 48 CZ on 2^28 amplitudes of 12 qubits, to {name}",
            ours,
            others,
            [times_faster(1, "8 ms")],
        )


def read_outs(machine: Machine) -> Iterator[Row]:
    x, observables = _angles(1 << 16 >> machine.shrink, 12, device="cuda"), peers.each_qubit(12, "XYZ")
    states = _zz_states(x[:64])
    want = peers.paulis_by_torch(states)
    ours = measure_qdp(
        "cuda",
        lambda engine: qdp.measure(x, "zz-feature-map", observables=observables, device=engine),
        close_to(want, BOUND),
    )
    others = {
        "encoding alone": measure_qdp(
            "cuda", lambda engine: engine.encode(x, "zz-feature-map"), close_to(states, BOUND)
        ),
        "PyTorch over qdp's states": measure(
            lambda: peers.paulis_by_torch(qdp.encode(x, "zz-feature-map").torch()),
            close_to(want, PEER_BOUND),
            seconds=0,
        ),
    }
    yield Row(
        "X, Y and Z of each qubit after zz-feature-map, 65,536 rows of 12 qubits",
        ours,
        others,
        [share_of(1 / 3, "encoding alone")],
    )

    x = _angles(100_000 >> machine.shrink, 20, device="cuda")
    ours = measure_qdp(
        "cuda",
        lambda engine: qdp.measure(x, "zz-feature-map", observables=peers.each_qubit(20), device=engine),
        close_to(peers.z_by_torch(_zz_states(x[:4])), BOUND),
        seconds=0,
    )
    if ours.device_bytes > 4 << 30:
        ours = Timing(problem=f"wrong: it took {ours.device_bytes >> 20} MiB of the GPU, and may take 4,096")
    yield Row(
        "Z of each qubit after zz-feature-map, 100,000 rows of 20 qubits",
        ours,
        machine.limit(FILL, len(x) * 8 << 20),
    )


def first_result(machine: Machine) -> Iterator[Row]:
    qubits, layers = 12, 28
    x, weights = _angles(256, qubits, device=machine.device), _angles(layers, qubits, device=machine.device)
    text, observables = peers.reuploading(qubits, layers), peers.each_qubit(qubits)
    want = peers.z_by_torch(peers.reuploading_by_torch(x[:4].double(), weights.double()))

    def work(engine: qdp.Engine) -> qdp.Values:
        """Each call parses and compiles a new circuit."""
        return qdp.measure(
            x, peers.parse(text, weights.numel()), weights=weights, observables=observables, device=engine
        )

    ours = measure_qdp(machine.device, work, close_to(want, BOUND))
    work_name = f"From {3 * qubits * layers:,} gates of OpenQASM to Z of each qubit, 256 rows of 12 qubits"
    yield Row(work_name, ours, {"50 ms": Timing(0.05)}, [times_faster(1, "50 ms")] * machine.has_gpu)


def _gradient_near(want: torch.Tensor) -> Check:
    def check(got: Any) -> None:
        distance = (as_tensor(got).to(want) - want).norm() / want.norm()
        if not distance < PEER_BOUND:
            raise WrongResult(f"relative distance {distance:.1e}")

    return check


def time_peer(make: Callable[[], Callable[[], Any]], check: Check) -> Timing:
    """Its library is imported, and may be found missing, in the first call."""
    make = functools.cache(make)
    return measure(lambda: make()(), check)


def step_inputs(machine: Machine, device: str, qubits: int, rows: int) -> tuple[list[torch.Tensor], Check]:
    """The rows, the targets and the weights of a training step, and the check of its gradient."""
    x = _angles(max(rows >> machine.shrink, 1), qubits, device=device)
    inputs = [x, x.cos(), _angles(peers.LAYERS, qubits, 3, device=device)]
    want = peers.step_by_torch(peers.classifier_by_torch, *(tensor.double() for tensor in inputs))()
    return inputs, _gradient_near(want)


def time_pennylane(name: str, inputs: list[torch.Tensor], check: Check) -> Timing:
    """The step on the PennyLane device of that name."""
    qubits = inputs[0].shape[1]
    return time_peer(lambda: peers.step_by_torch(peers.classifier_by_pennylane(qubits, name), *inputs), check)


def _step(machine: Machine, device: str, qubits: int, rows: int, targets: list[Target]) -> Iterator[Row]:
    inputs, check = step_inputs(machine, device, qubits, rows)
    circuit, observables = peers.classifier(qubits), peers.each_qubit(qubits)

    def model(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """As with the peers, a bad row would be NaN, and nothing waits before the step's end."""
        return qdp.torch.measure(x, circuit, weights=weights, observables=observables, wait=False)

    work = peers.step_by_torch(model, *inputs)
    ours = {"": measure(work, check)}
    if device == "cuda":  # where PyTorch wakes another thread for each backward pass
        with torch.autograd.set_multithreading_enabled(False):
            ours[", without autograd's thread"] = measure(work, check)
    others = {PENNYLANE: time_pennylane(PENNYLANE, inputs, check)}
    if machine.with_slow_peers:
        others[JAX] = time_peer(lambda: peers.step_by_jax(*inputs), check)
    place = "On the GPU" if device == "cuda" else f"On {machine.cores} of the CPU's cores"
    for how, timing in ours.items():
        yield Row(
            f"{place}: a training step, {qubits} qubits x {len(inputs[0]):,} rows{how}",
            timing,
            others,
            targets,
        )


def step(machine: Machine) -> Iterator[Row]:
    for qubits, rows, least in ((6, 256, 1.5), (10, 4096, 5), (16, 256, 4)):
        yield from _step(machine, "cuda", qubits, rows, [times_faster(least, JAX)])


def cpu_step(machine: Machine) -> Iterator[Row]:
    yield from _step(machine, "cpu", 10, 256, [times_faster(10, JAX), times_faster(40, PENNYLANE)])

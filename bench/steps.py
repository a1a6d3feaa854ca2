"""A training step: the classifier, a squared loss, and its gradient by the weights.

The hand-written peer works in complex64. PennyLane's default.qubit works in complex128 whatever it is given,
so the rows that stand against PennyLane's simulators have float64 input.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch

import qdp
import qdp.torch

from .checks import PEER_BOUND, as_tensor
from .circuit_peers import LAYERS, classifier, classifier_by_hand, classifier_by_pennylane, each_qubit
from .machine import Machine
from .peers import JAX, by_jax
from .rows import Row
from .timing import Call, Check, Timing, Work, WrongResult, attempt

Model = Callable[[Any, Any], Any]

BY_TORCH, BY_JAX, DEVICE = "qdp.torch", "qdp.jax", "qdp.qubit"
NO_THREAD, DOUBLE = "qdp.torch without autograd's thread", "qdp.torch in complex128"
DEFAULT, LIGHTNING = "default.qubit", "lightning.qubit"


def _by_torch(model: Model, x: torch.Tensor, weights: torch.Tensor) -> Call:
    y, weights = x.cos(), weights.detach().requires_grad_()
    return lambda: torch.autograd.grad(torch.nn.functional.mse_loss(model(x, weights), y), weights)[0]


def _by_jax(model: Model, x: torch.Tensor, weights: torch.Tensor) -> Call:
    import jax

    return by_jax(jax.grad(lambda weights, x, y: ((model(x, weights) - y) ** 2).mean()), weights, x, x.cos())


def _by_pennylane(device: str, x: torch.Tensor, weights: torch.Tensor) -> Call:
    # Lightning's own product with the loss's gradient is one pass back, in place of one for each observable.
    options = {"device_vjp": True} if device == LIGHTNING else {}
    return _by_torch(classifier_by_pennylane(x.shape[1], device, **options), x.double(), weights.double())


def _without_thread(step: Call) -> Call:
    def call() -> Any:
        with torch.autograd.set_multithreading_enabled(False):
            return step()

    return call


class _Step:
    def __init__(self, machine: Machine, qubits: int, rows: int) -> None:
        self._machine, self._size = machine, f"{qubits} qubits, {rows:,} rows"
        self.x, self.weights = (
            3 * machine.random(machine.scaled(rows), qubits),
            3 * machine.random(LAYERS, qubits, 3),
        )
        self._how = {"encoding": classifier(qubits), "observables": each_qubit(qubits)}
        inputs, self._check = (self.x, self.weights), self.check_for(self.x)
        self.works: dict[str, Work] = {}
        self.add(BY_TORCH, _by_torch(self.by_qdp_torch, *inputs))
        self.add(BY_JAX, attempt(_by_jax, self._by_qdp_jax, *inputs))
        if not machine.is_quick:
            self.add(JAX, attempt(_by_jax, classifier_by_hand, *inputs))
        for device in DEVICE, DEFAULT:
            self.add(device, attempt(_by_pennylane, device, *inputs))

    def by_qdp_torch(self, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """As with the peers, a bad row would be NaN, and nothing waits before the step's end."""
        return qdp.torch.measure(x, weights=weights, wait=False, **self._how)

    def _by_qdp_jax(self, x: Any, weights: Any) -> Any:
        return qdp.jax.measure(x, weights=weights, **self._how)

    def check_for(self, x: torch.Tensor) -> Check:
        parts = x.double().split(max(1, 1 << 22 >> x.shape[1]))  # backpropagation keeps every gate's states
        want = sum(
            len(part) * _by_torch(classifier_by_hand, part, self.weights.double())() for part in parts
        ) / len(x)
        torch.cuda.empty_cache()

        def check(got: Any) -> None:
            distance = (as_tensor(got).to(want) - want).norm() / want.norm()
            if not distance < PEER_BOUND:
                raise WrongResult(f"relative distance {distance:.1e}")

        return check

    def add(self, name: str, call: Call) -> None:
        self.works[name] = Work(call, self._check)

    def time(self, place: str = "") -> Callable[..., Row]:
        """Times all the ways in turn, and gives the maker of a row: one of qdp's, against some peers."""
        timings: dict[str, Timing] = self._machine.time(self.works)

        def row(ours: str, *peers: str) -> Row:
            work = f"{place}{'a' if place else 'A'} step of {self._size}, by {ours}"
            return Row(work, timings[ours], {name: timings[name] for name in peers if name in timings})

        return row


def on_gpu(machine: Machine, qubits: int, rows: int, least: float, least_by_jax: float = 0) -> Iterator[Row]:
    step = _Step(machine, qubits, rows)
    step.add(NO_THREAD, _without_thread(step.works[BY_TORCH].call))
    machine.ready()
    row = step.time()
    yield row(BY_TORCH, JAX).must_beat(least, JAX)
    yield row(NO_THREAD, JAX)
    yield row(BY_JAX, JAX).must_beat(least_by_jax, JAX) if least_by_jax else row(BY_JAX, JAX)
    yield row(DEVICE, DEFAULT).must_beat(8, DEFAULT)


def on_one_core(machine: Machine) -> Iterator[Row]:
    machine = machine.one_core(-1)
    step = _Step(machine, 10, 256)
    step.add(DOUBLE, _by_torch(step.by_qdp_torch, step.x.double(), step.weights.double()))
    few = step.x[:8]  # Lightning runs a row at a time, so these give its rate
    lightning = attempt(_by_pennylane, LIGHTNING, few, step.weights)
    step.works[LIGHTNING] = Work(lightning, step.check_for(few), len(few) / len(step.x))
    machine.ready()
    row = step.time("One core: ")
    yield row(BY_TORCH, JAX).must_beat(10, JAX)
    yield row(BY_JAX, JAX)
    yield row(DOUBLE, DEFAULT, LIGHTNING).must_beat(40, DEFAULT)
    yield row(DEVICE, DEFAULT, LIGHTNING)

"""Circuits and read-outs on the GPU."""

from collections.abc import Iterator

import qdp

from .checks import CIRCUIT_BOUND, PEER_BOUND, close_to
from .circuit_peers import LAYERS, each_qubit, parse, paulis_of, reuploading, reuploading_by_hand, z_of
from .machine import Machine
from .peers import eager_and_jitted, zz_feature_map
from .rows import Row

QUBITS = 12
ENCODING = "encoding alone"


def _many_qubits(machine: Machine) -> Row:
    x = 3 * machine.random(machine.scaled(100_000), 20)
    ours = machine.ours(
        lambda engine: engine.measure(x, "zz-feature-map", observables=each_qubit(20)),
        close_to(z_of(zz_feature_map(x[:4].double())), CIRCUIT_BOUND),
    )
    work = "Z of each qubit after zz-feature-map, 100,000 rows of 20 qubits"
    return machine.row(work, ours).must_fit_in(4096)


def _first_result(machine: Machine) -> Row:
    layers = 28
    x, weights = 3 * machine.random(256, QUBITS), 3 * machine.random(layers, QUBITS)
    text, want = reuploading(QUBITS, layers), z_of(reuploading_by_hand(x[:4].double(), weights.double()))

    def call(engine: qdp.Engine) -> qdp.Values:
        """Each call parses and compiles a new circuit."""
        return engine.measure(
            x, parse(text, weights.numel()), weights=weights, observables=each_qubit(QUBITS)
        )

    work = f"From {3 * QUBITS * layers:,} gates of OpenQASM text to Z of each qubit, 256 rows of 12 qubits"
    return machine.row(work, machine.ours(call, close_to(want, CIRCUIT_BOUND))).must_finish_in(0.05)


def circuits(machine: Machine) -> Iterator[Row]:
    x, weights = 3 * machine.random(machine.scaled(1 << 16), QUBITS), 3 * machine.random(LAYERS, QUBITS)
    circuit, size = parse(reuploading(QUBITS, LAYERS), weights.numel()), f"65,536 rows of {QUBITS} qubits"
    states, mapped = reuploading_by_hand(x[:64].double(), weights.double()), zz_feature_map(x[:64].double())
    to_states = eager_and_jitted(machine, reuploading_by_hand, x, weights, check=close_to(states, PEER_BOUND))
    to_z = eager_and_jitted(
        machine,
        lambda *both: z_of(reuploading_by_hand(*both)),
        x,
        weights,
        check=close_to(z_of(states), PEER_BOUND),
    )
    to_paulis = eager_and_jitted(
        machine, lambda x: paulis_of(zz_feature_map(x)), x, check=close_to(paulis_of(mapped), PEER_BOUND)
    )
    machine.ready()

    ours = machine.ours(
        lambda engine: engine.encode(x, circuit, weights=weights), close_to(states, CIRCUIT_BOUND)
    )
    yield machine.row(f"48 rotations and 48 CZ, {size}, to states", ours, to_states).must_finish_in(8e-3)
    ours = machine.ours(
        lambda engine: engine.measure(x, circuit, weights=weights, observables=each_qubit(QUBITS)),
        close_to(z_of(states), CIRCUIT_BOUND),
    )
    yield machine.row(f"48 rotations and 48 CZ, {size}, to Z of each", ours, to_z).must_finish_in(8e-3)

    observables = each_qubit(QUBITS, "XYZ")
    ours = machine.ours(
        lambda engine: engine.measure(x, "zz-feature-map", observables=observables),
        close_to(paulis_of(mapped), CIRCUIT_BOUND),
    )
    alone = machine.ours(lambda engine: engine.encode(x, "zz-feature-map"), close_to(mapped))
    work = f"X, Y and Z of each qubit after zz-feature-map, {size}"
    yield machine.row(work, ours, to_paulis, {ENCODING: alone}).must_stay_within(3, ENCODING)
    yield _first_result(machine)
    yield _many_qubits(machine)

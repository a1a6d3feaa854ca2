"""The device: which tapes it takes, and how PennyLane differentiates them.

A call of the library is one differentiable operation of autograd, PyTorch or JAX. PennyLane knows that as
"backprop", and so hands the parameters over as they are.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
from autograd.tracer import isbox
from pennylane.devices import ExecutionConfig, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.math import Interface
from pennylane.measurements import ClassicalShadowMP, SampleMeasurement, ShadowExpvalMP

from .. import _options
from .._errors import ArgumentError, DataError, UnsupportedError
from . import on_host
from .circuits import Call, RowByRow, call_for
from .measurements import Runner
from .parts import NAME, for_row, is_jax, is_tensor, require_gate

_OWN_METHODS = ("best", "backprop", "adjoint", "device")
_SHADOWS = (ClassicalShadowMP, ShadowExpvalMP)


def _generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, str) and seed == "global":
        seed = np.random.randint(2**31)
    elif is_jax(seed):
        import jax

        seed = np.asarray(jax.random.key_data(seed))
    return np.random.default_rng(seed)


def _autograd_order(tape: Any) -> int:
    """How many of autograd's derivatives are being taken at once."""
    traces = set()
    for value in tape.get_parameters(trainable_only=False):
        while isbox(value):
            traces.add(value._trace)
            value = value._value
    return len(traces)


def _library(call: Call, interface: Any) -> Any:
    """The module that runs a call on its kind of arrays. The others' frameworks are not imported."""
    parameters = call.features + call.weights
    if interface == Interface.TORCH or any(map(is_tensor, parameters)):
        from . import on_tensors

        return on_tensors
    if interface in (Interface.JAX, Interface.JAX_JIT) or any(map(is_jax, parameters)):
        from . import on_jax

        return on_jax
    return on_host


def _require_gates(tape: Any) -> Any:
    for operation in tape.operations:
        require_gate(operation)
    return (tape,), preprocess.null_postprocessing


_validate_operations = qml.transform(_require_gates)


def _can_be_sampled(measurement: Any) -> bool:
    return isinstance(measurement, (SampleMeasurement, *_SHADOWS))


def _unless_single(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _stacked(results: list[Any]) -> Any:
    """The result of a batch from those of its rows."""
    if isinstance(results[0], tuple):
        return tuple(_stacked(list(entries)) for entries in zip(*results, strict=True))
    return results if isinstance(results[0], dict) else qml.math.stack(results)


class QubitDevice(qml.devices.Device):  # type: ignore[misc]
    """`qml.device("qdp.qubit")`, a simulator of pure states that runs a broadcast batch in one call.

    Args:
        wires: Their count or their labels. By default, whichever a circuit uses.
        shots: The default for circuits. None gives exact values.
        seed: Whatever `numpy.random.default_rng` takes, or a key of JAX's. By default it is drawn from
            NumPy's global generator.
        c_dtype: complex64 or complex128. By default, the precision of the parameters.
    """

    name = NAME

    def __init__(
        self, wires: Any = None, shots: Any = None, seed: Any = "global", c_dtype: Any = None
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self._rng = _generator(seed)
        try:
            self._dtype = None if c_dtype is None else _options.dtype_name(c_dtype)
        except ArgumentError as cause:
            raise qml.exceptions.DeviceError(f"c_{cause}") from None

    def supports_derivatives(self, execution_config: Any = None, circuit: Any = None) -> bool:
        if execution_config is None or execution_config.gradient_method not in _OWN_METHODS:
            return False
        if circuit is None:
            return True
        is_sparse = any(isinstance(item.obs, qml.SparseHamiltonian) for item in circuit.measurements)
        return not circuit.shots and not is_sparse

    def supports_vjp(self, execution_config: Any = None, circuit: Any = None) -> bool:
        """`device_vjp=True` asks for what the device does anyway."""
        return self.supports_derivatives(execution_config, circuit)

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> Any:
        config = config or ExecutionConfig()
        interface = config.interface
        if interface == Interface.AUTOGRAD and circuit and _autograd_order(circuit) > config.derivative_order:
            raise on_host.second_derivative_error()  # PennyLane's parameter shifts would give zero
        # Tensors stay where they lie, and shifted circuits of them can be differentiated in their turn. Under
        # jit PennyLane calls back with NumPy's arrays, so that each call draws new samples.
        config = replace(config, convert_to_numpy=interface not in (Interface.TORCH, Interface.JAX))
        if config.gradient_method not in _OWN_METHODS:
            return config
        if config.derivative_order > 1:
            return replace(
                config,
                gradient_method=qml.gradients.param_shift,
                grad_on_execution=False,
                use_device_jacobian_product=False,
            )
        return replace(config, gradient_method="backprop", use_device_gradient=True, grad_on_execution=False)

    def preprocess_transforms(self, execution_config: Any = None) -> Any:
        program = qml.CompilePipeline()
        program.add_transform(_validate_operations)
        program.add_transform(preprocess.validate_device_wires, self.wires, name=NAME)
        program.add_transform(
            preprocess.validate_measurements, sample_measurements=_can_be_sampled, name=NAME
        )
        return program

    def _simulate(self, tape: Any, interface: Any) -> Any:
        if not all(measurement.wires or measurement.obs is not None for measurement in tape.measurements):
            # All the wires are meant. If the device has none, they come in the order of default.qubit.
            tape = tape if self.wires else tape.map_to_standard_wires()
            (tape,), _ = preprocess.validate_device_wires(
                tape, self.wires or qml.wires.Wires(range(tape.num_wires))
            )
        used = tape.wires.toset()
        call = call_for(tape.operations, [wire for wire in self.wires or tape.wires if wire in used])
        if isinstance(call, RowByRow):
            return self._simulate_rows(tape.copy(operations=call.operations), interface)
        if call.rows is not None and any(isinstance(item, _SHADOWS) for item in tape.measurements):
            return self._simulate_rows(tape, interface)
        runner = Runner(call, _library(call, interface), self._dtype)
        if not tape.shots:
            results = runner.exact(tape.measurements)
            if interface == Interface.AUTOGRAD:
                results = [result if isbox(result) else qml.numpy.tensor(result) for result in results]
            return _unless_single(results)
        entries = runner.sampled(tape.measurements, tape.shots, self._rng)
        return _unless_single([_unless_single(entry) for entry in entries])

    def _simulate_rows(self, tape: Any, interface: Any) -> Any:
        tapes = (
            tape.copy(operations=[for_row(operation, row) for operation in tape.operations])
            for row in range(tape.batch_size)
        )
        return _stacked([self._simulate(each, interface) for each in tapes])

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        is_direct = execution_config is not None and execution_config.gradient_method == "backprop"
        interface = execution_config.interface if is_direct else None
        try:
            with qml.QueuingManager.stop_recording():
                return tuple(self._simulate(tape, interface) for tape in circuits)
        except (ArgumentError, DataError, UnsupportedError) as cause:
            raise qml.exceptions.DeviceError(f"{NAME} cannot run the circuit: {cause}") from cause


simulator_tracking(single_tape_support(QubitDevice))

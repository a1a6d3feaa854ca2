"""qdp for PyTorch: `encode` and `measure`, which autograd and `torch.compile` see through, and a loader."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _options, _stages
from ._circuit import Circuit
from ._devices import EngineOwner
from ._errors import ArgumentError, DeviceError, InputTypeError, UnsupportedError, require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch", "qdp.torch")

from . import _torch_ops
from ._settings import Settings
from ._torch_call import TorchOutOfMemoryError
from ._torch_loader import Loader

__all__ = ["Loader", "encode", "measure"]


def encode(
    data: torch.Tensor,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = "complex64",
    device: Any = None,
    wait: bool = True,
    **options: Any,
) -> torch.Tensor:
    """`qdp.encode` from a tensor to a tensor, on PyTorch's current stream.

    It has gradients by the input and by the weights.

    Args:
        data, encoding, then, qubits, dtype, options: As for `qdp.encode`. "basis" has no gradient by its
            input.
        weights: A tensor of any shape, which is moved to the data's device if it lies elsewhere; or fixed
            values.
        device: Where to move the data first. By default the states lie where it does.
        wait: If false, a GPU is not waited for, and a bad row becomes NaN in place of an error.
    """
    return _run("encode", data, weights, device, wait, encoding, then, options, qubits, dtype, ())


def measure(
    data: torch.Tensor,
    encoding: str | Circuit = "amplitude",
    *,
    observables: Any = None,
    probabilities: Any = None,
    shots: int | None = None,
    seed: int | None = None,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = None,
    device: Any = None,
    wait: bool = True,
    **options: Any,
) -> torch.Tensor:
    """`qdp.measure` from a tensor to a tensor, in the way of `encode`. Shots have no gradient.

    By default, input of float64 or complex128 is worked in complex128 and gives float64, and any other gives
    float32.
    """
    if dtype is None:
        is_wide = getattr(data, "dtype", None) in (torch.float64, torch.complex128)
        dtype = "complex128" if is_wide else "complex64"
    readout = observables, probabilities, shots, seed
    return _run("measure", data, weights, device, wait, encoding, then, options, qubits, dtype, readout)


def _run(
    caller: str,
    data: torch.Tensor,
    weights: Any,
    device: Any,
    wait: bool,
    encoding: Any,
    then: Any,
    options: dict[str, Any],
    qubits: Any,
    dtype: Any,
    readout: tuple[Any, ...],
) -> torch.Tensor:
    if not isinstance(data, torch.Tensor):
        raise InputTypeError(
            f"qdp.torch.{caller} takes a tensor, not {type(data).__name__}; see qdp.{caller}"
        )
    if options:
        _options.refuse_keywords(f"qdp.torch.{caller}", options)
    for name, value in options.items():
        if isinstance(value, torch.Tensor) and (value.requires_grad or _torch_ops.has_tangent(value)):
            raise _options.option_gradient_error(name)
    data = _dense(data if device is None else _moved(data, device))
    if weights is not None:
        weights = _weights_beside(data, weights)
    if not torch.compiler.is_compiling():
        return _torch_ops.run(_settings(encoding, then, options, qubits, dtype, readout), data, weights, wait)

    from ._torch_compile import as_constant  # it loads the compiler, which takes seconds

    if _torch_ops.has_tangent(data) or _torch_ops.has_tangent(weights):
        raise UnsupportedError(_torch_ops.NO_FORWARD_MODE)
    text = as_constant(_packed_settings, encoding, then, options, qubits, dtype, readout)
    result: torch.Tensor = _torch_ops.encode_operator(data, text, wait, weights)
    return result


def _settings(
    encoding: Any, then: Any, options: dict[str, Any], qubits: Any, dtype: Any, readout: Any
) -> Settings:
    stages = _stages.describe(encoding, then, *readout)
    if readout:
        _stages.require_readout("qdp.torch.measure", stages)
    return Settings.checked(encoding, options, qubits, dtype, stages)


def _packed_settings(*arguments: Any) -> str:
    return _settings(*arguments).pack()


def _weights_beside(data: torch.Tensor, weights: Any) -> torch.Tensor:
    if not isinstance(weights, torch.Tensor):
        is_of_tensors = isinstance(weights, (list, tuple)) and any(
            isinstance(item, torch.Tensor) for item in weights
        )
        if is_of_tensors or isinstance(weights, torch.nn.ParameterList):
            weights = torch.cat([torch.as_tensor(item).reshape(-1) for item in weights])
        else:
            try:
                weights = torch.as_tensor(np.array(weights))
            except (TypeError, ValueError, RuntimeError) as cause:
                raise InputTypeError(f"weights is not a tensor or an array of numbers: {cause}") from None
    return _dense(weights if weights.device == data.device else weights.to(data.device))


def _moved(data: torch.Tensor, device: Any) -> torch.Tensor:
    if isinstance(device, EngineOwner):
        raise ArgumentError(f"device is {device!r}, but qdp.torch takes a device of PyTorch's")
    try:
        target = torch.device(device)
    except (RuntimeError, TypeError) as cause:
        raise ArgumentError(f"device is {device!r}; expected 'cpu', 'cuda' or 'cuda:N'") from cause
    try:
        return data.to(target)
    except torch.OutOfMemoryError as cause:
        raise TorchOutOfMemoryError(f"cannot move the input to {target}: {cause}") from None
    except (AssertionError, ImportError, RuntimeError) as cause:  # which, depends on PyTorch's build
        raise DeviceError(f"cannot move the input to {target}: {cause}") from cause


def _dense(data: torch.Tensor) -> torch.Tensor:
    if data.is_nested:
        raise InputTypeError("cannot encode a nested tensor; pad its rows to one length")
    if data.is_quantized:
        return data.dequantize()
    return data if data.layout == torch.strided else data.to_dense()

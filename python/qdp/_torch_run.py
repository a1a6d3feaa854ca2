"""What the functions of qdp.torch share: their checks, and the way to the library, compiled or not."""

from typing import Any

import numpy as np
import torch

from . import _options, _stages, _torch_ops
from ._devices import EngineOwner
from ._errors import ArgumentError, DeviceError, InputTypeError, UnsupportedError
from ._settings import Settings
from ._torch_call import TorchOutOfMemoryError


def require_tensor(caller: str, data: Any) -> None:
    if not isinstance(data, torch.Tensor):
        raise InputTypeError(
            f"qdp.torch.{caller} takes a tensor, not {type(data).__name__}; see qdp.{caller}"
        )


def precision(dtype: Any, *inputs: Any) -> Any:
    """The states' dtype, which by default follows the inputs."""
    if dtype is not None:
        return dtype
    is_wide = any(getattr(data, "dtype", None) in (torch.float64, torch.complex128) for data in inputs)
    return "complex128" if is_wide else "complex64"


def run(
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
    require_tensor(caller, data)
    if options:
        _options.refuse_keywords(f"qdp.torch.{caller}", options)
    for name, value in options.items():
        if isinstance(value, torch.Tensor) and (value.requires_grad or _torch_ops.has_tangent(value)):
            raise _options.option_gradient_error(name)
    data = _dense(data if device is None else _moved(data, device))
    if weights is not None:
        weights = _weights_beside(data, weights)
    if not torch.compiler.is_compiling():
        return _torch_ops.run(
            settings_of(encoding, then, options, qubits, dtype, readout), data, weights, wait
        )

    from ._torch_compile import as_constant  # it loads the compiler, which takes seconds

    if _torch_ops.has_tangent(data) or _torch_ops.has_tangent(weights):
        raise UnsupportedError(_torch_ops.NO_FORWARD_MODE)
    text = as_constant(_packed_settings, encoding, then, options, qubits, dtype, readout)
    result: torch.Tensor = _torch_ops.encode_operator(data, text, wait, weights)
    return result


def settings_of(
    encoding: Any, then: Any, options: dict[str, Any], qubits: Any, dtype: Any, readout: Any
) -> Settings:
    stages = _stages.describe(encoding, then, *readout)
    if readout:
        _stages.require_readout("qdp.torch.measure", stages)
    return Settings.checked(encoding, options, qubits, dtype, stages)


def _packed_settings(*arguments: Any) -> str:
    return settings_of(*arguments).pack()


def copied_weights(values: Any) -> torch.Tensor:
    try:
        return torch.as_tensor(np.array(values))
    except (TypeError, ValueError, RuntimeError) as cause:
        raise InputTypeError(f"weights is not a tensor or an array of numbers: {cause}") from None


def _weights_beside(data: torch.Tensor, weights: Any) -> torch.Tensor:
    if not isinstance(weights, torch.Tensor):
        is_of_tensors = isinstance(weights, (list, tuple)) and any(
            isinstance(item, torch.Tensor) for item in weights
        )
        if is_of_tensors or isinstance(weights, torch.nn.ParameterList):
            weights = torch.cat([torch.as_tensor(item).reshape(-1) for item in weights])
        else:
            weights = copied_weights(weights)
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

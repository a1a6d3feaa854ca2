"""qdp for PyTorch: functions and a layer that autograd and `torch.compile` see through, and a loader."""

from typing import TYPE_CHECKING, Any

from ._circuit import Circuit
from ._errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch", "qdp.torch")

from ._torch_kernel import kernel
from ._torch_layer import Layer
from ._torch_loader import Loader
from ._torch_run import precision, run

__all__ = ["Layer", "Loader", "encode", "kernel", "measure"]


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

    Args:
        data: The rows, as a tensor.
        encoding, then, qubits, dtype, **options: As for `qdp.encode`.
        weights: A tensor of any shape, which is moved to the data's device if it lies elsewhere; a list of
            tensors; or fixed values.
        device: Where to move the data first. By default the states lie where it does.
        wait: If false, a GPU is not waited for, and a bad row becomes NaN in place of an error.

    Returns:
        The states, with gradients by the weights and, but for "basis", by the input. There is no second
        derivative, and no forward mode.

    Raises:
        qdp.Error: As `qdp.encode` does. If memory runs out, it is PyTorch's `OutOfMemoryError` too.
    """
    return run("encode", data, weights, device, wait, encoding, then, options, qubits, dtype, ())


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
    """`qdp.measure` from a tensor to a tensor, on PyTorch's current stream.

    Args:
        data, encoding, then, weights, qubits, device, wait, **options: As for `encode`.
        observables, probabilities, shots, seed: As for `qdp.measure`. Shots have no gradient.
        dtype: By default complex128 for input of float64 or complex128, and complex64 for any other.

    Returns:
        The values, with the gradients of `encode`. They are float32 for complex64, and float64 for
        complex128.

    Raises:
        qdp.Error: As `encode` and `qdp.measure` do.
    """
    dtype = precision(dtype, data)
    readout = observables, probabilities, shots, seed
    return run("measure", data, weights, device, wait, encoding, then, options, qubits, dtype, readout)

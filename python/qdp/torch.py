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

    It has gradients by the input and by the weights.

    Args:
        data, encoding, then, qubits, dtype, options: As for `qdp.encode`. "basis" has no gradient by its
            input.
        weights: A tensor of any shape, which is moved to the data's device if it lies elsewhere; or fixed
            values.
        device: Where to move the data first. By default the states lie where it does.
        wait: If false, a GPU is not waited for, and a bad row becomes NaN in place of an error.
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
    """`qdp.measure` from a tensor to a tensor, in the way of `encode`. Shots have no gradient.

    By default, input of float64 or complex128 is worked in complex128 and gives float64, and any other gives
    float32.
    """
    dtype = precision(dtype, data)
    readout = observables, probabilities, shots, seed
    return run("measure", data, weights, device, wait, encoding, then, options, qubits, dtype, readout)

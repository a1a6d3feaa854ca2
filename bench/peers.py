"""The encodings in closed form, as a practised user would write them. In float64 they are the reference too.

A function that takes `Array` works on those of PyTorch, JAX and NumPy, in their own precision.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .machine import Machine
from .timing import Call, Check, Work, attempt

Array = Any
TORCH, COMPILE, JAX = "PyTorch", "torch.compile", "jax.jit"


def library_of(x: Array) -> Any:
    return torch if isinstance(x, torch.Tensor) else x.__array_namespace__()


@functools.cache
def _constant(make: Callable[..., np.ndarray], arguments: tuple[int, ...], dtype: Any, device: Any) -> Array:
    values = make(*arguments)
    return torch.tensor(values, dtype=dtype, device=device) if device else values.astype(dtype)


def constant(like: Array, make: Callable[..., np.ndarray], *arguments: int) -> Array:
    """`make(*arguments)` in the type and place of `like`, made once."""
    return _constant(make, arguments, like.dtype, like.device if isinstance(like, torch.Tensor) else None)


def by_jax(function: Callable[..., Array], *tensors: torch.Tensor) -> Call:
    """Compiles now, without running, and so holds no memory for results while other benchmarks run."""
    import jax

    device = jax.devices("gpu" if tensors[0].is_cuda else "cpu")[0]
    arrays = [jax.device_put(tensor.cpu().numpy(), device) for tensor in tensors]
    compiled = jax.jit(function).lower(*arrays).compile()
    return lambda: compiled(*arrays).block_until_ready()


def by_torch_compile(function: Callable[..., Array], *tensors: torch.Tensor) -> Call:
    compiled = torch.compile(function, dynamic=False, fullgraph=True)
    compiled(*tensors)
    torch.cuda.empty_cache()
    return lambda: compiled(*tensors)


def eager_and_jitted(
    machine: Machine, function: Callable[..., Array], *tensors: torch.Tensor, check: Check
) -> dict[str, Work]:
    """For complex arithmetic, which jax.jit fuses and torch.compile does not."""
    works = {TORCH: Work(lambda: function(*tensors), check)}
    if not machine.is_quick:
        works[JAX] = Work(attempt(by_jax, function, *tensors), check)
    return works


def state_size(width: int) -> int:
    return 1 << (width - 1).bit_length()


def normalise(x: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
    """`amplitude` in two passes: the norms, and a division that writes complex numbers."""
    rows, width = x.shape
    if out is None:
        out = x.new_empty((rows, state_size(width)), dtype=torch.complex64)
    norms = torch.linalg.vector_norm(x, dim=1, keepdim=True)
    if width == out.shape[1]:
        return torch.div(x, norms, out=out)
    out[:, width:] = 0
    torch.div(x, norms, out=out[:, :width])
    return out


def normalise_as_pairs(x: torch.Tensor) -> torch.Tensor:
    """For torch.compile: real numbers until the end."""
    unit = x / torch.linalg.vector_norm(x, dim=1, keepdim=True)
    return torch.nn.functional.pad(unit[:, :, None], (0, 1))


def bits(qubits: int, first: int = 0, count: int | None = None) -> np.ndarray:
    """The bits of each index that differs from 0 only in `count` qubits, from `first`."""
    return np.arange(1 << (qubits if count is None else count))[:, None] << first >> np.arange(qubits) & 1


def _product(factors: Array) -> Array:
    """From (rows, qubits, 2). The two halves are small, so the states are written once."""
    if (half := factors.shape[1] // 2) == 0:
        return factors[:, 0]
    low, high = _product(factors[:, :half]), _product(factors[:, half:])
    return (high[:, :, None] * low[:, None, :]).reshape(len(factors), -1)


def _hadamard_matrix(qubits: int) -> np.ndarray:
    return (-1) ** (bits(qubits) @ bits(qubits).T) / (1 << qubits)


def _hadamards(states: Array) -> Array:
    """H on every qubit, over the root of the size. Each product also moves its qubits to the bottom."""
    qubits = states.shape[1].bit_length() - 1
    for group in np.array_split(range(qubits), math.ceil(qubits / 6)):
        matrix = constant(states, _hadamard_matrix, len(group))
        states = states.reshape(len(states), len(matrix), -1).swapaxes(1, 2) @ matrix
    return states.reshape(len(states), -1)


def _phases(form: Array) -> Array:
    """exp(i b·Qb) for the bits b of each index, and each row's symmetric matrix Q."""
    qubits, half = form.shape[1], form.shape[1] // 2
    low, high = constant(form, bits, qubits, 0, half), constant(form, bits, qubits, half, qubits - half)
    own = [((part @ form) * part).sum(2) for part in (high, low)]
    angles = own[0][:, :, None] + own[1][:, None, :] + 2 * high @ form @ low.T
    return library_of(form).exp(1j * angles).reshape(len(form), -1)


def zz_feature_map(x: Array) -> Array:
    eye, gaps = constant(x, np.eye, x.shape[1]), math.pi - x
    pairs = gaps[:, :, None] * gaps[:, None, :] * (1 - eye)
    diagonal = _phases(2 * (eye * (x + pairs.sum(2))[:, None] - pairs))
    return diagonal * _hadamards(diagonal)


def angle_embedding(x: Array) -> Array:
    library = library_of(x)
    half = library.flip(x, (1,)) / 2
    return _product(library.stack([library.cos(half) + 0j, -1j * library.sin(half)], 2))


def encode(encoding: str, x: torch.Tensor, qubits: int) -> torch.Tensor:
    """Any encoding but `amplitude`, with its default options."""
    turn = torch.exp((2j if encoding == "z-feature-map" else 1j) * x)
    match encoding:
        case "basis":
            return turn.new_zeros(len(x), 1 << qubits).scatter_(1, x.long(), 1)
        case "zz-feature-map":
            return zz_feature_map(x)
        case "angle-embedding":
            return angle_embedding(x)
        case "iqp":
            pairs = x.new_zeros(len(x), qubits, qubits)
            pairs[:, *torch.triu_indices(qubits, qubits, 1)] = x[:, qubits:] / 2
            return _hadamards(_phases(x[:, :qubits].diag_embed() + pairs + pairs.mT))
        case "angle":
            pair = x.cos() + 0j, x.sin() + 0j
        case "phase":
            pair = torch.full_like(turn, 0.5**0.5), turn * 0.5**0.5
        case "iqp-z":
            pair = (1 + turn) / 2, (1 - turn) / 2
        case "z-feature-map":
            pair = (1 + turn) / 2, turn * (1 - turn) / 2
    return _product(torch.stack(pair, 2))

"""The fidelity kernel as a function that PyTorch differentiates."""

import math
from typing import Any

import torch

from . import _options
from ._circuit import Circuit
from ._errors import ArgumentError, DataError, naming
from ._kernel_tiles import SHORT_SUM
from ._observables import paulis_of_each
from ._torch_run import precision, require_tensor, run, settings_of
from ._torch_tiles import keeps_float32

_STEP_ENTRIES = 1 << 22  # of the qubits' own matrices, that are held at once
_BY_INDICES, _BY_STATES, _BY_WIDE_STATES = "indices", "states", "wide states"


def _steps(left: torch.Tensor, right: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
    qubits = max(1, _STEP_ENTRIES // (left.shape[1] * right.shape[1]))
    return list(zip(torch.split(left, qubits), torch.split(right, qubits), strict=True))


def _of_each_qubit(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return (1 + left @ right.mT).clamp(min=0) / 2


class _OfBlochVectors(torch.autograd.Function):
    """The product over the qubits of (1 + a . b) / 2, for vectors of (qubits, rows, 3).

    Autograd would keep a matrix for each qubit. This keeps only the result.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        first, *rest = _steps(left, right)
        matrix = _of_each_qubit(*first).prod(0)
        for step in rest:
            matrix = matrix * _of_each_qubit(*step).prod(0)
        return matrix

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(*inputs, output)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        left, right, matrix = ctx.saved_tensors
        by_left, by_right = [], []
        for a, b in _steps(left, right):
            # The product of the other qubits. Where this one's fidelity is 0, so is its slope by any input.
            others = (matrix / _of_each_qubit(a, b).clamp(min=1e-300)).clamp(max=1)
            by_dot = cotangents[0] * others / 2
            by_left.append(by_dot @ b)
            by_right.append(by_dot.mT @ a)
        return torch.cat(by_left), torch.cat(by_right)


def _bloch_vectors(values: torch.Tensor) -> torch.Tensor:
    return torch.unflatten(values, 1, (-1, 3)).transpose(0, 1)


def _of_states(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """States of basis indices may differ in their qubits; the amplitudes that one lacks are 0."""
    width = min(left.shape[1], right.shape[1])
    return torch.view_as_real(left[:, :width] @ right[:, :width].mH).square().sum(-1)


def _method(
    encoding: Any, then: Any, options: dict[str, Any], qubits: Any, dtype: Any, shape: Any, is_complex: bool
) -> str:
    """One of the ways by states, or the qubits of a product encoding."""
    settings = settings_of(encoding, then, options, qubits, dtype, ())
    if _options.takes_indices(encoding, options):
        return _BY_INDICES
    layout = settings.layout(shape, is_complex)
    if layout["is_product"]:
        return str(layout["qubits"])
    return _BY_STATES if 1 << layout["qubits"] <= SHORT_SUM and keeps_float32() else _BY_WIDE_STATES


def _constant(function: Any, *arguments: Any) -> str:
    if not torch.compiler.is_compiling():
        return str(function(*arguments))

    from ._torch_compile import as_constant  # it loads the compiler, which takes seconds

    return as_constant(function, *arguments)


def _features(data: torch.Tensor) -> int:
    return math.prod(data.shape[1:] if data.dim() > 1 else data.shape)


def kernel(
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = None,
    device: Any = None,
    wait: bool = True,
    **options: Any,
) -> torch.Tensor:
    """`qdp.kernel` from tensors to a tensor, with gradients by `x`, by `y` and by the weights.

    A product encoding builds no states, so it may have any number of qubits. Any other holds those of all the
    rows.

    Args:
        x, y: The two sets of rows, with as many features. None is `x` again.
        encoding, then, weights, qubits, device, wait, **options: As for `encode`.
        dtype: As for `measure`.

    Returns:
        The fidelities, with a row for each of `x`. They are float32 for complex64, and float64 for
        complex128.

    Raises:
        qdp.Error: As `encode` does, and if the two differ in their features, or in their device without
            `device`.
    """
    _options.refuse_encoding_as_y(y)
    other = x if y is None else y
    require_tensor("kernel", x)
    require_tensor("kernel", other)
    if options:
        _options.refuse_keywords("qdp.torch.kernel", options)
        options = options if torch.compiler.is_compiling() else _options.reusable(options)
    if device is None and x.device != other.device:
        raise ArgumentError(f"x is on {x.device}, but y is on {other.device}; give device=")
    dtype = precision(dtype, x, other)
    method = _constant(_method, encoding, then, options, qubits, dtype, (1, _features(x)), x.is_complex())
    if method != _BY_INDICES and _features(x) != _features(other):
        raise DataError(f"x has {_features(x)} features, but y has {_features(other)}")
    is_product = method.isdigit()
    readout = (paulis_of_each(int(method)), None) if is_product else ()
    work_dtype = "complex128" if is_product else dtype

    def rows_of(name: str, data: torch.Tensor) -> torch.Tensor:
        call = ("kernel", data, weights, device, wait, encoding, then, options, qubits, work_dtype, readout)
        if torch.compiler.is_compiling():
            rows = run(*call)
        else:
            with naming(name):
                rows = run(*call)
        return rows.to(torch.complex128) if method == _BY_WIDE_STATES else rows

    left = rows_of("x", x)
    right = left if other is x else rows_of("y", other)
    if is_product:
        apply: Any = _OfBlochVectors.apply
        matrix: torch.Tensor = apply(_bloch_vectors(left), _bloch_vectors(right))
    else:
        matrix = _of_states(left, right)
    matrix = matrix.to(
        torch.float64 if _constant(_options.dtype_name, dtype) == "complex128" else torch.float32
    )
    # Rounding may overshoot. A clamp would drop the slope there, which need not be as small as the excess.
    matrix = matrix - (matrix.detach() - 1).clamp(min=0)
    if other is not x:
        return matrix
    upper = matrix.triu(1)
    ones = matrix.detach().diagonal().round()  # but for a bad row's NaN
    return upper + upper.T + ones.diag()

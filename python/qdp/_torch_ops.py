"""The library as PyTorch differentiates it.

Whatever traces or transforms a program meets operators. Plain tensors take a direct way, since an operator
costs more to call than a small circuit takes to run.
"""

from typing import Any

import torch

from . import _torch_call
from ._errors import UnsupportedError
from ._settings import Settings, unpack
from ._torch_call import new_gradient

NO_FORWARD_MODE = "qdp.torch has no forward-mode derivative; use backward(), grad, vjp or jacrev"
_NO_SECOND_DERIVATIVE = "qdp.torch has no second derivative"
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def has_tangent(tensor: torch.Tensor | None) -> bool:
    if tensor is None:
        return False
    return torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]


def _is_plain(tensor: torch.Tensor | None) -> bool:
    return tensor is None or (
        type(tensor) in _PLAIN_TYPES
        and (tensor.is_cuda or tensor.is_cpu)
        and not torch._C._functorch.is_legacy_batchedtensor(tensor)
        and not torch._is_functional_tensor(tensor)
    )


def _is_watched() -> bool:
    """Whether something records or transforms the operators that run."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


def _is_transformed(*tensors: torch.Tensor | None) -> bool:
    """Whether torch.func or forward mode is at work. An operator fails under one, and ignores the other."""
    return torch._C._are_functorch_transforms_active() or any(map(has_tangent, tensors))


def run(settings: Settings, data: torch.Tensor, weights: torch.Tensor | None, wait: bool) -> torch.Tensor:
    """Outside the compiler."""
    result: torch.Tensor
    if _is_plain(data) and _is_plain(weights) and not _is_watched():
        result = _apply_directly(data, weights, settings, wait)
    elif _is_transformed(data, weights):
        result = _apply_transformed(data, settings.pack(), wait, weights)
    else:
        result = encode_operator(data, settings.pack(), wait, weights)
    return result


@torch.library.custom_op("qdp::encode", mutates_args=())
def encode_operator(
    data: torch.Tensor, settings: str, wait: bool, weights: torch.Tensor | None = None
) -> torch.Tensor:
    return _torch_call.forward(unpack(settings), data, weights, wait)


@encode_operator.register_fake
def _result(
    data: torch.Tensor, settings: str, wait: bool, weights: torch.Tensor | None = None
) -> torch.Tensor:
    return data.new_empty(
        _torch_call.result_shape(unpack(settings), data), dtype=_torch_call.result_dtype(unpack(settings))
    )


@torch.library.custom_op("qdp::gradients", mutates_args=())
def _gradients_operator(
    data: torch.Tensor,
    weights: torch.Tensor | None,
    cotangent: torch.Tensor,
    settings: str,
    by_input: bool,
    by_weights: bool,
) -> tuple[torch.Tensor, torch.Tensor]:
    """One that is not wanted is empty."""
    first, second = _torch_call.backward(unpack(settings), data, weights, cotangent, (by_input, by_weights))
    return data.new_empty(0) if first is None else first, data.new_empty(0) if second is None else second


@_gradients_operator.register_fake
def _gradients(
    data: torch.Tensor,
    weights: torch.Tensor | None,
    cotangent: torch.Tensor,
    settings: str,
    by_input: bool,
    by_weights: bool,
) -> tuple[torch.Tensor, torch.Tensor]:
    return (
        new_gradient(data) if by_input else data.new_empty(0),
        new_gradient(weights) if by_weights and weights is not None else data.new_empty(0),
    )


def _pull_back(
    ctx: Any, cotangent: torch.Tensor, settings: str, wanted: tuple[bool, bool]
) -> list[torch.Tensor | None]:
    tensors = ctx.saved_tensors
    is_differentiable = torch.is_grad_enabled() or _is_transformed(cotangent)
    apply: Any = _Gradients.apply if is_differentiable else _gradients_operator
    gradients = apply(*tensors, cotangent, settings, *wanted)
    return [
        gradient.to(tensor.dtype) if is_wanted else None
        for gradient, tensor, is_wanted in zip(gradients, tensors, wanted, strict=True)
    ]


def _remember(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    data, ctx.settings, _, weights = inputs
    ctx.save_for_backward(data, weights)


def _backward(ctx: Any, cotangent: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
    needed = ctx.needs_input_grad  # the dispatcher leaves out weights of None
    by_input, by_weights = _pull_back(ctx, cotangent, ctx.settings, (needed[0], any(needed[3:])))
    return (by_input, None, None, by_weights)[: len(needed)]


encode_operator.register_autograd(_backward, setup_context=_remember)


class _Direct(torch.autograd.Function):
    """Without the operators."""

    @staticmethod
    def forward(
        ctx: Any, data: torch.Tensor, weights: torch.Tensor | None, settings: Settings, wait: bool
    ) -> Any:
        ctx.save_for_backward(data, weights)
        ctx.settings = settings
        return _torch_call.forward(settings, data, weights, wait)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        (cotangent,), wanted = cotangents, ctx.needs_input_grad[:2]
        is_traced = torch.compiler.is_compiling() or _is_watched()
        if is_traced or torch.is_grad_enabled() or not _is_plain(cotangent) or has_tangent(cotangent):
            return *_pull_back(ctx, cotangent, ctx.settings.pack(), wanted), None, None
        data, weights = ctx.saved_tensors
        return *_torch_call.backward(ctx.settings, data, weights, cotangent, wanted), None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise UnsupportedError(NO_FORWARD_MODE)


class _Transformed(torch.autograd.Function):
    """The operator as torch.func and forward mode need it. It costs several times as much to call."""

    generate_vmap_rule = True
    setup_context = staticmethod(_remember)
    backward: Any = staticmethod(_backward)

    @staticmethod
    def forward(data: torch.Tensor, settings: str, wait: bool, weights: torch.Tensor | None) -> Any:
        return encode_operator(data, settings, wait, weights)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise UnsupportedError(NO_FORWARD_MODE)


class _Gradients(torch.autograd.Function):
    """Likewise, and for a backward pass that may itself be differentiated."""

    generate_vmap_rule = True

    @staticmethod
    def forward(
        data: torch.Tensor,
        weights: torch.Tensor | None,
        cotangent: torch.Tensor,
        settings: str,
        by_input: bool,
        by_weights: bool,
    ) -> Any:
        return _gradients_operator(data, weights, cotangent, settings, by_input, by_weights)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        raise UnsupportedError(_NO_SECOND_DERIVATIVE)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise UnsupportedError(_NO_SECOND_DERIVATIVE)


_apply_directly: Any = _Direct.apply
_apply_transformed: Any = _Transformed.apply

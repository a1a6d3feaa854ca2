"""An encoding, its circuits and a read-out as a module of PyTorch's."""

import math
from typing import Any

import torch

from . import _options, _stages
from ._circuit import Circuit
from ._errors import ArgumentError, InputTypeError
from ._torch_run import copied_weights, precision, run, settings_of


def _initial_weights(given: Any, count: int) -> torch.nn.Parameter | None:
    if given is None:
        return torch.nn.Parameter(torch.empty(count).uniform_(0, 2 * math.pi)) if count else None
    values = given if isinstance(given, torch.Tensor) else copied_weights(given)
    if values.is_complex():
        raise ArgumentError(f"weights are {values.dtype}; they must be real")
    if values.numel() != count:
        raise ArgumentError(f"weights has {values.numel()} values, but the layer's circuits take {count}")
    if isinstance(values, torch.nn.Parameter):
        return values
    keeps_dtype = values is given and values.is_floating_point()
    return torch.nn.Parameter(
        values.detach().to(None if keeps_dtype else torch.get_default_dtype(), copy=True)
    )


class Layer(torch.nn.Module):
    """A module that maps `(..., features)` to `(..., outputs)` as `measure` does, and owns the weights.

    Args:
        encoding, then, shots, seed, qubits, dtype, wait, **options: As for `measure`.
        observables, probabilities: Likewise. Without either, the outputs are the states' amplitudes.
        weights: The first values of the parameter `weights`, of any shape, which it keeps. They are copied,
            but for a `Parameter`, which is shared. By default they are drawn evenly from 0 to 2 pi.

    Raises:
        ValueError: If the weights are complex, or not as many as the circuits take.
    """

    __module__ = "qdp.torch"
    weights: torch.nn.Parameter | None

    def __init__(
        self,
        encoding: str | Circuit = "amplitude",
        then: Circuit | None = None,
        observables: Any = None,
        *,
        probabilities: Any = None,
        shots: int | None = None,
        seed: int | None = None,
        weights: Any = None,
        qubits: int | None = None,
        dtype: Any = None,
        wait: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        if "device" in options:
            raise ArgumentError("qdp.torch.Layer takes no device=; it runs where its input lies, so use to()")
        _options.refuse_keywords("qdp.torch.Layer", options)
        self.encoding, self.then, self.qubits, self.wait = encoding, then, qubits, wait
        self.shots, self.seed = shots, seed
        self._dtype = None if dtype is None else _options.dtype_name(dtype)
        self._options = _options.reusable(options)
        # As text, which needs no converting at each call, and which the compiler can trace.
        readout: Any = _stages.describe(encoding, then, observables, probabilities, shots, seed).readout
        self.observables = None if observables is None else readout
        self.probabilities = (readout or None) if observables is None else None
        settings_of(encoding, then, self._options, qubits, "complex64", ())  # for its errors
        count = _stages.count_weights(encoding, then)
        self.register_parameter("weights", _initial_weights(weights, count))

    def forward(self, data: torch.Tensor) -> torch.Tensor:
        """Runs the circuits, on the input's device.

        Args:
            data: The features, in its last dimension.

        Returns:
            The outputs, with gradients by the input and by the weights.

        Raises:
            qdp.Error: As `measure` does.
        """
        if not isinstance(data, torch.Tensor):
            raise InputTypeError(f"qdp.torch.Layer takes a tensor, not {type(data).__name__}")
        if data.dim() == 0:
            raise ArgumentError("the input has no dimensions; its last must hold the features")
        measures = self.observables is not None or self.probabilities is not None
        rows = run(
            "Layer",
            data.unsqueeze(0).flatten(0, -2),
            self.weights,
            None,
            self.wait,
            self.encoding,
            self.then,
            self._options,
            self.qubits,
            precision(self._dtype, data),
            (self.observables, self.probabilities, self.shots, self.seed) if measures else (),
        )
        return rows.reshape(*data.shape[:-1], rows.shape[1])

    def extra_repr(self) -> str:
        """Describes the layer, for PyTorch's `repr`.

        Returns:
            The settings that were given.
        """
        names = ("then", "observables", "probabilities", "shots", "qubits")
        given = {name: getattr(self, name) for name in names} | self._options
        shown = [f"{name}={value!r:.200}" for name, value in given.items() if value is not None]
        return ", ".join([repr(self.encoding), *shown])

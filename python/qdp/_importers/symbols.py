"""Numbers that are not known yet: expressions of a circuit's inputs.

NumPy does arithmetic on arrays of them through their operators, and calls their methods for its functions.
"""

import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from .._errors import UnsupportedError


class NoValueError(UnsupportedError):
    """Something needed the value of a symbol."""


def _refuse(action: str) -> Callable[..., NoReturn]:
    def method(*operands: object) -> NoReturn:
        raise NoValueError(
            f"a feature or weight is {action}, but it has no value while the circuit is recorded: every row "
            "gets the same gates, so only their angles may depend on the data, through arithmetic and "
            "NumPy's functions"
        )

    return method


def _operator(form: str, is_reflected: bool = False) -> Callable[["Symbol", Any], Any]:
    def method(self: "Symbol", other: Any) -> Any:
        if not isinstance(other, (Symbol, numbers.Number, np.bool_)):
            return NotImplemented
        if isinstance(other, (complex, np.complexfloating)):
            if other.imag:
                return _imaginary_product(self, other, form)
            other = other.real
        return Symbol(form, other, self) if is_reflected else Symbol(form, self, other)

    return method


def _function(form: str) -> Callable[["Symbol"], "Symbol"]:
    return lambda self: Symbol(form, self)


class _Unknown:
    """What has no value, and so cannot be compared or converted."""

    __slots__ = ()
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse("compared")
    __bool__ = _refuse("used as a condition")
    __float__ = __complex__ = __int__ = __index__ = _refuse(
        "converted to a plain number, as by float() or math.sin"
    )
    __round__ = __floor__ = __ceil__ = __trunc__ = rint = _refuse("rounded")
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = _refuse("divided with a remainder")

    def __hash__(self) -> int:
        return id(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Symbol(_Unknown):
    """A real expression. `form` is its OpenQASM, with {} for each operand, which is a symbol or a number."""

    __slots__ = ("form", "operands")

    def __init__(self, form: str, *operands: Any) -> None:
        self.form = form
        self.operands = operands

    def __repr__(self) -> str:
        return "<expression>" if self.operands else self.form

    __add__, __radd__ = _operator("({} + {})"), _operator("({} + {})", True)
    __sub__, __rsub__ = _operator("({} - {})"), _operator("({} - {})", True)
    __mul__, __rmul__ = _operator("({}*{})"), _operator("({}*{})", True)
    __truediv__, __rtruediv__ = _operator("({}/{})"), _operator("({}/{})", True)
    __pow__, __rpow__ = _operator("({}**{})"), _operator("({}**{})", True)
    __neg__ = _function("(-{})")
    __pos__ = conjugate = conj = _function("{}")
    __abs__ = fabs = _function("abs({})")
    sin, cos, tan = _function("sin({})"), _function("cos({})"), _function("tan({})")
    arcsin, arccos, arctan = _function("arcsin({})"), _function("arccos({})"), _function("arctan({})")
    exp, log, sqrt = _function("exp({})"), _function("log({})"), _function("sqrt({})")
    exp2, expm1 = _function("(2.0**{})"), _function("(exp({}) - 1.0)")
    log2, log10 = _function("(log({})/log(2.0))"), _function("(log({})/log(10.0))")
    log1p = _function("log(1.0 + {})")
    sinh, cosh = _function("((exp({0}) - exp(-{0}))/2.0)"), _function("((exp({0}) + exp(-{0}))/2.0)")
    arcsinh, arccosh = (
        _function("log({0} + sqrt({0}**2.0 + 1.0))"),
        _function("log({0} + sqrt({0}**2.0 - 1.0))"),
    )
    arctanh = _function("(log((1.0 + {0})/(1.0 - {0}))/2.0)")
    deg2rad = radians = _function("({}*pi/180.0)")
    rad2deg = degrees = _function("({}*180.0/pi)")
    hypot = _operator("sqrt({}**2.0 + {}**2.0)")

    def tanh(self) -> "Symbol":
        # Neither exponent is positive, so neither the value nor its slope overflows.
        rising, falling = Symbol("exp({0} - abs({0}))", self), Symbol("exp(-{0} - abs({0}))", self)
        return Symbol("(({0} - {1})/({0} + {1}))", rising, falling)

    @property
    def real(self) -> Self:
        return self

    imag = 0.0


class Imaginary(_Unknown):
    """i times a symbol, as in the exponent of a rotation."""

    __slots__ = ("imag",)
    real = 0.0

    def __init__(self, imag: Symbol) -> None:
        self.imag = imag

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, (Symbol, Imaginary)):
            return Imaginary(self.imag * other) if isinstance(other, Symbol) else -self.imag * other.imag
        return self.imag * (1j * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __neg__(self) -> "Imaginary":
        return Imaginary(-self.imag)

    conjugate = conj = __neg__


def _imaginary_product(symbol: Symbol, factor: Any, form: str) -> Imaginary:
    if factor.real or form != "({}*{})":
        raise UnsupportedError(
            f"a feature or weight is combined with the complex number {factor}; angles are real"
        )
    return Imaginary(symbol * factor.imag)


def input_array(name: str, shape: tuple[int, ...]) -> NDArray[np.object_]:
    """The symbols of an input that is declared as one flat array."""
    symbols = np.empty(math.prod(shape), object)
    for index in range(len(symbols)):
        symbols[index] = Symbol(f"{name}[{index}]")
    return symbols.reshape(shape)

"""What several test files check in the same way."""

import io
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import qdp

TREE = Path(__file__).parents[1]
BOUNDS = {"complex64": 5e-6, "complex128": 1e-11}


def features(rows=6, width=5, dtype="float64"):
    """Values from 1 to 99, which every element type holds exactly."""
    return np.random.default_rng([rows, width]).integers(1, 100, (rows, width)).astype(dtype)


def contents(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def npy(values):
    return contents(lambda stream: np.save(stream, values))


def assert_amplitudes(states, values):
    """The states are the amplitude encoding of the values, within the documented bound."""
    got = np.asarray(states)
    rows = np.atleast_2d(np.asarray(values, np.complex128))
    rows = rows.reshape(len(rows), -1)
    want = np.pad(rows, ((0, 0), (0, got.shape[1] - rows.shape[1])))
    want /= np.linalg.norm(want, axis=1, keepdims=True)
    assert got.shape == want.shape
    assert np.linalg.norm(got - want, axis=1).max() <= BOUNDS[got.dtype.name]


def assert_reads(data, values, device="cpu", **keywords):
    """qdp reads exactly these values from the data, in their element type, and encodes them."""
    np.testing.assert_array_equal(qdp.read(data, **keywords), values, strict=True)
    assert_amplitudes(qdp.encode(data, device=device, **keywords), values)


def refusal(kind, match, function, *arguments, **keywords):
    """The error of a call that must fail with one that is both qdp's and of a built-in kind."""
    with pytest.raises(qdp.Error, match=match) as caught:
        function(*arguments, **keywords)
    assert isinstance(caught.value, kind)
    return caught.value


def assert_compiles(source, *flags):
    command = ["cc", "-fsyntax-only", f"-I{TREE}/include", f"-I{TREE}/src", *flags, "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def run_python(code, *arguments):
    """The output of a program that must end cleanly and write no errors."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()

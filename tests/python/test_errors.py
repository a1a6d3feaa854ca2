"""The error classes."""

import errno
import pickle

import numpy as np
import pytest

import qdp
from checks import refusal, run_python
from qdp import _errors


def test_a_missing_file_is_file_not_found(tmp_path):
    for keywords in ({}, {"key": "x"}):
        for name in ("absent.npz", "absent*.npz"):
            error = refusal(FileNotFoundError, "absent", qdp.read, tmp_path / name, **keywords)
            assert error.errno == errno.ENOENT


def test_a_forbidden_file_is_a_permission_error(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(4))
    program = """
        import os, sys, qdp
        os.chdir(sys.argv[1])
        qdp.read("x.npy")  # imports the readers while their files may still be read
        os.chmod(".", 0o755)
        os.chmod("x.npy", 0)
        if os.geteuid() == 0:  # root may read any file
            os.seteuid(65534)
        try:
            qdp.read("x.npy")
        except qdp.Error as error:
            print(isinstance(error, PermissionError), "x.npy" in str(error))
    """
    assert run_python(program, tmp_path) == "True True"


@pytest.mark.parametrize(
    ("status", "number", "kind"),
    [
        (1, 0, ValueError),
        (2, 0, ValueError),
        (3, 0, MemoryError),
        (4, errno.EIO, OSError),
        (4, errno.ENOENT, FileNotFoundError),
        (4, errno.EACCES, PermissionError),
        (5, 0, RuntimeError),
        (6, 0, ValueError),
    ],
)
def test_each_status_has_its_class_and_pickles(status, number, kind):
    error = pickle.loads(pickle.dumps(_errors.from_native(status, number, 7, b"caf\xe9 is bad")))
    assert isinstance(error, qdp.Error)
    assert isinstance(error, kind)
    assert (str(error), error.row, getattr(error, "errno", 0)) == ("caf\\xe9 is bad", 7, number)
    assert _errors.to_native(error)[:3] == (status, number, 7)


@pytest.mark.parametrize("data", [None, {"a": [1]}, {1, 2}, iter([1]), object()])
def test_an_unusable_object_is_a_type_error(data):
    refusal(TypeError, type(data).__name__, qdp.encode, data)


def test_bad_paths():
    refusal(TypeError, "item 1", qdp.read, ["a.npy", 3])
    refusal(ValueError, "NUL", qdp.read, "a\0.npy")

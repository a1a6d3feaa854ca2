"""The extension as a binary, and its stub."""

import ast
import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import qdp
from checks import assert_compiles
from qdp import _limits, _native

TREE = Path(__file__).parents[2]
LAYOUTS = {
    "DLPackVersion": "major minor",
    "DLTensor": "data device.device_type device.device_id ndim dtype.code dtype.bits dtype.lanes shape "
    "strides byte_offset",
    "DLManagedTensor": "dl_tensor manager_ctx deleter",
    "DLManagedTensorVersioned": "version manager_ctx deleter flags dl_tensor",
    "DLPackExchangeAPIHeader": "version prev_api",
    "DLPackExchangeAPI": "header managed_tensor_from_py_object_no_sync current_work_stream",
}


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_version_is_the_headers():
    assert f'#define QDP_VERSION "{qdp.__version__}"' in (TREE / "include/qdp/qdp.h").read_text()


def test_only_the_entry_point_is_exported():
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", _native.__file__)
    assert symbols.split() == ["PyInit__native"]


def test_the_stub_lists_what_the_extension_has():
    def declared(body):
        nodes = [node for node in body if "type_check_only" not in ast.unparse(node)]
        names = {
            node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_")
            for node in nodes
        }
        return {name for name in names if not name.startswith("_")}

    def present(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    stub = ast.parse(Path(qdp.__file__).with_name("_native.pyi").read_text()).body
    assert declared(stub) == present(_native)
    for node in stub:
        if isinstance(node, ast.ClassDef) and hasattr(_native, node.name):
            assert declared(node.body) == present(getattr(_native, node.name))


def test_the_dlpack_declarations_match_the_real_header(tmp_path):
    torch = importlib.util.find_spec("torch") or pytest.skip(
        "PyTorch, which ships dlpack.h, is not installed"
    )
    ours = TREE / "python/native/dlpack.h"
    facts = re.findall(r"(\w+) = \d+", ours.read_text())
    for struct, fields in LAYOUTS.items():
        facts.append(f"sizeof({struct})")
        for field in fields.split():
            facts += [f"offsetof({struct}, {field})", f"sizeof((({struct} *)0)->{field})"]
    prints = "".join(f'printf("{fact} %d\\n", (int){fact});' for fact in facts)
    (tmp_path / "facts.c").write_text(f"#include <stddef.h>\n#include <stdio.h>\nint main(void) {{{prints}}}")

    def facts_by(header):
        run("cc", "-include", header, tmp_path / "facts.c", "-o", tmp_path / "facts")
        return run(tmp_path / "facts").splitlines()

    assert facts_by(ours) == facts_by(Path(torch.origin).parent / "include/ATen/dlpack.h")


def test_the_limits_are_the_librarys():
    limits = {
        "1LL << QDP_MAX_QUBITS": _limits.MOST_OUTPUTS,
        "QDP_CIRCUIT_MAX_GATES": _limits.MOST_GATES,
        "QDP_CIRCUIT_MAX_INPUTS": _limits.MOST_INPUTS,
        "QDP_MAX_REPS": _limits.MOST_REPS,
    }
    headers = ("circuits/circuit.h", "encodings/encoder.h", "encodings/options.h")
    source = "".join(f'#include "{header}"\n' for header in headers)
    source += "".join(f'_Static_assert(({name}) == {value}, "{name}");\n' for name, value in limits.items())
    assert_compiles(source)

"""Each folder includes only what docs/architecture.md allows it."""

import re
from pathlib import Path

import pytest

TREE = Path(__file__).parents[2]
MAY_USE = {
    "src/base": {"base"},
    "src/runtime": {"base", "runtime"},
    "src/encodings": {"base", "encodings"},
    "src/circuits": {"base", "encodings", "circuits"},
    "src/backends": {"base", "runtime", "encodings", "circuits", "backends"},
    "src/sources": {"base", "sources"},
    "src/pipeline": {"base", "runtime", "encodings", "circuits", "sources", "pipeline"},
    "cli": set(),
    "python/native": {"bindings"},
}


@pytest.mark.parametrize("folder", MAY_USE)
def test_includes(folder):
    files = [path for path in (TREE / folder).rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh")]
    assert files
    for path in files:
        assert set(re.findall(r'#include "([^/"]+)/', path.read_text())) <= MAY_USE[folder], path

"""Each folder includes only what docs/architecture.md allows it, and the files within one form layers."""

import graphlib
import re
from pathlib import Path

import pytest

TREE = Path(__file__).parents[2]
MAY_USE = {
    "src/base": {"base"},
    "src/pages": {"base", "pages"},
    "src/runtime": {"base", "runtime"},
    "src/encodings": {"base", "encodings"},
    "src/circuits": {"base", "encodings", "circuits"},
    "src/backends": {"base", "runtime", "encodings", "circuits", "pages", "backends"},
    "src/sources": {"base", "pages", "sources"},
    "src/pipeline": {"base", "runtime", "encodings", "circuits", "pages", "sources", "pipeline"},
    "src/bindings": {"base", "bindings", "sources", "pipeline", "api"},
    "cli": set(),
    "python/native": {"bindings"},
}


@pytest.mark.parametrize("folder", MAY_USE)
def test_includes(folder):
    files = [path for path in (TREE / folder).rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh")]
    assert files
    for path in files:
        assert set(re.findall(r'#include "([^/"]+)/', path.read_text())) <= MAY_USE[folder], path


# What a C file gives to others: a function or an object that is not static, from the start of a line.
DEFINITION = re.compile(
    r"^(?!static|typedef|extern)\w[\w *]*?\b(qdp_\w+)(?:\([^;{]*\) \{|(?:\[\w*\])* =)", re.M
)


def module_graph(folder):
    """Which modules of a folder each one includes or calls. A module is a C file with its header."""
    texts = {
        path: re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        for path in (TREE / folder).glob("*.[ch]")
    }
    homes = {
        name: path.stem
        for path, text in texts.items()
        if path.suffix == ".c"
        for name in DEFINITION.findall(text)
    }
    included = re.compile(rf'#include "{folder.removeprefix("src/")}/(\w+)\.h"')
    graph = {path.stem: set() for path in texts}
    for path, text in texts.items():
        used = set(included.findall(text))
        if path.suffix == ".c":
            used |= {homes[name] for name in re.findall(r"\bqdp_\w+", text) if name in homes}
        graph[path.stem] |= used - {path.stem}
    return graph


@pytest.mark.parametrize(
    "folder",
    [
        "src/api",
        "src/backends/cpu",
        "src/circuits",
        "src/circuits/program",
        "src/encodings",
        "src/pipeline",
        "src/pipeline/loader",
        "src/runtime",
        "src/base",
        "src/pages",
        "src/sources/arrow",
        "src/sources/codec",
        "src/sources/csv",
        "src/sources/many",
        "src/sources/npy",
        "src/sources/parquet",
        "src/sources/subset",
    ],
)
def test_no_cycles(folder):
    graph = module_graph(folder)
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()  # its error names the cycle

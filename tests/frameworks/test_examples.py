"""Every example runs to its end. Each checks its own result."""

import ast
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))
PICTURES = {"fashion_mnist": "learning_curve.png", "projected_kernel": "kernel_matrix.png"}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def arguments_for(example, folder):
    if example.stem != "fashion_mnist":
        return []
    if not Path("/usr/share/datasets/fashion-mnist").exists():
        pytest.skip("needs Debian's package dataset-fashion-mnist")
    script, small = example.parents[1] / "scripts/fashion_parquet.py", folder / "train.parquet"
    subprocess.run([sys.executable, script, small, "1800"], check=True)
    return [small]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, tmp_path):
    missing = sorted({name for name in imported_packages(path) if not importlib.util.find_spec(name)})
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}  # tensors this small only make more threads spin
    done = subprocess.run(
        [sys.executable, path, *arguments_for(path, tmp_path)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout
    if path.stem in PICTURES:
        assert (tmp_path / PICTURES[path.stem]).read_bytes().startswith(b"\x89PNG")

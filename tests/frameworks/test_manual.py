"""The samples of the README and the manual run as they stand, in the ways that docs/contributing.md lists."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TREE = Path(__file__).parents[2]
PAGES = [*sorted(TREE.glob("*.md")), *sorted((TREE / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.M)

RUN = """
import runpy, warnings, qdp
warnings.simplefilter("error", qdp.DataWarning)
runpy.run_path("sample.py", run_name="__main__")
"""
# A cluster that Ray started by itself would ask the clouds' metadata addresses where it runs.
RUN_ON_RAY = f"""
from examples.ray_job import local_cluster
with local_cluster():
    exec({RUN!r})
"""


def samples(page, language):
    return [text for name, text in FENCE.findall(page.read_text()) if name == language]


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(TREE)))


def pages_with(language):
    return for_each([page for page in PAGES if samples(page, language)])


@pytest.fixture
def programs():
    """The folder of the command."""
    return Path(shutil.which(os.environ.get("QDP_COMMAND", "qdp"))).resolve().parent


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(TREE / "examples", tmp_path / "examples")
    return tmp_path


def output_of(command, folder, **environment):
    """What a terminal would show."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pages_with("python")
def test_python(page, folder):
    source = "\n".join(samples(page, "python"))
    (folder / "sample.py").write_text(source)
    runner = RUN_ON_RAY if re.search(r"\bimport (qdp\.)?ray\b", source) else RUN
    output_of([sys.executable, "-c", runner], folder, OMP_NUM_THREADS="1")


@pages_with("console")
def test_commands(page, folder, programs):
    before, *entries = re.split(r"^\$ ", "".join(samples(page, "console")), flags=re.M)
    assert before == ""
    for entry in entries:
        command, _, shown = entry.partition("\n")
        shell = ["bash", "-e", "-o", "pipefail", "-c", command]
        output = output_of(shell, folder, PATH=f"{programs}:{os.environ['PATH']}")
        assert not shown or doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output


@pages_with("c")
def test_c(page, folder, programs):
    library = programs / "libqdp_static.a"
    if not library.exists():
        pytest.skip("needs the command of a build tree, with the library beside it")
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{TREE}/include"]
    printed = re.findall(r"^It prints `(.*?)`", page.read_text(), re.M)
    for source, line in zip(samples(page, "c"), printed, strict=True):
        (folder / "sample.c").write_text(source)
        output_of(["cc", *flags, "sample.c", library, "-lm", "-ldl", "-pthread"], folder)
        assert output_of(["./a.out"], folder) == line + "\n"


@for_each([page for page in PAGES if "reference" not in page.relative_to(TREE).parts])
def test_no_sample_escapes(page):
    """Neither by a language that no test looks for, nor by being indented in place of fenced."""
    text = page.read_text()
    assert {name for name, _ in FENCE.findall(text)} <= {"python", "console", "c", "sh", "text"}
    assert re.findall(r"\n\n    \S.*", FENCE.sub("", text)) == []

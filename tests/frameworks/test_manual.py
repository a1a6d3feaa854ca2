"""The code samples of the README and the manual run as they stand, each page's in order."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TREE = Path(__file__).parents[2]
PAGES = [TREE / "README.md", *sorted((TREE / "docs").rglob("*.md"))]


def samples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M))


def pages_with(language):
    pages = [page for page in PAGES if samples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(TREE)) for page in pages])


def folder_of_command():
    return Path(shutil.which(os.environ.get("QDP_COMMAND", "qdp"))).resolve().parent


def assert_runs(command, folder, source=None, **environment):
    shutil.copytree(TREE / "examples", folder / "examples")
    result = subprocess.run(
        command, input=source, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pages_with("python")
def test_python(page, tmp_path):
    (tmp_path / "sample.py").write_text(samples(page, "python"))
    assert_runs([sys.executable, "sample.py"], tmp_path)


@pages_with("console")
def test_commands(page, tmp_path):
    commands = re.findall(r"^\$ (qdp .*)", samples(page, "console"), re.M)
    assert_runs(
        ["sh", "-ec", "\n".join(commands)], tmp_path, PATH=f"{folder_of_command()}:{os.environ['PATH']}"
    )


@pages_with("c")
def test_c(page, tmp_path):
    flags = ["-std=c11", "-Wall", "-Werror", "-Wno-unused-function", "-fsyntax-only", f"-I{TREE}/include"]
    assert_runs(["cc", *flags, "-xc", "-"], tmp_path, "#include <qdp/qdp.h>\n" + samples(page, "c"))


def test_c_program_trains_its_weight(tmp_path):
    library = folder_of_command() / "libqdp_static.a"
    if not library.exists():
        pytest.skip("needs the command of a build tree, with the library beside it")
    (tmp_path / "sample.c").write_text("#include <qdp/qdp.h>\n" + samples(TREE / "docs/c-api.md", "c"))
    assert_runs(["cc", f"-I{TREE}/include", "sample.c", library, "-lm", "-ldl", "-pthread"], tmp_path)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "w = 0.500\n"


@pytest.mark.parametrize("page", PAGES, ids=[str(page.relative_to(TREE)) for page in PAGES])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

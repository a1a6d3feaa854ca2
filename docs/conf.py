"""Sphinx's settings for `make docs`, and the check that each public Python name has a contract.

The site's sources are the tree's own Markdown, so a link means the same there as on a git host.
"""

import inspect
import re
import subprocess
import typing
from pathlib import Path

from sphinx.ext.autodoc._dynamic._mock import _MockObject
from sphinx.util import logging

import qdp

TREE = Path(__file__).parents[1]
MADE_BY_QDP = ("qdp.Circuit", "qdp.States", "qdp.Values")  # their constructors are not for users

project, release = "qdp", qdp.__version__
extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_external_toc",
    "sphinxcontrib.programoutput",
]

include_patterns = ["*.md", "docs/**.md", "examples/README.md"]
exclude_patterns = [".*", "build*"]
external_toc_path = "docs/toc.yml"
myst_heading_anchors = 4
smartquotes = False  # it would change "--flag" and quoted values
highlight_language = "text"

html_theme = "furo"
html_title = f"qdp {release}"
html_static_path = ["reference/site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False

# ---- The reference ----

default_role = "py:obj"
toc_object_entries_show_parents = "hide"
c_maximum_signature_line_length = 80
autodoc_typehints = "none"  # most are Any, and the docstrings say what each argument may be
napoleon_use_param = napoleon_use_rtype = False  # so that several arguments may share a line
autodoc_member_order = "groupwise"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": "BaseException, _MockObject",
    "special-members": "__call__, __len__, __getitem__, __iter__, __dlpack__",
}
# Importing the frameworks would take longer than all the rest.
autodoc_mock_imports = [
    "autograd",
    "autoray",
    "jax",
    "pennylane",
    "pyarrow",
    "qdp._torch_ops",
    "qiskit",
    "qiskit_machine_learning",
    "ray",
    "sklearn",
    "torch",
]
_MockObject.__or__ = lambda self, other: typing.Union[self, other]  # noqa: UP007 (for `torch.Tensor | None`)
del _MockObject.__new__  # whose signature would stand for that of each subclass

breathe_projects = {"qdp": TREE / "build/doxygen/xml"}
breathe_default_project = "qdp"
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
breathe_default_members = ("members", "undoc-members")


def read_header(app):
    subprocess.run(["doxygen", "docs/reference/Doxyfile"], cwd=TREE, check=True)


def skip_fields(app, kind, name, thing, *_):
    """A class's docstring describes those, as its arguments."""
    return None if callable(thing) or isinstance(thing, property | classmethod) else True


def shown_signature(app, kind, name, *_):
    return ("", None) if name in MADE_BY_QDP else None


def lacks(kind, name, thing, text):
    """What a docstring must have and has not."""
    if not text.strip():
        yield "a docstring"
    if kind not in ("function", "method", "class") or name in MADE_BY_QDP:
        return
    signature = inspect.signature(thing)
    described = re.findall(r"\w+", " ".join(re.findall(r"^    ([\w*, ]+):", text, re.M)))
    for argument in signature.parameters:
        if argument != "self" and argument not in described:
            yield f"the argument {argument}"
    has_result = kind != "class" and signature.return_annotation not in (None, "None")
    if has_result and not re.search(r"^(Returns|Yields):", text, re.M):
        yield "its result"


def check_contract(app, kind, name, thing, options, lines):
    if missing := list(lacks(kind, name, thing, "\n".join(lines))):
        logging.getLogger(__name__).warning(f"the contract of {name} lacks {', '.join(missing)}")


def setup(app):
    app.connect("builder-inited", read_header)
    app.connect("autodoc-skip-member", skip_fields)
    app.connect("autodoc-process-signature", shown_signature)
    app.connect("autodoc-process-docstring", check_contract, priority=0)  # before Napoleon rewrites it

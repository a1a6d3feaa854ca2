"""Lists the facts that programs depend on, a line each. As a script, it appends new ones to the record."""

import contextlib
import importlib
import inspect
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

import qdp
from qdp import _native

TREE = Path(__file__).parents[2]
RECORD = TREE / "tests/data/interface.txt"
COMMAND = os.environ.get("QDP_COMMAND", "qdp")

# ---- C ----


class Field(NamedTuple):
    name: str
    type: str


def header():
    return re.sub(r"/\*.*?\*/", "", (TREE / "include/qdp/qdp.h").read_text(), flags=re.S)


def without_parameter_names(declaration):
    return re.sub(r"\w+(?=,|\)$)(?<!void)", "", " ".join(declaration.split()))


def fields_of(declaration):
    """Those of `const char *name, *format`, `char text[8]` or `void (*release)(void *owner)`."""
    if callback := re.search(r"\(\*(\w+)\)", declaration):
        return [Field(callback[1], without_parameter_names(declaration).replace(callback[0], "(*)"))]
    base, declarators = re.fullmatch(r"((?:const |unsigned |struct )*\w+) ?(.*)", declaration).groups()
    parts = re.findall(r"([^,]*?)(\w+)(\[\w+\])?(?:, |$)", declarators)
    return [Field(name, f"{base} {pointers}{length}".strip()) for pointers, name, length in parts]


def c_structs():
    structs = {}
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", header(), re.S):
        declarations = " ".join(body.split()).split(";")[:-1]
        structs[name] = [field for text in declarations for field in fields_of(text.strip())]
    return structs


def c_enumerators():
    for body, enum in re.findall(r"typedef enum \{(.*?)\} (\w+);", header(), re.S):
        yield from ((name, enum) for name in re.findall(r"(?:^|,)\s*(\w+)", body))


def printed_by(statements, *libraries):
    source = f"#include <stdio.h>\n{header()}\nint main(void) {{\n{' '.join(statements)}\n}}"
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-o", f"{folder}/facts", "-xc", "-", "-xnone", *libraries]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output(f"{folder}/facts", text=True).splitlines()


def c_functions():
    declarations = re.findall(r"^(?:QDP_API |(?=typedef \w+ \())(.*?);", header(), re.S | re.M)
    return map(without_parameter_names, declarations)


def c_types():
    yield from (f"{name} is a handle" for name in re.findall(r"typedef struct \w+ (\w+);", header()))
    yield from (f"{name} is a {enum}" for name, enum in c_enumerators())
    for struct, fields in c_structs().items():
        yield from (f"{struct}.{field.name} is {field.type}" for field in fields)


def c_constants():
    macros = re.findall(r"^#define (QDP_(?!API|VERSION)\w+) +\S", header(), re.M)
    names = macros + [name for name, _ in c_enumerators()]
    return printed_by(f'printf("{name} = %jd\\n", (intmax_t){name});' for name in names)


def c_layouts():
    statements = []
    for struct, fields in c_structs().items():
        starts = [f"offsetof({struct}, {field.name})" for field in fields] + [f"sizeof({struct})"]
        for field, (start, following) in zip(fields, itertools.pairwise(starts), strict=True):
            size = f"sizeof((({struct} *)0)->{field.name})"
            statements.append(f'printf("{struct}.{field.name} at %zu, %zu bytes\\n", {start}, {size});')
            # A program's struct_size covers its padding, so a field put there would be read from garbage.
            statements.append(f'if ({start} + {size} < {following}) puts("{struct}.{field.name} is padded");')
        if fields[0].name != "struct_size":
            statements.append(f'printf("{struct} has %zu bytes\\n", sizeof({struct}));')
    return printed_by(statements)


def c_defaults():
    """What the _init functions fill in. An engine's options change no result, and are tuned freely."""
    statements = []
    for struct, fields in c_structs().items():
        if f"{struct}_init(" not in header() or struct == "qdp_engine_options":
            continue
        statements.append(f"{{ {struct} opt; {struct}_init(&opt, sizeof opt);")
        for name, kind in fields[1:]:
            if kind == "const char *":
                statements.append(f'printf("{struct}.{name} = %s\\n", opt.{name} ? opt.{name} : "NULL");')
            else:
                statements.append(f'printf("{struct}.{name} = %jd\\n", (intmax_t)opt.{name});')
        statements.append("}")
    library = Path(shutil.which(COMMAND)).with_name("libqdp_static.a")
    return printed_by(statements, library, "-pthread", "-lm", "-ldl")


# ---- The command, the encodings and the package's extras ----

# The words that options take. Each is recorded for the encodings that accept it.
WORDS = {
    "bit_order": "little big",
    "bits": "false true",
    "entanglement": "full linear reverse_linear pairwise circular sca 0-1,1-2",
    "pattern": "full linear reverse_linear pairwise circular sca 0-1,1-2",
    "rotation": "X Y Z",
    "zero_rows": "reject ground",
    "nulls": "reject zero",
    "dtype": "complex64 complex128",
}


def help_text(*verb):
    return subprocess.check_output([COMMAND, *verb, "--help"], text=True)


def command_flags():
    yield from re.findall(r"^  (qdp (?:--)?[a-z]+)", help_text(), re.M)
    for verb in re.findall(r"^  qdp ([a-z]+)", help_text(), re.M):
        text = help_text(verb)
        for flag in sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))):
            yield f"qdp {verb} {flag}"
        for short, long in re.findall(r"^  (-\w), (--[a-z-]+)", text, re.M):
            yield f"qdp {verb} {short} is {long}"
        for flag, value in re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)( \S)?", text, re.M):
            yield f"qdp {verb} {flag} takes {'a' if value else 'no'} value"


def encodings():
    for encoding, options in _native.encodings().items():
        yield encoding
        yield from (f"{encoding} takes {option}" for option in options.split(", "))
        for option in [*options.split(", "), "nulls", "dtype"]:
            for word in WORDS.get(option, "").split():
                keywords = {"bits": "true"} if (encoding, option) == ("basis", "bit_order") else {}
                with contextlib.suppress(qdp.Error):
                    qdp.encode([1, 0, 1], encoding, device="cpu", **keywords | {option: word})
                    yield f"{encoding} takes {option}={word}"


def extras():
    project = tomllib.loads((TREE / "pyproject.toml").read_text())["project"]
    return (f"qdp[{name}]" for name in project["optional-dependencies"])


def stats():
    with qdp.Engine("cpu") as engine:
        for key, value in engine.stats().items():
            yield key
            if isinstance(value, dict):
                yield from (f"{key}.{inner}" for inner in value)


# ---- Python ----

MEMBERS = r"[a-z]|__(init|call|len|getitem|iter|next|array|dlpack|dlpack_device|enter|exit)__"


def parameters(name, function):
    required = []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = f" at {place}" if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
        only = " only" if parameter.kind == parameter.POSITIONAL_ONLY else ""
        text = str(parameter.replace(annotation=parameter.empty))
        yield f"{name}({text}){position}{only}"
        if text.isidentifier():
            required.append(text)
    yield f"{name} requires ({', '.join(required)})"


def class_facts(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("qdp")]
    for base in sorted({base.__name__ for own in ours for base in own.__bases__ if base not in ours}):
        if base not in ("object", "Generic"):
            yield f"{name} derives from {base}"
    for key in sorted({key for base in ours for key in vars(base) if re.match(MEMBERS, key)}):
        yield f"{name}.{key}"
        member = getattr(kind, key)
        if inspect.isfunction(member) or inspect.ismethod(member):
            yield from parameters(f"{name}.{key}", member)
        elif not callable(member):
            yield f"{name}.{key} is an attribute"


def python_names(module_name):
    module = importlib.import_module(module_name)
    for name in module.__all__:
        thing, full = getattr(module, name), f"{module_name}.{name}"
        yield full
        if inspect.isfunction(thing):
            yield from parameters(full, thing)
        elif inspect.isclass(thing):
            yield from class_facts(full, thing)


# ---- The record ----

MODULES = ["qdp", *sorted(f"qdp.{path.stem}" for path in (TREE / "python/qdp").glob("[a-z]*.py"))]
PARTS = {
    "C functions": c_functions,
    "C types": c_types,
    "C constants": c_constants,
    "C layouts": c_layouts,
    "C defaults": c_defaults,
    "command": command_flags,
    "encodings": encodings,
    "extras": extras,
    "stats": stats,
} | {name: lambda name=name: python_names(name) for name in MODULES}


def recorded():
    """The facts of each part."""
    parts = {part: set() for part in PARTS}
    for line in RECORD.read_text().splitlines():
        part, _, fact = line.partition(" | ")
        parts.setdefault(part, set()).add(fact)
    return parts


def record_additions():
    known = recorded()
    added = [f"{part} | {fact}\n" for part in PARTS for fact in PARTS[part]() if fact not in known[part]]
    RECORD.write_text(RECORD.read_text() + "".join(added))


if __name__ == "__main__":
    record_additions()

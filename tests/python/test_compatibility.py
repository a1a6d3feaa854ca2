"""All that was ever released is still there, and each kind of break would be noticed."""

import inspect

import interface
import pytest

import qdp
from qdp import _native

RECORDED = interface.recorded()


def facts(part):
    if part in interface.MODULES:
        pytest.importorskip(part, exc_type=ImportError)
    return set(interface.PARTS[part]())


def lost(part):
    return RECORDED[part] - facts(part)


@pytest.mark.parametrize("part", RECORDED)
def test_what_was_released_is_still_there(part):
    assert not lost(part), "these were released, so programs depend on them"


@pytest.mark.parametrize("part", interface.PARTS)
def test_what_is_public_is_recorded(part):
    assert not facts(part) - RECORDED[part], "to record these for good, run make record-interface"


def replace_in(monkeypatch, source, old, new):
    """Changes the text that a function of `interface` gives."""
    real = getattr(interface, source)
    monkeypatch.setattr(interface, source, lambda *arguments: real(*arguments).replace(old, new))


SEEDED = "#define qdp_loader_options_init(opt, size) (qdp_loader_options_init(opt, size), (opt)->seed = 1)"


@pytest.mark.parametrize(
    ("old", "new", "part", "fact"),
    [
        ("int64_t row;", "double row;", "C types", "qdp_error.row is int64_t"),
        ("uint64_t seed;", "int64_t seed;", "C types", "qdp_loader_options.seed is uint64_t"),
        ("char *value;", "char **value;", "C types", "qdp_option.value is const char *"),
        ("(*release)(void *owner)", "(*release)(void)", "C types", "qdp_array.release is void (*)(void *)"),
        ("} qdp_nulls;", "} qdp_null_rule;", "C types", "QDP_NULLS_ZERO is a qdp_nulls"),
        ("QDP_ERR_IO = 4", "QDP_ERR_IO = 8", "C constants", "QDP_ERR_IO = 4"),
        ("CHECKPOINT_BYTES 1024", "CHECKPOINT_BYTES 2048", "C constants", "QDP_CHECKPOINT_BYTES = 1024"),
        ("(intptr_t)-1", "(intptr_t)-2", "C constants", "QDP_STREAM_NONE = -1"),
        ("int rank;", "int first, rank;", "C layouts", "qdp_loader_options.rank at 32, 4 bytes"),
        ("message[1024];", "message[1024]; int64_t column;", "C layouts", "qdp_error has 1040 bytes"),
        ("qdp_nulls nulls;", "qdp_nulls nulls; int more;", "C layouts", "qdp_source_options.nulls is padded"),
        (
            "int qdp_engine_device(",
            "long qdp_engine_device(",
            "C functions",
            "int qdp_engine_device(const qdp_engine *)",
        ),
        (
            "#define QDP_CHECKPOINT",
            f"{SEEDED}\n#define QDP_CHECKPOINT",
            "C defaults",
            "qdp_loader_options.seed = 0",
        ),
    ],
)
def test_a_break_in_the_header_is_noticed(monkeypatch, old, new, part, fact):
    replace_in(monkeypatch, "header", old, new)
    assert fact in lost(part)


@pytest.mark.parametrize(
    ("old", "new", "fact"),
    [
        ("--nulls", "--missing", "qdp encode --nulls"),
        ("-q, --qubits", "-q, --quick", "qdp encode -q is --qubits"),
        ("--stats ", "--stats FILE", "qdp encode --stats takes no value"),
        ("qdp devices", "", "qdp devices"),
    ],
)
def test_a_break_in_the_command_is_noticed(monkeypatch, old, new, fact):
    replace_in(monkeypatch, "help_text", old, new)
    assert fact in lost("command")


def test_a_renamed_encoding_or_option_is_noticed(monkeypatch):
    encodings = _native.encodings()
    encodings["iqp-zed"] = encodings.pop("iqp-z")
    encodings["amplitude"] = encodings["amplitude"].replace("pad_with", "padding")
    monkeypatch.setattr(_native, "encodings", lambda: encodings)
    assert {"iqp-z", "amplitude takes pad_with"} <= lost("encodings")


def test_a_word_that_an_option_refuses_is_noticed(monkeypatch):
    encode = qdp.encode

    def without_sca(*arguments, **keywords):
        return encode(*arguments, **{key: word.replace("sca", "acs") for key, word in keywords.items()})

    monkeypatch.setattr(qdp, "encode", without_sca)
    assert "zz-feature-map takes entanglement=sca" in lost("encodings")


@pytest.mark.parametrize(
    ("name", "change", "fact"),
    [
        ("nulls", {"name": "missing"}, "qdp.kernel(nulls='reject')"),
        ("nulls", {"default": "zero"}, "qdp.kernel(nulls='reject')"),
        ("encoding", {"kind": inspect.Parameter.KEYWORD_ONLY}, "qdp.kernel(encoding='amplitude') at 2"),
        ("x", {"kind": inspect.Parameter.POSITIONAL_ONLY}, "qdp.kernel(x) at 0"),
        ("options", {"kind": inspect.Parameter.KEYWORD_ONLY}, "qdp.kernel requires (x)"),
    ],
)
def test_a_break_in_a_signature_is_noticed(monkeypatch, name, change, fact):
    parameters = dict(inspect.signature(qdp.kernel).parameters)
    parameters[name] = parameters[name].replace(**change)
    monkeypatch.setattr(qdp.kernel, "__signature__", inspect.Signature(parameters.values()), raising=False)
    assert fact in lost("qdp")


def test_a_break_in_a_class_is_noticed(monkeypatch):
    monkeypatch.delattr(qdp.Engine, "trim")
    monkeypatch.setattr(qdp.Engine, "device", lambda self: "cpu")
    monkeypatch.setattr(qdp, "Error", type("Error", (BaseException,), {"__module__": "qdp"}))
    assert {
        "qdp.Engine.trim",
        "qdp.Engine.device is an attribute",
        "qdp.Error derives from Exception",
    } <= lost("qdp")

"""The extension builds without JAX; here its declarations of XLA's interface meet jaxlib's header."""

import importlib.util
import re
from pathlib import Path

import pytest

from checks import assert_compiles

DECLARATIONS = Path(__file__).parents[2] / "python/native/xla_abi.h"
# Each struct of ours, with XLA's names for it, and for those of its fields that we name otherwise.
STRUCTS = [
    ("version", "XLA_FFI_Api_Version", {}),
    ("metadata", "XLA_FFI_Metadata", {}),
    ("extension", "__typeof__(((XLA_FFI_Metadata_Extension *)0)->extension_base)", {}),
    ("metadata_extension", "XLA_FFI_Metadata_Extension", {}),
    ("error_args", "XLA_FFI_Error_Create_Args", {}),
    ("stream_args", "XLA_FFI_Stream_Get_Args", {}),
    ("device_args", "XLA_FFI_DeviceOrdinal_Get_Args", {}),
    ("api", "XLA_FFI_Api", {}),
    ("buffer", "XLA_FFI_Buffer", {}),
    ("text", "XLA_FFI_ByteSpan", {}),
    ("buffers", "XLA_FFI_Args", {"buffers": "args"}),
    ("buffers", "XLA_FFI_Rets", {"buffers": "rets"}),
    ("attributes", "XLA_FFI_Attrs", {}),
    ("frame", "XLA_FFI_CallFrame", {}),
]


def test_the_declarations_match_the_header():
    jaxlib = importlib.util.find_spec("jaxlib") or pytest.skip("could not import 'jaxlib'")
    source = f"""
        #include "{Path(jaxlib.origin).parent}/include/xla/ffi/api/c_api.h"
        #include "{DECLARATIONS}"
        #define SAME(ours, theirs, value) _Static_assert((int)theirs == value, #theirs);
        QDP_XLA_CONSTANTS(SAME)
        QDP_XLA_DTYPES(SAME)
        _Static_assert(QDP_XLA_MAJOR == XLA_FFI_API_MAJOR && QDP_XLA_MINOR <= XLA_FFI_API_MINOR, "version");
    """
    bodies = {
        name: body
        for body, name in re.findall(
            r"typedef struct \{(.*?)\} qdp_xla_(\w+);", DECLARATIONS.read_text(), re.S
        )
    }
    assert set(bodies) == {name for name, _, _ in STRUCTS}
    for name, real, renamed in STRUCTS:
        for field in re.findall(r"(\w+)(?:[,;]|\)\()", bodies[name]):
            ours, theirs = f"qdp_xla_{name}", renamed.get(field, field)
            source += f"_Static_assert(offsetof({ours}, {field}) == offsetof({real}, {theirs})"
            source += (
                f' && sizeof((({ours} *)0)->{field}) == sizeof((({real} *)0)->{theirs}), "{name}.{field}");\n'
            )
    assert_compiles(source)

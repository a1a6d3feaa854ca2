"""The library builds without CUDA's and DLPack's headers; here its own declarations meet the real ones."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest

from checks import assert_compiles

TREE = Path(__file__).parents[2]


@pytest.fixture
def cuda_header():
    nvcc = shutil.which("nvcc")
    header = Path(nvcc).resolve().parents[1] / "include/cuda.h" if nvcc else None
    if not header or not header.exists():
        pytest.skip("cuda.h is not installed")
    return header


def test_cuda_constants(cuda_header):
    source = f"""
        #include "{cuda_header}"
        #include "backends/cuda/driver.h"
        #define SAME(ours, theirs, value) _Static_assert((int)theirs == QDP_CU_##ours, #theirs);
        QDP_CUDA_CONSTANTS(SAME)
        #if CUDA_VERSION >= 12080
        SAME(SOURCE_IN_STREAM_ORDER, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, 1)
        _Static_assert(sizeof(CUmemcpyAttributes) == sizeof(qdp_cuda_copy_attributes), "size");
        _Static_assert(offsetof(CUmemcpyAttributes, srcAccessOrder) == 0, "source_order");
        #endif
    """
    assert_compiles(source)


def test_cuda_functions(cuda_header):
    """Each parameter has the size of the real one, and is a pointer where that is."""
    driver = (TREE / "src/backends/cuda/driver.h").read_text().replace("\\\n", " ")
    functions = re.findall(r"X\((cu\w+), (?:true|false),\s+\((.*?)\)\)", driver)
    real = re.sub(r"/\*.*?\*/", "", cuda_header.read_text(), flags=re.S)
    assert len(functions) > 30
    source = f'#include "{cuda_header}"\n#include <stdint.h>\n'
    version = int(re.search(r"#define CUDA_VERSION (\d+)", real)[1])
    for name, ours in functions:
        if version < {"cuCtxRecordEvent": 12050, "cuMemcpyBatchAsync_v2": 13000}.get(name, 0):
            continue
        theirs = re.search(rf"CUresult CUDAAPI {name.removesuffix('_v2')}\s*\((.*?)\)", real, re.S)[1]
        for our, their in zip(ours.split(","), theirs.split(","), strict=True):
            a, b = (re.sub(r"\w+\s*$", "", parameter) for parameter in (our, their))
            if a:
                source += (
                    f"_Static_assert(sizeof({a}) == sizeof({b}) && (__builtin_classify_type(({a})0) == 5)"
                )
                source += f' == (__builtin_classify_type(({b})0) == 5), "{name}");\n'
    assert_compiles(source)


def test_the_dlpack_tensor():
    pyarrow = importlib.util.find_spec("pyarrow")
    header = Path(pyarrow.origin).parent / "include/arrow/c/dlpack_abi.h"
    fields = {
        "major": "version.major",
        "minor": "version.minor",
        "manager": "manager_ctx",
        "deleter": "deleter",
        "flags": "flags",
        "device_type": "dl_tensor.device.device_type",
        "device_id": "dl_tensor.device.device_id",
        **{name: f"dl_tensor.dtype.{name}" for name in ("code", "bits", "lanes")},
        **{name: f"dl_tensor.{name}" for name in ("data", "ndim", "shape", "strides", "byte_offset")},
    }
    source = f'#include "{header}"\n#include "api/dlpack.h"\ntypedef struct DLManagedTensorVersioned real;\n'
    source += '_Static_assert(QDP_DL_CPU == +kDLCPU && QDP_DL_CUDA == +kDLCUDA, "devices");\n'
    source += '_Static_assert(QDP_DL_COMPLEX == +kDLComplex && sizeof(real) == sizeof(qdp_dl_tensor), "");\n'
    for ours, theirs in fields.items():
        source += f"_Static_assert(offsetof(qdp_dl_tensor, {ours}) == offsetof(real, {theirs})"
        source += f' && sizeof(((qdp_dl_tensor *)0)->{ours}) == sizeof(((real *)0)->{theirs}), "{ours}");\n'
    assert_compiles(source)

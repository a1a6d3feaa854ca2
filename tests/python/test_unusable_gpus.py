"""By default a GPU that cannot be used gives one warning and the CPU. A stand-in plays the driver."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TREE = Path(__file__).parents[2]
COMMAND = os.environ.get("QDP_COMMAND", "qdp")

# CAPABILITIES has three digits for each GPU. The driver's other functions succeed and do nothing.
DRIVER = """
#include <stdlib.h>
#include <string.h>
#include "backends/cuda/driver.h"
int cuDriverGetVersion(int *version) { *version = atoi(getenv("VERSION")); return 0; }
int cuInit(unsigned flags) { return atoi(getenv("START")); }
int cuGetErrorString(int result, const char **text) { *text = "the driver's words"; return 0; }
int cuDeviceGetCount(int *count) { *count = strlen(getenv("CAPABILITIES")) / 3; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strcpy(name, "Model"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = *total = 1 << 30; return 0; }
int cuMemAlloc_v2(void **memory, size_t bytes) { return !(*memory = calloc(1, bytes)); }
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { return cuMemAlloc_v2(memory, bytes); }
int cuDeviceGetAttribute(int *value, int which, int device) {
    const char *digits = getenv("CAPABILITIES") + 3 * device;
    *value = which == QDP_CU_COMPUTE_MAJOR ? 10 * (digits[0] - '0') + digits[1] - '0' : digits[2] - '0';
    return 0;
}
"""
PROGRAM = """
import warnings, qdp
warnings.simplefilter("always")
print(qdp.Engine().device, qdp.Engine().device)
try:
    qdp.Engine("cuda")
except qdp.Error as error:
    print(error)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a command on a machine that the keywords describe."""
    if "no GPU kernels" in subprocess.check_output([COMMAND, "devices"], text=True):
        pytest.skip("this build was made without nvcc")
    folder = tmp_path_factory.mktemp("driver")
    names = re.findall(r"X\((cu\w+),", (TREE / "src/backends/cuda/driver.h").read_text())
    source = DRIVER + "".join(f"int {name}() {{ return 0; }}\n" for name in names if name not in DRIVER)
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{TREE}/include", f"-I{TREE}/src"]
    subprocess.run(
        ["cc", *flags, "-xc", "-", "-o", folder / "libcuda.so.1"], input=source, text=True, check=True
    )

    def run(*command, capabilities="090", version=99000, start=0):
        machine = {"CAPABILITIES": capabilities, "VERSION": str(version), "START": str(start)}
        environment = os.environ | machine | {"LD_LIBRARY_PATH": str(folder)}
        done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        ({"capabilities": "070"}, "cuda:0 (Model) has compute capability 7.0"),
        ({"capabilities": "061070"}, "cuda:0 (Model) has compute capability 6.1"),
        ({"start": 803}, "cannot start CUDA: the driver's words (CUDA error 803)"),
        ({"version": 11080}, "the NVIDIA driver is too old: it supports CUDA 11.8"),
    ],
)
def test_one_warning_and_the_cpu(run, machine, cause):
    python = run(sys.executable, "-c", PROGRAM, **machine)
    defaults, refusal = python.stdout.splitlines()
    assert defaults == "cpu cpu"
    assert cause in refusal
    assert python.stderr.count("RuntimeWarning") == python.stderr.count(cause) == 1

    digits = TREE / "examples/digits.parquet"
    command = run(COMMAND, "encode", digits, "-o", "states.npy", **machine)
    assert command.stderr.count("encoding on the CPU") == command.stderr.count(cause) == 1
    devices = run(COMMAND, "devices", **machine).stdout
    assert devices.startswith("cpu (default)\n")
    assert cause in devices


@pytest.mark.parametrize("start", [34, 100], ids=["the toolkit's stub", "no device"])
def test_a_machine_without_a_gpu_is_quiet(run, start):
    python = run(sys.executable, "-c", PROGRAM, start=start)
    assert (python.stdout.splitlines()[0], python.stderr) == ("cpu cpu", "")


def test_a_gpu_newer_than_the_build_is_used(run):
    assert re.match(
        r"cuda:0 .* 99\.0 \(default\)\ncpu\n$", run(COMMAND, "devices", capabilities="990").stdout
    )


def test_the_default_is_the_first_usable_gpu(run):
    python = run(sys.executable, "-c", PROGRAM, capabilities="070990")
    assert (python.stdout.splitlines()[0], python.stderr) == ("cuda:1 cuda:1", "")
    lines = run(COMMAND, "devices", capabilities="070990").stdout.splitlines()
    assert "cuda:0 (Model) has compute capability 7.0" in lines[0]
    assert re.fullmatch(r"cuda:1 .* \(default\)", lines[1])

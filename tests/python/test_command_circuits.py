"""The command's circuits, weights and read-outs, against closed forms."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from test_command import MATRIX, folder, peak_kib, run  # noqa: F401

import qdp

X = MATRIX[:, :2]
W = np.array([-0.5, 0.25])
HEAD = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[2] q;\n'
INPUTS = "input float v;\ninput float a;\ninput float b;\ninput float w;\n"
TWO = "in.csv --columns a,b"


@pytest.fixture(autouse=True)
def circuits(folder):  # noqa: F811
    Path("map.qasm").write_text(HEAD + INPUTS + "ry(a + v) q[0];\nry(b + w) q[1];\n")
    Path("turn.qasm").write_text(
        HEAD + "pragma qdp 1 little weights w v\ninput float v;\ninput float w;\nry(w) q[0];\nry(v) q[1];\n"
    )
    np.save("w.npy", W.reshape(2, 1).astype("float32"))


def turned(angles):
    """RY by each angle on its qubit."""
    low, high = (np.stack([np.cos(t / 2), np.sin(t / 2)], 1) for t in angles.T)
    return (high[:, :, None] * low[:, None, :]).reshape(len(angles), 4)


def read_csv(text):
    names, *rows = csv.reader(text.splitlines())
    return names, np.array(rows, float)


@pytest.mark.parametrize("weights", ["-0.5,0.25", "w.npy", "w.csv", "-"])
def test_circuit_with_weights_in_each_form(weights, device):
    Path("w.csv").write_text("weight\n-0.5\n0.25\n")
    flags = f"--circuit map.qasm --weight-names v,w --weights {weights} --device {device}"
    result = run(f"encode {TWO} {flags} -o out.npy", input="-0.5 0.25\n")
    np.testing.assert_allclose(np.load("out.npy"), turned(X + W), atol=1e-6)
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("flags", "angles"),
    [
        ("-e angle --weights w.npy", 2 * X + W),
        ("-e angle --weights w.npy --weight-names v,w", 2 * X + W[::-1]),
        ("--circuit map.qasm --weight-names v,w --weights 1,2,3,4", X + np.array([4, 6])),
        ("--circuit map.qasm --weight-names v,w --then-weight-names v,w --weights 1,2,3,4", X + 5),
    ],
)
def test_then(flags, angles):
    run(f"encode {TWO} --then turn.qasm {flags} --dtype complex128 -o out.npy")
    np.testing.assert_allclose(np.load("out.npy"), turned(angles), atol=1e-12)


def test_pauli_feature_map():
    flags = "-e pauli-feature-map --paulis Y --reps 1 --alpha 3 --observables X0,Z1"
    _, values = read_csv(run(f"measure {TWO} {flags} -o -").stdout)
    np.testing.assert_allclose(values, np.c_[np.cos(3 * X[:, 0]), -np.sin(3 * X[:, 1])], atol=1e-6)


@pytest.mark.parametrize(("dtype", "real"), [("complex64", "float32"), ("complex128", "float64")])
def test_observables_to_both_formats(dtype, real, device):
    line = f"measure {TWO} -e angle --dtype {dtype} --device {device} --observables -Z0"
    more = ["--observables", "0.5 Z0 Z1 - X1, +X0,Z0\nZ1,2"]
    assert "5 values for each of 50 angle states" in run(f"{line} -o out.npy", *more).stdout
    run(f"{line} -o out.CSV", *more)
    z, x = np.cos(2 * X).T, np.sin(2 * X).T
    values = np.load("out.npy")
    want = np.c_[-z[0], 0.5 * z[0] * z[1] - x[1], x[0], z[0] * z[1], np.full(50, 2)]
    np.testing.assert_allclose(values, want, atol=1e-6)
    with open("out.CSV", newline="") as file:
        names, *rows = csv.reader(file)
    assert names == ["'-Z0", "0.5 Z0 Z1 - X1", "'+X0", "Z0\nZ1", "2 I"]
    np.testing.assert_array_equal(np.array(rows, float).astype(real), values, strict=True)
    np.testing.assert_array_equal(qdp.read("out.CSV").astype(real), values)


def test_probabilities():
    names, values = read_csv(run(f"measure {TWO} -e angle --probabilities all -o -").stdout)
    assert names == ["p00", "p01", "p10", "p11"]
    np.testing.assert_allclose(values, turned(2 * X) ** 2, atol=1e-6)
    assert run(f"measure {TWO} -e angle --probabilities 1 -o out.csv --format npy").stderr == ""
    np.testing.assert_allclose(np.load("out.csv")[:, 1], np.sin(X[:, 1]) ** 2, atol=1e-6)


def test_shots_are_the_library_s_across_batches(device):
    rows = np.random.default_rng(0).uniform(0, 1, (600, 40))
    np.save("in.npy", rows)
    flags = f"--observables Z39 --shots 400 --seed {2**64 - 1} --device {device}"
    run(f"measure in.npy -e angle {flags} -o out.npy")
    values = np.load("out.npy")
    want = qdp.measure(rows, "angle", observables=["Z39"], shots=400, seed=2**64 - 1, device=device)
    np.testing.assert_array_equal(values, np.asarray(want))
    assert 0.02 < np.std(values[:, 0] - np.cos(2 * rows[:, 39])) < 0.05


def test_labels_as_csv_stay_text():
    Path("in.csv").write_text('a,=y\n1,"=1+1"\n2,"x,""y"""\n3,@b\n')
    run("measure in.csv -e angle --observables Z0 --labels =y -o out.csv --labels-output y.csv")
    assert Path("y.csv").read_text() == '\'=y\n\'=1+1\n"x,""y"""\n\'@b\n'


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("measure in.csv", 2, "nothing to measure"),
        ("measure in.csv --observables Z0 --probabilities all", 2, "not both"),
        ("measure in.csv --observables Q0", 2, "Q0"),
        ("measure in.csv --observables Z7", 2, "qubit 7"),
        ("measure in.csv --probabilities 0,x", 2, "'x'"),
        ("measure in.csv --probabilities all --shots 0", 2, "at least 1"),
        ("measure in.csv --probabilities all --seed -1", 2, "at least 0"),
        ("measure in.csv --probabilities all --seed 18446744073709551616", 2, "at most"),
        ("encode in.csv --observables Z0", 2, "unknown option"),
        ("encode in.csv --circuit map.qasm -e angle", 2, "excludes --encoding"),
        ("encode in.csv --circuit gone.qasm", 1, "gone.qasm: cannot open"),
        ("encode in.csv --circuit in.csv", 1, "in.csv: "),
        ("encode map.qasm", 1, "--circuit"),
        (f"encode {TWO} --circuit map.qasm", 1, "--weight-names"),
        (f"encode {TWO} --circuit map.qasm --weight-names u", 2, "'u' is not an input"),
        ("encode in.csv --then turn.qasm", 2, "expects 2 weights, but 0"),
        ("encode in.csv --then turn.qasm --weights 1,2,3", 2, "expects 2 weights, but 3"),
        ("encode in.csv --then turn.qasm --weights 1,x", 1, "--weights: "),
        ("encode in.csv --weights 1", 2, "no circuit"),
        ("encode - --then -", 2, "only once"),
        ("encode in.csv --circuit map.qasm -o ./map.qasm", 2, "also an input"),
        ("measure in.csv --then turn.qasm --probabilities 0 -o turn.qasm", 2, "also an input"),
        ("encode in.csv --then turn.qasm --weights w.npy -o w.npy", 2, "also an input"),
        ("encode in.csv --weights w.n* --labels a --labels-output w.npy", 2, "also an input"),
    ],
)
def test_refusals_change_no_file(line, status, words):
    Path("out.csv").write_text("old")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    command, rest = line.split(" ", 1)
    assert words in run(f"{command} -o out.csv {rest}", status=status).stderr
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_a_late_bad_angle_leaves_the_old_output():
    Path("out.csv").write_text("old")
    Path("log.qasm").write_text(HEAD + "input float a;\nrx(log(a)) q[0];\n")
    np.save("in.npy", np.r_[np.ones(600_000), -1].reshape(-1, 1))
    error = run("measure in.npy --circuit log.qasm --observables Z0,Z1 -o out.csv", status=1).stderr
    assert "row 600000" in error
    assert Path("out.csv").read_text() == "old"


def test_measuring_holds_no_states():
    np.save("in.npy", np.ones((2048, 2), "float32"))  # its states take 1 GiB
    assert peak_kib("measure in.npy -q 16 --probabilities 0 -o out.csv --quiet --device cpu") < 512 * 1024


def test_inspect():
    Path("bare").write_text("// two turns\n" + Path("turn.qasm").read_text())
    assert "2 qubits, 0 features, 2 weights, 2 gates" in run("inspect bare").stdout
    circuit = {"qubits": 2, "features": 3, "weights": 1, "gates": 2, "bit_order": "little"}
    found = json.loads(run("inspect map.qasm --weight-names w --json").stdout)
    assert found == {"format": "qasm", "circuit": circuit}
    found = json.loads(run("inspect in.csv --then turn.qasm --observables Z0,Z1,X0 --json").stdout)
    assert (found["then"]["weights"], found["outputs"], found["memory_bytes"]) == (2, 3, 50 * 3 * 4)
    assert "4 features" in run(f"inspect {TWO} --circuit map.qasm", status=1).stdout
    assert "--observables" in run("measure --help").stdout

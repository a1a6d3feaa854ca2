"""qdp.Circuit, and circuits and read-outs in each function that takes them."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import qdp
from checks import refusal

TEXT = """OPENQASM 3.0;
include "stdgates.inc";
input float a;
input array[float, 2] w;
input float b;
qubit[2] q;
ry(a * w[0]) q[0];
ry(sqrt(b) + w[1]) q[1];
cx q[0], q[1];
"""
CIRCUIT = qdp.Circuit.from_qasm(TEXT, weights=["w"])
TURN = qdp.Circuit.from_qasm("input float t; qubit[2] q; ry(t) q[1];", weights="t")
ROWS = np.random.default_rng(0).uniform(0.1, 3, (7, 2))
WEIGHTS = np.array([0.7, -0.4])
FIRST, SECOND = ROWS[:, 0] * WEIGHTS[0], np.sqrt(ROWS[:, 1]) + WEIGHTS[1]
STATES = np.stack(
    [
        np.cos(FIRST / 2) * np.cos(SECOND / 2),
        np.sin(FIRST / 2) * np.sin(SECOND / 2),
        np.cos(FIRST / 2) * np.sin(SECOND / 2),
        np.sin(FIRST / 2) * np.cos(SECOND / 2),
    ],
    axis=1,
)
OBSERVABLES = ["Z0", "2 Z0 Z1 - 1"]
VALUES = np.stack([np.cos(FIRST), 2 * np.cos(SECOND) - 1], axis=1)


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=0, atol=5e-6)


def test_circuit_is_a_value():
    assert repr(CIRCUIT) == "qdp.Circuit(qubits=2, features=2, weights=2, gates=3, bit_order='little')"
    assert (CIRCUIT.qubits, CIRCUIT.features, CIRCUIT.weights) == (2, 2, 2)
    spaced = qdp.Circuit.from_qasm(TEXT.replace(";", " ; // end\r").encode("utf-8-sig"), iter(["w"]))
    copies = [pickle.loads(pickle.dumps(CIRCUIT)), copy.copy(CIRCUIT), qdp.Circuit.from_qasm(CIRCUIT.qasm())]
    assert {spaced, *copies} == {CIRCUIT}
    assert CIRCUIT not in (qdp.Circuit.from_qasm(TEXT), CIRCUIT.qasm())
    assert qdp.Circuit.from_qasm(CIRCUIT.qasm(), weights=["b"]).features == 3


def test_stored_text_opens():
    text = (
        'OPENQASM 3.0;\ninclude "stdgates.inc";\npragma qdp 1 big weights t_\ninput float t_;\nrx(t_) $1;\n'
    )
    circuit = qdp.Circuit.from_qasm(text)
    assert circuit.qasm() == text
    assert_close(qdp.encode([1], then=circuit, weights=np.pi), [[0, -1j, 0, 0]])


def test_bad_circuits():
    refusal(ValueError, "line 10: 'reset' is not supported", qdp.Circuit.from_qasm, TEXT + "reset q;")
    refusal(
        ValueError, "'v' is not an input of the circuit, which has a, w, b", qdp.Circuit.from_qasm, TEXT, "v"
    )
    refusal(ValueError, "not an input", qdp.Circuit.from_qasm, TEXT, "w\0")
    refusal(ValueError, "not UTF-8", qdp.Circuit.from_qasm, b"qubit \xe9;")
    refusal(TypeError, "names of the circuit's inputs", qdp.Circuit.from_qasm, TEXT, WEIGHTS)
    for path in ("map.qasm", Path("map")):
        refusal(TypeError, "read the file first", qdp.Circuit.from_qasm, path)
    refusal(TypeError, "from_qasm", qdp.Circuit, TEXT)


@pytest.mark.parametrize(
    "weights", [WEIGHTS, WEIGHTS.tolist(), WEIGHTS[:, None], WEIGHTS.astype(">f4")], ids=repr
)
def test_circuit_as_the_encoding(weights, device):
    assert_close(qdp.encode(ROWS, CIRCUIT, weights=weights, device=device), STATES)


def test_bit_order_and_a_second_circuit(device):
    with qdp.Engine(device) as engine:
        assert_close(engine.encode(ROWS, CIRCUIT, weights=WEIGHTS, bit_order="big"), STATES[:, [0, 2, 1, 3]])
        turned = np.hstack([-STATES[:, 2:], STATES[:, :2]])
        assert_close(engine.encode(ROWS, CIRCUIT, then=TURN, weights=[*WEIGHTS, np.pi]), turned)
        assert_close(engine.encode(STATES, then=TURN, weights=np.pi), turned)
        assert_close(engine.measure(ROWS, CIRCUIT, weights=WEIGHTS, observables=iter(OBSERVABLES)), VALUES)


@pytest.mark.parametrize(("dtype", "real"), [("complex64", "float32"), ("complex128", "float64")])
def test_values(dtype, real, device):
    keywords = {"weights": WEIGHTS, "observables": OBSERVABLES, "dtype": dtype, "device": device}
    values = qdp.measure(ROWS[::-1], CIRCUIT, **keywords)
    assert repr(values) == f"qdp.Values(shape=(7, 2), dtype={real}, device={values.device!r})"
    assert qdp.measure(ROWS, CIRCUIT, out=values, wait=False, **keywords) is values
    assert_close(values.wait().numpy(), VALUES)
    assert_close(np.from_dlpack(values, device="cpu"), VALUES)


def test_probabilities_and_shots(device):
    def measure(probabilities, **keywords):
        return qdp.measure(
            ROWS, CIRCUIT, weights=WEIGHTS, probabilities=probabilities, device=device, **keywords
        ).numpy()

    assert_close(measure(True), STATES**2)
    assert_close(measure(np.array([1, 0])), STATES[:, [0, 2, 1, 3]] ** 2)
    assert_close(measure([0])[:, 0], np.cos(FIRST / 2) ** 2)
    seeded = measure(True, shots=4096, seed=5)
    assert 0 < abs(seeded - STATES**2).max() < 0.05
    assert np.array_equal(measure(True, shots=4096, seed=5), seeded)
    assert not np.array_equal(measure(True, shots=4096), measure(True, shots=4096))


@pytest.mark.parametrize(
    ("kind", "words", "keywords"),
    [
        (ValueError, "expects 2 weights, but 0 are given", {"weights": None}),
        (ValueError, "expects 2 weights, but 0 are given", {"weights": []}),
        (ValueError, "expects 2 weights, but 3 are given", {"weights": [1, 2, 3]}),
        (ValueError, "weights: .*null", {"weights": [1, None]}),
        (ValueError, "real numbers", {"weights": [1, 2j]}),
        (ValueError, "ry, on line 8", {"weights": [1, np.nan]}),
        (TypeError, "takes their values", {"weights": "w"}),
        (TypeError, "then is str", {"then": TEXT}),
        (ValueError, "qubits is 3, but the circuit has 2", {"qubits": 3}),
        (ValueError, "no option 'reps'", {"reps": 2}),
        (ValueError, "needs observables", {"observables": None}),
        (ValueError, "observables is empty", {"observables": []}),
        (ValueError, "observable 1 has X2", {"observables": ["Z0", "X2"]}),
        (ValueError, "observable 0, 'ZZ'", {"observables": "ZZ"}),
        (ValueError, "observable 0", {"observables": "Z0\0 X1"}),
        (TypeError, "observable 1, 3: expected text", {"observables": ["Z0", 3]}),
        (ValueError, "not both", {"probabilities": True}),
        (ValueError, "names qubit 2", {"observables": None, "probabilities": [2]}),
        (TypeError, "a list of qubits", {"observables": None, "probabilities": 1}),
        (ValueError, "shots is 0", {"shots": 0}),
        (ValueError, "seed is -1", {"shots": 1, "seed": -1}),
    ],
)
def test_bad_keywords(kind, words, keywords):
    refusal(kind, words, qdp.measure, ROWS, CIRCUIT, **{"weights": WEIGHTS, "observables": "Z0"} | keywords)


def test_bad_rows_and_misplaced_keywords():
    assert (
        refusal(ValueError, "ry, on line 8", qdp.encode, [[1, 1], [1, -1]], CIRCUIT, weights=WEIGHTS).row == 1
    )
    refusal(
        ValueError, "expects 2 features, but rows have 3", qdp.encode, [1, 2, 3], CIRCUIT, weights=WEIGHTS
    )
    refusal(ValueError, "keyword of measure", qdp.encode, ROWS, observables=["Z0"])
    refusal(ValueError, "no circuit", qdp.encode, ROWS, weights=WEIGHTS)
    refusal(ValueError, "pass it as encoding=", qdp.kernel, ROWS, CIRCUIT)


def test_kernel(device):
    want = (STATES @ STATES.T) ** 2
    keywords = {"weights": WEIGHTS, "device": device}
    assert_close(qdp.kernel(ROWS, encoding=CIRCUIT, memory_budget=1024, **keywords), want)
    assert_close(qdp.kernel(ROWS[:2], ROWS, CIRCUIT, **keywords), want[:2])
    assert_close(
        qdp.kernel([0, 1], [1, 3], "basis", then=TURN, weights=np.pi, device=device), [[0, 0], [1, 0]]
    )
    product = qdp.encode(ROWS, "angle", then=CIRCUIT, **keywords).numpy()
    assert_close(
        qdp.kernel(ROWS, encoding="angle", then=CIRCUIT, **keywords), abs(product @ product.conj().T) ** 2
    )


def test_loader_keeps_its_weights_and_pickles(device):
    weights = WEIGHTS.copy()
    keywords = {"batch_size": 3, "weights": weights, "device": device}
    states = qdp.Loader(ROWS, CIRCUIT, **keywords)
    values = qdp.Loader(
        ROWS, CIRCUIT, observables=iter(OBSERVABLES), labels=np.arange(7), shuffle=True, **keywords
    )
    weights[:] = 0
    assert_close(np.concatenate(list(states)), STATES)
    for loader in (values, pickle.loads(pickle.dumps(values))):
        batches, labels = zip(*loader, strict=True)
        assert {type(batch) for batch in batches} == {qdp.Values}
        assert_close(np.concatenate(batches), VALUES[np.concatenate(labels)])


def test_a_checkpoint_holds_to_the_circuits_but_not_their_weights():
    def make(encoding, **keywords):
        return qdp.Loader(np.ones((4, 2)), encoding, batch_size=1, device="cpu", **keywords)

    def turn(gate):
        text = f"OPENQASM 3; input float a; input float b; input float w; qubit q; {gate}(a + b * w) q;"
        return qdp.Circuit.from_qasm(text, weights=["w"])

    for build in (make, lambda circuit, **keywords: make("amplitude", then=circuit, **keywords)):
        loader = build(turn("rx"), weights=[1.0])
        next(iter(loader))
        resumed = build(turn("rx"), weights=[2.0])
        resumed.load_state_dict(loader.state_dict())
        assert len(list(resumed)) == 3
        refusal(ValueError, "circuits", build(turn("ry"), weights=[1.0]).load_state_dict, loader.state_dict())


def test_scikit_learn():
    clone = pytest.importorskip("sklearn.base").clone
    encoder = clone(qdp.sklearn.StateEncoder(CIRCUIT, weights=WEIGHTS, output="probabilities"))
    assert_close(pickle.loads(pickle.dumps(encoder.fit(ROWS))).transform(ROWS), STATES**2)
    kernel = clone(qdp.sklearn.FidelityKernel(then=TURN, weights=[0.3]))
    assert_close(kernel(STATES), (STATES @ STATES.T) ** 2)
    pauli = qdp.sklearn.FidelityKernel("pauli-feature-map", paulis=["Y", "XZ"])
    assert_close(pauli(ROWS), qdp.kernel(ROWS, encoding="pauli-feature-map", paulis="Y,XZ"))


def test_every_call_takes_empty_weights_for_none():
    want = qdp.encode(ROWS).numpy()
    assert_close(qdp.encode(ROWS, weights=[]), want)
    assert_close(next(iter(qdp.Loader(ROWS, weights=[], batch_size=7))), want)
    assert_close(qdp.kernel(ROWS, weights=np.empty((0, 3))), abs(want @ want.conj().T) ** 2)
    refusal(ValueError, "expects 2 weights, but 0", qdp.Loader, ROWS, CIRCUIT, weights=[], batch_size=7)


@pytest.mark.parametrize("encoding", ["amplitude", "angle", "basis"])
def test_a_kernel_refuses_weights_without_a_circuit(encoding):
    refusal(ValueError, "weights", qdp.kernel, [[1], [2]], encoding=encoding, weights=[0.5])

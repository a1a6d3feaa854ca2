"""qdp.sklearn within scikit-learn's own machinery."""

import pickle

import numpy as np
import pytest

import qdp
from checks import refusal
from qdp import _native

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from qdp.sklearn import FidelityKernel, Measurements, StateEncoder

X, LABELS = make_moons(60, noise=0.1, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:Can't check dok")
@pytest.mark.parametrize("kind", [StateEncoder, Measurements])
def test_the_transformers_pass_the_estimator_checks(kind):
    check_estimator(kind("angle-embedding", dtype="complex128", device="cpu"))


@pytest.mark.parametrize("kind", [StateEncoder, FidelityKernel, Measurements])
def test_every_option_is_a_parameter(kind):
    options = {name for names in _native.encodings().values() for name in names.split(", ")}
    assert options <= set(clone(kind()).get_params())


def test_the_encoders_outputs(device):
    states = qdp.encode(X, "iqp-embedding", reps=2, device=device).numpy()
    real = np.stack([states.real, states.imag], axis=2).reshape(60, 8)
    for output, want in {"complex": states, "real": real, "probabilities": np.abs(states) ** 2}.items():
        encoder = StateEncoder("iqp-embedding", reps=2, device=device, output=output)
        np.testing.assert_array_equal(encoder.fit_transform(X), want)
        assert len(encoder.get_feature_names_out()) == want.shape[1]
    refusal(ValueError, "'real'", StateEncoder(output="phase").fit, X)


def test_fitting_fixes_the_qubits():
    encoder = StateEncoder("basis", output="probabilities").fit([[0], [6]])
    np.testing.assert_array_equal(encoder.transform([[1]]), np.eye(8)[[1]])


def test_the_kernel_serves_svc_as_a_precomputed_one_would(device):
    model = SVC(kernel=FidelityKernel("zz-feature-map", reps=1, device=device)).fit(X[:40], LABELS[:40])
    gram = qdp.kernel(X, X[:40], "zz-feature-map", reps=1, dtype="complex128")
    want = SVC(kernel="precomputed").fit(gram[:40], LABELS[:40]).decision_function(gram[40:])
    np.testing.assert_allclose(model.decision_function(X[40:]), want, atol=1e-2)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (make_pipeline(SVC(kernel=FidelityKernel("angle"))), "svc__kernel__scale"),
        (make_pipeline(StateEncoder("angle"), LogisticRegression()), "stateencoder__scale"),
    ],
)
def test_grid_search_and_pickling(model, parameter):
    search = GridSearchCV(model, {parameter: [100.0, 1.0]}, cv=3).fit(X, LABELS)
    assert search.best_params_ == {parameter: 1.0}
    assert search.best_score_ > 0.75
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_the_kernel_serves_estimators_that_ask_for_one_pair_at_a_time():
    x, labels = X[:12], LABELS[:12]
    fidelity, gram = FidelityKernel("angle"), qdp.kernel(x, encoding="angle")
    np.testing.assert_allclose(
        KernelRidge(kernel=fidelity).fit(x, labels).predict(x),
        KernelRidge(kernel="precomputed").fit(gram, labels).predict(gram),
    )
    np.testing.assert_allclose(
        KernelPCA(2, kernel=fidelity).fit_transform(x), KernelPCA(2, kernel="precomputed").fit_transform(gram)
    )
    assert fidelity(x[:1], x[:1]).shape == (1, 1)
    assert FidelityKernel("basis")([0, 1], [1, 2, 3]).shape == (2, 3)


def test_an_iterator_is_refused_as_a_parameter():
    pairs = iter([(0, 1)])
    refusal(TypeError, "pass a list", StateEncoder("zz-feature-map", entanglement=pairs).fit, X)
    refusal(TypeError, "pass a list", FidelityKernel("iqp-embedding", pattern=pairs), X)
    refusal(TypeError, "pass a list", Measurements(observables=iter(["Z0"])).fit, X)


def test_measurements_are_each_qubits_bloch_vector_by_default(device):
    x = np.random.default_rng(0).random((3, 50))
    measurements = Measurements("angle", dtype="complex128", device=device).fit(x)
    want = np.stack([np.sin(2 * x), 0 * x, np.cos(2 * x)], axis=2).reshape(3, 150)
    np.testing.assert_allclose(measurements.transform(x), want, atol=1e-12)
    assert len(measurements.get_feature_names_out()) == 150


@pytest.mark.parametrize(
    "readout",
    [{"observables": ["X0 Y1"]}, {"probabilities": [1]}, {"probabilities": True, "shots": 9, "seed": 1}],
)
def test_measurements_of_a_chosen_readout(readout):
    measurements = Measurements("zz-feature-map", reps=1, **readout)
    found = measurements.fit_transform(qdp.Dataset(X))
    np.testing.assert_array_equal(found, qdp.measure(X, "zz-feature-map", reps=1, **readout).numpy())
    assert len(measurements.get_feature_names_out()) == found.shape[1]


def test_an_observable_on_a_missing_qubit_fails_the_fit():
    refusal(ValueError, "qubit 9", Measurements(observables="Z9").fit, X)

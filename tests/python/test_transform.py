"""Dataset.transform, against scikit-learn in float64."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

import qdp
from qdp._prepare import prepare

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(3, 2, (61, 37)) * RANDOM.uniform(0.1, 10, 37)

TRANSFORMERS = {
    "standard": StandardScaler(),
    "standard without mean": StandardScaler(with_mean=False),
    "standard without spread": StandardScaler(with_std=False),
    "min-max": MinMaxScaler((-1, 2)),
    "clipped": MinMaxScaler((0, np.pi), clip=True),
    "max-abs": MaxAbsScaler(),
    "robust": RobustScaler(),
    "robust without either": RobustScaler(with_centering=False, with_scaling=False),
    "pca": PCA(11),
    "whitened": PCA(3, whiten=True),
    "incremental": IncrementalPCA(4),
    "svd": TruncatedSVD(17),
    "scale, project, scale": make_pipeline(StandardScaler(), "passthrough", PCA(9), MinMaxScaler(clip=True)),
    "clip between": make_pipeline(MinMaxScaler(clip=True), PCA(9), MinMaxScaler(clip=True), TruncatedSVD(2)),
    "nested": make_pipeline(make_pipeline(MaxAbsScaler(), TruncatedSVD(20)), PCA(5), RobustScaler()),
}


def features(data, device):
    """qdp.read, on that device."""
    engine, source, _ = prepare(data, "amplitude", {}, device=device)
    values = np.empty((engine.count(source), data.width))
    engine.read(source, values)
    return values


def assert_matches(got, want, share=1e-5):
    assert got.shape == want.shape
    assert (np.abs(got - want) <= share * want.std(axis=0)).all()


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_features_are_those_of_scikit_learn(name, device):
    fitted = TRANSFORMERS[name].fit(X[:30])  # so that later rows are clipped
    assert_matches(features(qdp.Dataset(X).transform(fitted), device), fitted.transform(X), 1e-12)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), MaxAbsScaler(), "passthrough"])
def test_a_large_mean_and_a_small_spread(scaler, device):
    x = 1.7e9 + RANDOM.normal(size=(40, 6))
    fitted = make_pipeline(scaler, PCA(3, svd_solver="full")).fit(x)
    assert_matches(features(qdp.Dataset(x).transform(fitted), device), fitted.transform(x))


def test_the_centre_comes_off_before_anything_is_rounded(device):
    steps = RANDOM.integers(-50, 50, (20, 5)).astype(float)
    matrix = RANDOM.normal(size=(5, 2))
    data = qdp.Dataset(2.0**52 + steps).transform((0.75, 0)).transform((1, -0.75 * 2.0**52))
    assert_matches(features(data.transform((matrix, None)), device), 0.75 * steps @ matrix, 1e-13)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64", "bool"])
def test_every_type_and_layout(dtype, device):
    x = RANDOM.integers(0, 100, (7, 35, 62)).astype(dtype)[::-1, :, ::2].transpose(0, 2, 1)
    flat = x.reshape(7, -1).astype(float)
    matrix, offset = RANDOM.normal(size=(1085, 9)), RANDOM.normal(size=9)
    got = features(qdp.Dataset(x).transform((matrix, offset)), device)
    np.testing.assert_allclose(got, flat @ matrix + offset, atol=1e-9)
    np.testing.assert_array_equal(features(qdp.Dataset(x).transform((0.1, -3)), device), flat * 0.1 - 3)


def test_strided_memory_of_the_gpu(gpu):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    x = torch.rand(9, 6, 10, device=gpu).transpose(1, 2)[:, ::2]
    matrix = RANDOM.normal(size=(30, 3))
    want = x.reshape(9, -1).double().cpu().numpy() @ matrix
    assert_matches(features(qdp.Dataset(x).transform((matrix, 0)), gpu), want, 1e-12)


def test_a_row_has_the_same_bits_wherever_it_lies(device):
    fitted = PCA(10).fit(X)
    whole = features(qdp.Dataset(X).transform(fitted), device)
    np.testing.assert_array_equal(features(qdp.Dataset(X[3:]).transform(fitted), device), whole[3:])


def test_every_call_takes_the_transformed_features(tmp_path, device):
    path, labels = tmp_path / "table.csv", np.arange(len(X)) % 3
    frame = pd.DataFrame(X).add_prefix("f")
    frame.assign(label=labels).to_csv(path, index=False)
    fitted = make_pipeline(StandardScaler(), PCA(3)).fit(frame)
    data = qdp.Dataset(path, labels="label").transform(fitted)
    plain = qdp.read(data)
    assert_matches(plain, fitted.transform(frame))
    assert (len(data), data.width, data.columns, list(data.labels)) == (61, 3, None, list(labels))

    circuit = qdp.Circuit.from_qasm(
        'OPENQASM 3; include "stdgates.inc"; input float a; input float b; input float c; qubit[3] q;'
        "ry(a * b) q[0]; cx q[0], q[1]; rx(c) q[2];"
    )
    calls = [
        lambda x: qdp.encode(x, device=device),
        lambda x: qdp.encode(x, "zz-feature-map", device=device),
        lambda x: qdp.encode(x, "angle", then=circuit, device=device),
        lambda x: qdp.measure(x, "angle", observables=["Z0", "X1 Z2"], device=device),
        lambda x: qdp.measure(x, circuit, probabilities=True, device=device),
        lambda x: qdp.kernel(x, encoding="angle", device=device),
        lambda x: qdp.kernel(x, plain, encoding="iqp", device=device),
    ]
    for call in calls:
        np.testing.assert_allclose(np.asarray(call(data)), np.asarray(call(plain)), atol=1e-6)

    shuffled = {"batch_size": 25, "shuffle": True, "device": device}
    batches = qdp.Loader(data, "angle", **shuffled), qdp.Loader(plain, "angle", labels=labels, **shuffled)
    for (got, got_labels), (want, want_labels) in zip(*batches, strict=True):
        np.testing.assert_allclose(np.asarray(got), np.asarray(want), atol=1e-6)
        np.testing.assert_array_equal(got_labels, want_labels)


def test_basis_fits_its_qubits_to_the_transformed_indices(device):
    data = qdp.Dataset([[1, 0, 1], [0, 1, 1]]).transform(([[1], [2], [4]], 0))
    np.testing.assert_array_equal(np.asarray(qdp.encode(data, "basis", device=device)), np.eye(8)[[5, 6]])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_clip_hides_no_bad_value(bad, device):
    x = X.copy()
    x[44, 2] = bad
    with pytest.raises(qdp.Error, match=r"row 44: a value is not finite"):
        qdp.encode(qdp.Dataset(x).transform(MinMaxScaler(clip=True).fit(X)), device=device)


def test_a_checkpoint_notices_another_transform():
    def loader(data):
        return qdp.Loader(data, batch_size=8, shuffle=True, device="cpu")

    data = qdp.Dataset(X).transform(StandardScaler().fit(X))
    first = loader(data)
    batches = iter(first)
    next(batches)
    state, resumed = first.state_dict(), loader(pickle.loads(pickle.dumps(data)))
    resumed.load_state_dict(state)
    np.testing.assert_array_equal(np.asarray(next(iter(resumed))), np.asarray(next(batches)))
    for other in (qdp.Dataset(X), qdp.Dataset(X).transform(StandardScaler().fit(X[1:]))):
        with pytest.raises(qdp.Error, match="transform"):
            loader(other).load_state_dict(state)


def test_scikit_learn_fits_on_a_dataset():
    part = qdp.Dataset(X)[::2]
    fitted = make_pipeline(StandardScaler(), PCA(2)).fit(part)
    assert_matches(qdp.read(part.transform(fitted)), fitted.transform(X[::2]))


def test_a_later_fit_changes_nothing():
    scaler = StandardScaler().fit(X)
    data, want = qdp.Dataset(X).transform(scaler), scaler.transform(X)
    scaler.partial_fit(X + 5)
    assert_matches(qdp.read(data), want)


class Doubled(StandardScaler):
    def transform(self, x):
        return 2 * super().transform(x)


FRAME = pd.DataFrame(X[:, :3], columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("data", "fitted", "words"),
    [
        (X, PCA(2).fit(X[:, :5]), "transform's width is 5, but the rows' width is 37"),
        (qdp.Dataset(X).transform(PCA(2).fit(X)), PCA(2).fit(X), "width is 37, .* a width of 2"),
        (FRAME[["b", "a", "c"]], PCA(2).fit(FRAME), "columns 'a', 'b', 'c', but the data has 'b', 'a', 'c'"),
        (FRAME[["a", "b"]], PCA(2).fit(FRAME), "'c', but the data has 'a', 'b': a width of 3 against 2"),
        (X, make_pipeline(StandardScaler(), Normalizer()).fit(X), "cannot transform by Normalizer"),
        (X, Doubled().fit(X), "cannot transform by Doubled"),
        (X, np.ones(37), "cannot transform by ndarray"),
        (X, PCA, "PCA is a class"),
        (X, StandardScaler(), "StandardScaler is not fitted"),
        (X, (np.ones((37, 2)), np.ones(37)), r"shape \(37, 2\), but its offset has \(37,\)"),
        (X, ("a", 0), "expected real numbers"),
        (X, (np.nan, 0), "value 0 of the transform's scale is NaN"),
        (X + 1j, (2, 0), "takes real features, not complex128"),
    ],
)
def test_refusals(data, fitted, words):
    with pytest.raises(qdp.Error, match=words):
        qdp.read(qdp.Dataset(data).transform(fitted))

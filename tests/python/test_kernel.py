"""qdp.kernel, against inner products of the states themselves."""

import numpy as np
import pytest

import qdp
from checks import refusal
from qdp import _kernel_tiles, _native

X, Y = np.split(np.random.default_rng(0).uniform(-1, 1, (20, 6)), [13])


def fidelities(x, y, encoding, **options):
    left, right = (
        qdp.encode(z, encoding, dtype="complex128", device="cpu", **options).numpy() for z in (x, y)
    )
    return np.abs(left.conj() @ right.T) ** 2


@pytest.mark.parametrize(("dtype", "bound"), [("complex64", 1e-5), ("complex128", 1e-12)])
@pytest.mark.parametrize("encoding", sorted(set(_native.encodings()) - {"basis"}))
def test_every_encoding(device, encoding, dtype, bound):
    matrix = qdp.kernel(X, Y, encoding, dtype=dtype, device=device)
    assert (matrix.shape, matrix.dtype) == ((13, 7), np.float64)
    np.testing.assert_allclose(matrix, fidelities(X, Y, encoding), atol=bound, rtol=0)


@pytest.mark.parametrize("budget", [2100, 9000, 20000, None])
def test_any_tiling_gives_the_same_matrix(device, budget):
    options = {"encoding": "zz-feature-map", "reps": 3, "entanglement": "linear"}
    keywords = {"dtype": "complex128", "device": device, "memory_budget": budget, **options}
    np.testing.assert_allclose(qdp.kernel(X, Y, **keywords), fidelities(X, Y, **options), atol=1e-12)
    gram = qdp.kernel(X, **keywords)
    np.testing.assert_allclose(gram, fidelities(X, X, **options), atol=1e-12)
    np.testing.assert_array_equal(gram, gram.T)
    np.testing.assert_array_equal(np.diag(gram), 1)


def test_states_stay_within_the_budget():
    values = np.random.default_rng(1).normal(size=(40, 4))
    with qdp.Engine("cpu", threads=2) as engine:  # each thread's scratch counts in the peak too
        gram = qdp.kernel(values, qubits=16, device=engine, memory_budget=9 << 19)
        assert engine.stats()["device"]["peak_bytes"] <= 9 << 19  # the 40 states take 40 << 19
    np.testing.assert_allclose(gram, fidelities(values, values, "amplitude"), atol=1e-5)


@pytest.mark.parametrize("qubits", [8, 13, 20])
@pytest.mark.parametrize("rows", [1, 3])
def test_long_sums_of_like_terms_keep_the_bound(device, rows, qubits):
    """Their rounding errors add up, where those of random terms cancel."""
    x, y = np.ones((2, rows, 1 << qubits), np.float32)
    x[:, ::5], y[:, ::3] = 0.9, 1.1
    want = fidelities(x, y, "amplitude")
    np.testing.assert_allclose(qdp.kernel(x, y, device=device), want, atol=1e-6, rtol=0)


def test_product_states_of_a_hundred_qubits(device):
    x, y = np.random.default_rng(2).uniform(0, 0.2, (2, 9, 100))
    want = np.prod(np.cos(x[:, None] - y[None]) ** 2, axis=2)
    np.testing.assert_allclose(qdp.kernel(x, y, "angle", device=device), want, rtol=1e-12)


def test_complex_input_is_conjugated(device):
    np.testing.assert_allclose(qdp.kernel([[1, 1j]], [[1, 1j], [1, -1j]], device=device), [[1, 0]], atol=1e-6)


def test_basis_indices_of_different_sizes(device):
    x, y = np.array([0, 1, 1, 0, 1]), np.array([1, 9, 0])
    np.testing.assert_array_equal(
        qdp.kernel(x, y, "basis", device=device, memory_budget=600), x[:, None] == y
    )


@pytest.mark.parametrize("budget", [100, None])
def test_tiles_of_basis_states_share_their_qubits(device, tmp_path, budget):
    keywords = {"encoding": "basis", "device": device, "memory_budget": budget}
    np.testing.assert_array_equal(qdp.kernel([0, 1, 2, 3], **keywords), np.eye(4))
    np.save(tmp_path / "a.npy", [0, 1, 3])
    np.save(tmp_path / "b.npy", [3, 2, 0])
    indices = np.array([0, 1, 3, 3, 2, 0])
    found = qdp.kernel([tmp_path / "a.npy", tmp_path / "b.npy"], **keywords)
    np.testing.assert_array_equal(found, indices[:, None] == indices)


def test_each_product_is_short_enough_for_ctrl_c(monkeypatch):
    products, matmul = [], np.matmul
    monkeypatch.setattr(_kernel_tiles, "_STEP_PRODUCTS", 200)
    monkeypatch.setattr(np, "matmul", lambda a, b: products.append(a.size * b.shape[1]) or matmul(a, b))
    np.testing.assert_allclose(qdp.kernel(X, Y, device="cpu"), fidelities(X, Y, "amplitude"), atol=1e-5)
    assert (max(products), sum(products)) == (200, 13 * 7 * 8)


@pytest.mark.parametrize(
    ("package", "maker"),
    [("pandas", "DataFrame"), ("pyarrow", "table"), ("polars", "DataFrame"), ("polars", "LazyFrame")],
)
def test_columns_in_another_order_are_not_paired_by_position(package, maker):
    make = getattr(pytest.importorskip(package), maker)
    x, y = make({"a": [1, 0], "b": [0, 1], "note": ["", ""]}), make({"b": [0, 1], "a": [1, 0]})
    refusal(ValueError, "'a' before 'b', but y has it after", qdp.kernel, x, y)
    np.testing.assert_array_equal(qdp.kernel(x, y, columns=["a", "b"]), np.eye(2))
    np.testing.assert_array_equal(qdp.kernel(x, make({"c": [1, 0], "b": [0, 1]})), np.eye(2))


def test_files_with_columns_in_another_order_are_not_paired_by_position(tmp_path):
    x, y = tmp_path / "x.csv", tmp_path / "y.csv"
    x.write_text("a,b\n1,0\n0,1\n")
    y.write_text("b,a\n0,1\n1,0\n")
    refusal(ValueError, "'a' before 'b', but y has it after", qdp.kernel, x, y)
    np.testing.assert_array_equal(qdp.kernel(x, y, columns=["a", "b"]), np.eye(2))


@pytest.fixture(params=["pandas", "polars", "pyarrow", "csv", "dataset"])
def table(request, tmp_path):
    """Makes a table of one row from its columns' values."""

    def make(**cells):
        if request.param in ("csv", "dataset"):
            path = tmp_path / f"{'_'.join(cells)}.csv"
            path.write_text(f"{','.join(cells)}\n{','.join(map(str, cells.values()))}\n")
            return path if request.param == "csv" else qdp.Dataset(path)
        package = pytest.importorskip(request.param)
        maker = package.table if request.param == "pyarrow" else package.DataFrame
        return maker({name: [value] for name, value in cells.items()})

    return make


def test_shifted_columns_are_not_paired(table):
    x, y = table(a=1.5, b=2.5, label=1), table(id=7, a=1.5, b=2.5)
    refusal(ValueError, "'a' of x would be paired with 'id' of y, though both have 'a'", qdp.kernel, x, y)
    refusal(ValueError, "'id' of x would be paired with 'a' of y, though both have 'a'", qdp.kernel, y, x)
    np.testing.assert_allclose(qdp.kernel(x, y, columns=["a", "b"]), [[1]], atol=1e-6)
    x, y = qdp.Dataset(x, labels="label"), qdp.Dataset(y, exclude=["id"])
    np.testing.assert_allclose(qdp.kernel(x, y), [[1]], atol=1e-6)


def test_a_column_that_is_no_feature_shifts_nothing(table):
    x, y = table(note="fine", a=3.5, b=4.5), table(a=3.5, b=4.5)
    np.testing.assert_allclose(qdp.kernel(x, y), [[1]], atol=1e-6)


def test_columns_named_on_both_sides_are_paired_as_named(table):
    x, y = qdp.Dataset(table(a=1.5, b=0.0), columns=["a", "b"]), table(b=1.5, c=0.0)
    refusal(ValueError, "both have 'b'", qdp.kernel, x, y)
    np.testing.assert_allclose(qdp.kernel(x, qdp.Dataset(y, columns=["b", "c"])), [[1]], atol=1e-6)


def test_files_without_a_header_are_paired_by_position(tmp_path):
    (tmp_path / "x.csv").write_text("cat,1.5,0\ndog,0,1.5\n")
    (tmp_path / "y.csv").write_text("1.5,0\n0,1.5\n")
    np.testing.assert_allclose(qdp.kernel(tmp_path / "x.csv", tmp_path / "y.csv"), np.eye(2), atol=1e-6)


def test_one_warning_names_the_side_of_each_guess():
    x = pytest.importorskip("pyarrow").table({"a": [1.5], "label": [1]})
    with pytest.warns(qdp.DataWarning, match="^y: .*'label'") as caught:
        qdp.kernel([[1, 2]], x)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(qdp.DataWarning, match="'label'"):
        qdp.kernel(x)


def test_files_and_streams(device, tmp_path):
    pa = pytest.importorskip("pyarrow")
    np.save(tmp_path / "x.npy", X)
    stream = pa.table({"rows": Y.tolist()}).to_reader(max_chunksize=2)
    matrix = qdp.kernel(tmp_path / "x.npy", stream, device=device, memory_budget=600)
    np.testing.assert_allclose(matrix, fidelities(X, Y, "amplitude"), atol=1e-5)


@pytest.mark.parametrize("encoding", ["angle", "iqp"])
def test_a_bad_row_is_named_with_its_side(device, encoding):
    bad = X.copy()
    bad[11, 2] = np.nan
    error = refusal(
        ValueError, "^y: .*row 11", qdp.kernel, Y, bad, encoding, device=device, memory_budget=600
    )
    assert error.row == 11


def test_bad_arguments():
    refusal(ValueError, "x has 6 features, but y has 5", qdp.kernel, X, Y[:, :5])
    refusal(ValueError, "two states of 3 qubits", qdp.kernel, X, memory_budget=100)
    refusal(ValueError, "encoding='angle'", qdp.kernel, X, "angle")
    refusal(ValueError, "no option 'reps'", qdp.kernel, X, reps=2)

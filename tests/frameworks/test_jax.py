"""qdp.jax against qdp's plain calls and their finite differences, under each transformation."""

import functools
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import qdp
from checks import refusal, run_python

jax = pytest.importorskip("jax")
jnp = jax.numpy

GATES = "ry(w[0] * x[0]) q[0]; rx(x[1]) q[1]; crz(w[1]) q[0], q[1]; cx q[1], q[0]; rx(w[2]) q[0]; h q[1];"
TEXT = f"input array[float, 2] x; input array[float, 3] w; qubit[2] q; {GATES}"
CIRCUIT = qdp.Circuit.from_qasm(TEXT, ["w"])
ANSATZ = qdp.Circuit.from_qasm("input array[float, 3] w; qubit[2] q;" + GATES.replace("x[", "w["), ["w"])
PAULIS = ["Z0", "0.5 X0 Y1 - Z1"]


def values(*shape):
    return np.random.default_rng(shape).uniform(0.2, 1.5, shape)


X, W = values(3, 2), values(3)


@pytest.fixture(autouse=True)
def on_device(device):
    with jax.default_device(jax.devices(device)[0]), jax.enable_x64(True):
        yield


def model(x, w, library=None):
    return (library or qdp.jax).measure(x, CIRCUIT, weights=w, observables=PAULIS, dtype="complex128")


def plain(x, w):
    return np.asarray(model(np.asarray(x), np.asarray(w), qdp))


def loss(x, w):
    return (model(x, w) ** 2).sum()


def differences(function, point, step=1e-6):
    """The gradient of a real function, as JAX writes it for a complex point."""
    gradient = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        for direction in (1, 1j)[: 1 + np.iscomplexobj(point)]:
            shift = np.zeros_like(point)
            shift[index] = step * direction
            gradient[index] += (function(point + shift) - function(point - shift)) / (2 * step * direction)
    return gradient


def plain_gradients(x, w):
    return (
        differences(lambda x: (plain(x, w) ** 2).sum(), x),
        differences(lambda w: (plain(x, w) ** 2).sum(), w),
    )


def assert_close(got, want, bound=1e-7):
    assert np.shape(got) == np.shape(want)
    np.testing.assert_allclose(got, want, rtol=0, atol=bound, equal_nan=True)


CALLS = {
    "amplitude": ("encode", values(3, 2, 3), {}),
    "complex": ("encode", values(2, 3) + 1j * values(3, 2).T, {"qubits": 3}),
    "options": ("encode", values(2, 3), {"encoding": "zz-feature-map", "reps": 1, "entanglement": [(0, 2)]}),
    "circuit": ("encode", X, {"encoding": CIRCUIT, "weights": W, "bit_order": "big"}),
    "then": ("measure", X, {"encoding": "angle", "then": ANSATZ, "weights": W, "observables": PAULIS}),
    "some qubits": ("measure", values(2, 8), {"probabilities": [2, 0]}),
    "one sample": ("measure", X[0], {"encoding": CIRCUIT, "weights": W, "probabilities": True}),
    "kernel": ("kernel", X, {"encoding": CIRCUIT, "weights": W}),
    "kernel with y": ("kernel", X, {"y": values(4, 2), "encoding": "iqp-z"}),
    "kernel of 50 qubits": ("kernel", values(2, 50) / 5, {"encoding": "angle"}),
}


@pytest.mark.parametrize(("name", "x", "keywords"), CALLS.values(), ids=CALLS)
def test_results_and_gradients(device, name, x, keywords):
    arguments = {"x": x} | ({"weights": keywords["weights"]} if "weights" in keywords else {})

    def run(library, x, **changed):
        return getattr(library, name)(x, **keywords | changed)

    def want(**changed):
        return np.asarray(run(qdp, **arguments | changed, dtype="complex128", device="cpu"))

    mix = values(*want().shape) * (1 + 2j)

    @jax.jit
    @functools.partial(jax.grad, has_aux=True)
    def step(arguments):
        result = run(qdp.jax, **arguments)
        return (mix * result).real.sum(), result

    gradients, result = step(arguments)
    assert (result.dtype, result.device) == (want().dtype, jax.devices(device)[0])
    assert_close(result, want(), 1e-11)
    for key, point in arguments.items():
        assert_close(
            gradients[key], differences(lambda p, key=key: (mix * want(**{key: p})).real.sum(), point)
        )


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float8_e4m3fn", "bfloat16", "float32"])
def test_narrow_input_gives_complex64(device, dtype):
    x = np.array([[1, 0, 3], [2, 4, 0]]).astype(getattr(jnp, dtype))
    want = qdp.encode(x.astype(float), device=device).numpy()
    states = qdp.jax.encode(x)
    assert states.dtype == want.dtype
    assert_close(states, want, 1e-6)


def test_without_64_bits():
    with jax.enable_x64(False):
        measure = functools.partial(qdp.jax.measure, encoding=CIRCUIT, observables=PAULIS)
        step = jax.jit(jax.grad(lambda x, w: (measure(x, weights=[w[:1], w[1:]]) ** 2).sum(), (0, 1)))
        x = X.astype(jnp.bfloat16)
        by_input, by_weights = step(x, W)
        refusal(ValueError, "64-bit mode", qdp.jax.encode, X, dtype="complex128")
        refusal(ValueError, "cut to int32", qdp.jax.encode, np.array([2**32 + 1]), "basis")
    assert (by_input.dtype, by_weights.dtype) == (jnp.bfloat16, jnp.float32)
    assert_close(by_input.astype(float), plain_gradients(x.astype(float), W)[0], 1e-2)
    assert_close(by_weights, plain_gradients(x.astype(float), W)[1], 1e-5)


def test_subnormal_values_are_not_flushed():
    assert_close(qdp.jax.encode(np.array([3e-310, 4e-310])), [[0.6, 0.8]])


def test_basis_indices():
    assert_close(qdp.jax.encode([2, 0, 3], "basis"), np.eye(4)[[2, 0, 3]])
    assert_close(qdp.jax.kernel([0, 1], [1, 5], "basis"), [[0, 0], [1, 0]])
    assert_close(
        jax.vmap(lambda i: qdp.jax.encode(i, "basis", qubits=1))(np.array([1, 0])), [[[0, 1]], [[1, 0]]]
    )
    refusal(ValueError, "give qubits=", jax.jit(lambda i: qdp.jax.encode(i, "basis")), np.arange(3))


@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)], ids=["input", "weights", "both"])
def test_vmap(axes):
    xs, ws = (
        point if axis is None else values(4, *point.shape) for point, axis in zip((X, W), axes, strict=True)
    )
    pairs = list(zip(np.broadcast_to(xs, (4, 3, 2)), np.broadcast_to(ws, (4, 3)), strict=True))
    wanted = [np.stack(side) for side in zip(*(plain_gradients(x, w) for x, w in pairs), strict=True)]

    @jax.jit
    def run(xs, ws):
        of_sum = jax.grad(lambda xs, ws: jax.vmap(loss, axes)(xs, ws).sum(), (0, 1))(xs, ws)
        return jax.vmap(model, axes)(xs, ws), jax.vmap(jax.grad(loss, (0, 1)), axes)(xs, ws), of_sum

    results, each, of_sum = run(xs, ws)
    assert_close(results, [plain(x, w) for x, w in pairs])
    for side, axis in enumerate(axes):
        assert_close(each[side], wanted[side])
        assert_close(of_sum[side], wanted[side].sum(0) if axis is None else wanted[side])


def test_a_vmap_over_rows_is_one_call_each_way():
    step = jax.jit(jax.vmap(jax.vmap(jax.grad(loss, 1), (0, None)), (1, None)))
    xs = values(3, 2, 2)
    program = step.lower(xs, W).as_text()
    assert (program.count("custom_call @qdp"), "while" in program, "callback" in program) == (2, False, False)
    assert_close(step(xs, W), [[plain_gradients(x, W)[1] for x in column] for column in xs.swapaxes(0, 1)])
    assert step(xs[:0], W).shape == (2, 0, 3)


def test_nested_maps_and_jacobians():
    ws = values(2, 3)
    jacobians = jax.jit(jax.vmap(jax.vmap(jax.jacrev(model, 1), (None, 0)), (0, None)))(X, ws)
    for i, j, k in np.ndindex(3, 2, 2):
        assert_close(jacobians[i, j, 0, k], differences(lambda w, i=i, k=k: plain(X[i], w)[0, k], ws[j]))


def test_a_loop_whose_buffers_xla_reuses():
    def repeat(function, scan):
        return lambda w: scan(lambda x: function(x, w) + 1).sum()

    by_scan = repeat(
        jax.checkpoint(model), lambda f: jax.lax.scan(lambda x, _: (f(x), None), X, length=20)[0]
    )
    by_hand = repeat(plain, lambda f: functools.reduce(lambda x, _: f(x), range(20), X))
    step = jax.jit(jax.value_and_grad(by_scan))
    for value, gradient in [step(W) for _ in range(4)]:
        assert_close(value, by_hand(W))
        assert_close(gradient, differences(by_hand, W))


def test_one_traced_call_differentiated_in_several_ways():
    traced, want = jax.jit(loss), plain_gradients(X, W)
    for sides in ((1,), (0,), (0, 1), (1,), (0,)):
        for side, gradient in zip(sides, jax.jit(jax.grad(traced, sides))(X, W), strict=True):
            assert_close(gradient, want[side])


def test_shots(device):
    def sample(x, seed, library=qdp.jax, **more):
        return library.measure(
            x, "angle", observables=PAULIS, shots=1000, seed=seed, dtype="complex128", **more
        )

    seed = 5 << 32 | 7
    want = sample(X, seed, qdp, device=device).numpy()
    assert_close(sample(X, seed), want, 0)
    assert_close(jax.jit(sample)(X, seed), want, 0)
    assert_close(jax.vmap(sample, (0, None))(np.stack([X, X]), seed), [want, want], 0)
    first, second = jax.vmap(sample, (None, 0))(X, jax.random.split(jax.random.key(0)))
    assert 0 < abs(first - second).max() < 0.3
    refusal(ValueError, "need a seed", sample, X, None)
    refusal(TypeError, "one integer or one key", sample, X, jnp.ones(()))
    refusal(ValueError, "shots have no gradient", jax.grad(lambda x: sample(x, 0).sum()), X)


def test_a_bad_row_is_an_error_or_nan():
    x = X.copy()
    x[1, 0] = np.inf
    assert refusal(ValueError, "row 1", model, x, W).row == 1
    assert refusal(ValueError, "^y: .*row 1", qdp.jax.kernel, X, x, "angle").row == 1
    assert refusal(ValueError, "row 0", qdp.jax.encode, np.zeros((2, 2))).row == 0

    @jax.jit
    def run(x):
        kernels = [qdp.jax.kernel(x, encoding=name) for name in ("angle", "amplitude")]
        return model(x, W), qdp.jax.encode(x), *jax.grad(loss, (0, 1))(x, W), kernels

    *by_row, by_weights, kernels = run(x)
    assert np.isnan(by_weights).all()
    for got, clean in zip(by_row, run(X), strict=False):
        assert_close(got, np.where([[0], [1], [0]], np.nan, clean))
    for matrix in kernels:
        assert np.isnan(matrix).tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 0]]


@pytest.mark.parametrize("encoding", ["angle", "amplitude"])
def test_a_kernel_in_float32(encoding):
    x = values(20, 12 if encoding == "angle" else 4096).astype(np.float32)
    matrix = np.asarray(qdp.jax.kernel(x, encoding=encoding))
    assert matrix.dtype == np.float32
    assert (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()
    assert_close(matrix, qdp.kernel(x, encoding=encoding, device="cpu"), 1e-5)


def test_other_derivatives_are_refused():
    gradient = jax.grad(lambda w: model(X, w).sum())
    refusal(ValueError, "no second derivative", jax.grad(lambda w: gradient(w).sum()), W)
    for transform in (jax.jacfwd, jax.hessian):
        with pytest.raises((TypeError, qdp.Error), match=r"forward-mode|no second derivative"):
            transform(lambda w: loss(X, w))(W)
    basis = jax.grad(lambda x: qdp.jax.encode(x, "basis", qubits=1).real.sum())
    refusal(ValueError, "basis encoding has no gradient", basis, np.ones(2))


@pytest.mark.parametrize(
    ("match", "call"),
    [
        ("expects 3 weights, but 2", lambda x: model(x, W[:2])),
        ("expects 3 weights, but 0", lambda x: model(x, None)),
        ("weights are real", lambda x: model(x, W + 0j)),
        ("weights is not an array", lambda x: model(x, {"w": W})),
        ("no circuit", lambda x: qdp.jax.encode(x, weights=W)),
        ("expects 2 features", lambda x: model(x.T, W)),
        ("no rows", lambda x: model(x[:0], W)),
        ("needs observables", qdp.jax.measure),
        ("qubit 7", lambda x: qdp.jax.measure(x, observables="Z7")),
        ("out of memory", lambda x: qdp.jax.encode(x, qubits=60)),
        ("scale is traced", lambda x: qdp.jax.encode(x, "z-feature-map", scale=x[0, 0])),
        ("takes no wait", lambda x: qdp.jax.encode(x, wait=True)),
        ("takes no device", lambda x: qdp.jax.encode(x, device="cpu")),
        ("qdp.read", lambda x: qdp.jax.encode("rows.csv")),
        ("masked", lambda x: qdp.jax.encode(np.ma.masked_less(X, 1))),
        ("pass encoding=", lambda x: qdp.jax.kernel(x, "angle")),
        ("x has 2 features, but y has 3", lambda x: qdp.jax.kernel(x, x.T)),
    ],
)
def test_a_wrong_call_is_refused_while_it_is_traced(match, call):
    refusal(Exception, match, jax.eval_shape, call, X)


@pytest.mark.parametrize("transform", [jax.jit, jax.grad, jax.vmap])
def test_plain_calls_name_the_module(transform):
    for call in (
        qdp.encode,
        qdp.kernel,
        lambda x: qdp.encode([x, x]),
        lambda x: qdp.measure(X, CIRCUIT, weights=x, observables="Z0"),
    ):
        refusal(TypeError, "use qdp.jax.encode", transform(call), W)


def test_programs_outlive_their_circuits_and_engines():
    def compiled(angle):
        circuit = qdp.Circuit.from_qasm(f"input float x; qubit q; ry(x + {angle}) q;")
        return jax.jit(lambda x: qdp.jax.measure(x, circuit, observables="Z0")).lower(W[:, None]).compile()

    programs = [compiled(0), compiled(1)]
    jax.clear_caches()
    gc.collect()
    x = jnp.asarray(W[:, None])

    def work(turn):
        with jax.enable_x64(True):
            if turn % 5 == 0:
                qdp.trim()
            assert_close(programs[turn % 2](x), np.cos(W[:, None] + turn % 2))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(30)))


def test_an_exported_program_holds_its_circuit(device):
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 2"), X.dtype)
    checks = [jax.export.DisabledSafetyCheck.custom_call("qdp")]
    exported = jax.export.export(jax.jit(jax.grad(loss, 1)), platforms=[device], disabled_checks=checks)(
        rows, W
    )
    assert_close(exported.call(X, W), plain_gradients(X, W)[1])


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_stored_description(version):
    qdp.jax.encode(X)  # registers the handler
    text = f"version {version} encoding angle dtype complex128 observable Z1 ".replace(" ", "\0")
    call = jax.ffi.ffi_call("qdp", jax.ShapeDtypeStruct((3, 1), float))
    run = jax.jit(lambda x: call(x, np.zeros((1, 0)), np.zeros((1, 0)), call=text))
    if version == "1":
        assert_close(run(X), np.cos(2 * X[:, 1:]))
    else:
        with pytest.raises(jax.errors.JaxRuntimeError, match="another version of qdp"):
            run(X).block_until_ready()


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_several_devices_and_an_exit_with_work_queued():
    program = """
        import sys
        import jax, numpy as np, qdp
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P

        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_num_cpu_devices", 2)
        circuit = qdp.Circuit.from_qasm(sys.argv[1], ["w"])
        x, w = np.arange(8.0).reshape(4, 2), np.ones(3)
        def model(x, w):
            features = qdp.jax.measure(x, "angle", observables=["Z0", "X1"])
            return qdp.jax.measure(features, circuit, weights=w, observables="Z0")
        step = lambda f: jax.jit(jax.value_and_grad(lambda x, w: (f(x, w) ** 2).sum(), (0, 1)))
        want = step(model)(x, w)
        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh = jax.make_mesh((2,), ("rows",), (kind,))
            split = jax.shard_map(model, mesh=mesh, in_specs=(P("rows"), P()), out_specs=P("rows"))
            with jax.set_mesh(mesh):
                for function in (model, split):
                    got = step(function)(jax.device_put(x, NamedSharding(mesh, P("rows"))), w)
                    print(jax.tree.all(jax.tree.map(lambda a, b: np.allclose(a, b, atol=1e-5), got, want)))
        step(model)(np.ones((20000, 2)), w)
    """
    assert run_python(program, TEXT).split() == ["True"] * 4

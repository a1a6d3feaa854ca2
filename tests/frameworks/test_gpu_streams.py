"""Ordering between qdp and slow producers and consumers on other streams.

A producer holds the values negated until its stream has idled for a while, so reading too early gives the
wrong sign. Each test runs twice, since first calls load kernels and allocate, which synchronises by accident.
"""

import os

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, features, refusal

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.usefixtures("gpu")
twice = pytest.mark.parametrize("run", ["cold", "warm"])

VALUES = features(64, 1024, "float32")
PAUSE_CYCLES = 60_000_000  # some 30 ms


def pause(stream, cycles=PAUSE_CYCLES):
    """Keeps a PyTorch stream busy."""
    with torch.cuda.stream(stream):
        torch.cuda._sleep(cycles)


def on_gpu(values):
    tensor = torch.tensor(values, device="cuda")
    torch.cuda.synchronize()
    return tensor


def produce_slowly(tensor, stream):
    pause(stream)
    with torch.cuda.stream(stream):
        return tensor.neg_()


def consume(tensor, stream):
    """What work on the stream sees of the tensor."""
    with torch.cuda.stream(stream):
        return tensor.clone().cpu()


@twice
@pytest.mark.parametrize("wait", [True, False])
@pytest.mark.parametrize("on_default", [False, True])
def test_pytorch_producer_and_consumer(run, wait, on_default):
    producer = torch.cuda.default_stream() if on_default else torch.cuda.Stream()
    consumer = torch.cuda.Stream()
    tensor = produce_slowly(on_gpu(-VALUES), producer)
    with torch.cuda.stream(producer):
        states = qdp.encode(tensor, wait=wait)
    with torch.cuda.stream(consumer):
        result = states.torch()
    assert_amplitudes(consume(result, consumer), VALUES)


@twice
@pytest.mark.parametrize("form", ["object", "handle", "default"])
def test_a_given_stream_runs_the_kernels_after_the_producer(run, form):
    producer = torch.cuda.Stream()
    worker = torch.cuda.default_stream() if form == "default" else torch.cuda.Stream()
    out = on_gpu(np.zeros(VALUES.shape, np.complex64))
    tensor = produce_slowly(on_gpu(-VALUES), producer)
    with torch.cuda.stream(producer):
        qdp.encode(tensor, out=out, stream=worker if form == "object" else worker.cuda_stream, wait=False)
    assert_amplitudes(consume(out, worker), VALUES)


@twice
@pytest.mark.parametrize("from_host", [False, True])
def test_out_is_written_in_the_order_of_its_current_stream(run, from_host):
    stream = torch.cuda.Stream()
    data = VALUES if from_host else on_gpu(VALUES)
    out = produce_slowly(on_gpu(np.zeros(VALUES.shape, np.complex64)), stream)
    with torch.cuda.stream(stream):
        qdp.encode(data, out=out, wait=False)
    assert_amplitudes(consume(out, stream), VALUES)


@twice
def test_states_as_out_are_written_after_their_own_kernels(run):
    slow, fast = torch.cuda.Stream(), torch.cuda.Stream()
    first, second = on_gpu(-VALUES), on_gpu(VALUES)
    pause(slow)
    states = qdp.encode(first, stream=slow, wait=False)
    qdp.encode(second, out=states, stream=fast, wait=False)
    torch.cuda.synchronize()
    assert_amplitudes(states, VALUES)


@twice
def test_another_engine_reads_and_overwrites_unfinished_states(run):
    slow, fast, third = torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.Stream()
    values, negated = on_gpu(VALUES), on_gpu(-VALUES)
    with qdp.Engine("cuda") as producer, qdp.Engine("cuda") as consumer:
        states = producer.encode(negated)
        consumer.encode(states)
        pause(slow)
        producer.encode(values, out=states, stream=slow, wait=False)
        pause(fast, 2 * PAUSE_CYCLES)
        read = consumer.encode(states, stream=fast, wait=False)
        producer.encode(negated, out=states, stream=third, wait=False)
        assert not slow.query()
        assert_amplitudes(read, VALUES)
        assert_amplitudes(states, -VALUES)

        pause(slow)
        producer.encode(values, out=states, stream=slow, wait=False)
        assert_amplitudes(consumer.encode(states, stream=fast, wait=False), VALUES)


@twice
def test_input_for_the_cpu_waits_for_its_producer(run):
    producer = torch.cuda.Stream()
    tensor = produce_slowly(on_gpu(-VALUES), producer)
    with torch.cuda.stream(producer):
        assert_amplitudes(qdp.encode(tensor, device="cpu"), VALUES)


def test_neither_the_call_nor_the_export_waits_and_a_bad_row_comes_later():
    values = VALUES.copy()
    values[5] = 0
    tensor, stream = on_gpu(values), torch.cuda.Stream()
    warm_up = on_gpu(VALUES)
    with qdp.Engine("cuda") as engine, torch.cuda.stream(stream):
        for _ in range(3):
            engine.encode(warm_up, wait=False).wait().torch()
            torch.cuda.synchronize()
        pause(stream, 20 * PAUSE_CYCLES)
        states = engine.encode(tensor, wait=False)
        result = states.torch()
        assert not stream.query()
        assert refusal(ValueError, "row 5", states.wait).row == 5
    result = consume(result, stream).numpy()
    assert np.isnan(result[5]).all()
    assert_amplitudes(np.delete(result, 5, 0), np.delete(VALUES, 5, 0))


@twice
def test_dropped_input_is_not_reused_under_queued_kernels(run):
    worker, tensor = torch.cuda.Stream(), on_gpu(VALUES)
    pause(worker)
    states = qdp.encode(tensor, stream=worker, wait=False)
    del tensor
    scribbles = [torch.full(VALUES.shape, -1.0, device="cuda") for _ in range(8)]
    assert_amplitudes(states, VALUES)
    del scribbles


@twice
def test_released_states_are_not_reused_under_a_slow_consumer(run):
    consumer, tensor, other = torch.cuda.Stream(), on_gpu(VALUES), on_gpu(-VALUES)
    seen = on_gpu(np.zeros(VALUES.shape, np.complex64))
    states = qdp.encode(tensor)
    with torch.cuda.stream(consumer):
        result = states.torch()
        pause(consumer)
        seen.copy_(result)
    del states, result
    for _ in range(8):
        qdp.encode(other)
    assert_amplitudes(consume(seen, consumer), VALUES)


def test_a_hundred_thousand_calls_leave_memory_flat():
    tensor = on_gpu(VALUES)

    def memory_after(calls):
        for call in range(calls):
            states = engine.encode(tensor.view(64, -1), wait=call % 4 == 0)
            if call % 10 == 0:
                states.torch()
        assert_amplitudes(states, VALUES)
        del states
        torch.cuda.synchronize()
        pools = [engine.stats()[name] for name in ("device", "pinned", "host")]
        with open("/proc/self/statm") as status:
            resident = int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return np.array([resident, *(pool["active_bytes"] + pool["cached_bytes"] for pool in pools)])

    with qdp.Engine("cuda") as engine:
        before = memory_after(5000)
        growth = memory_after(100_000) - before
    assert growth.max() <= 4 << 20  # under 42 bytes a call, where each result takes 512 KiB


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def pause_cupy(stream):
    pause(torch.cuda.ExternalStream(stream.ptr))


@twice
@pytest.mark.parametrize("own_stream", [False, True])
def test_cupy_producer_and_consumer(cupy, run, own_stream):
    producer, worker, consumer = (cupy.cuda.Stream(non_blocking=True) for _ in range(3))
    array = cupy.asarray(-VALUES[::-1, ::-1].copy())
    torch.cuda.synchronize()
    with producer:
        pause_cupy(producer)
        cupy.negative(array, out=array)
        states = qdp.encode(array[::-1, ::-1], stream=worker if own_stream else None, wait=False)
    with consumer:
        result = cupy.from_dlpack(states).get()
    assert_amplitudes(result, VALUES)
    states.wait()


@twice
def test_cupy_as_out_and_as_a_slow_consumer(cupy, run):
    stream = cupy.cuda.Stream(non_blocking=True)
    tensor, other = on_gpu(VALUES), on_gpu(-VALUES)
    out, seen = cupy.zeros((2, *VALUES.shape), cupy.complex64)
    torch.cuda.synchronize()
    with stream:
        result = cupy.from_dlpack(qdp.encode(tensor))
        pause_cupy(stream)
        cupy.copyto(seen, result)
        del result
        states = qdp.encode(other, out=out, wait=False)
    for _ in range(8):
        qdp.encode(other)
    with stream:
        assert_amplitudes(seen.get(), VALUES)
        assert_amplitudes(out.get(), -VALUES)
    states.wait()


def test_cupy_input_for_the_cpu(cupy):
    np.testing.assert_array_equal(qdp.read(cupy.asarray(VALUES)[:, ::2]), VALUES[:, ::2])


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


@pytest.fixture(scope="module")
def slow_negation(jax):
    """-x, after a long chain of work on which x's reading depends."""

    @jax.jit
    def negate(x, ones):
        level = jax.lax.fori_loop(0, 600, lambda _, level: jax.numpy.cos(level), ones)
        return -x * jax.numpy.sign(level.min())

    ones = jax.numpy.ones(1 << 24)
    return lambda x: negate(x, ones)


@twice
def test_jax_producer(jax, slow_negation, run):
    values = VALUES + (run == "warm")  # so that memory left from the first run is wrong for the second
    assert_amplitudes(qdp.encode(slow_negation(jax.numpy.asarray(-values)), wait=False), values)


@twice
def test_jax_consumer(jax, slow_negation, run):
    producer, other = torch.cuda.Stream(), on_gpu(VALUES[::-1].copy())
    values = VALUES + (run == "warm")
    tensor = produce_slowly(on_gpu(-values), producer)
    with torch.cuda.stream(producer):
        states = qdp.encode(tensor, wait=False)
    result = slow_negation(jax.numpy.from_dlpack(states))
    del states
    for _ in range(8):
        qdp.encode(other)
    assert_amplitudes(result, -values)


@pytest.mark.parametrize("budget", [1 << 17, None])
def test_the_kernel_of_gpu_input_waits_for_its_producer(budget):
    angles, producer = features(50, 10) / 100, torch.cuda.Stream()
    for encoding in ("angle", "zz-feature-map"):
        want = qdp.kernel(angles, angles[:20], encoding, dtype="complex128", device="cpu")
        tensor = produce_slowly(on_gpu(-angles), producer)
        with torch.cuda.stream(producer):
            got = qdp.kernel(tensor, angles[:20], encoding, memory_budget=budget)
        np.testing.assert_allclose(got, want, atol=2e-5)

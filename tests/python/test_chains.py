"""One engine's unfinished result as another engine's input or `out`."""

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, features

VALUES = features(2048, 1024, "float32")
OTHERS = VALUES[::-1].copy()


@pytest.fixture
def engines(device):
    with qdp.Engine(device) as first, qdp.Engine(device) as second:
        yield first, second


def host_waits(engines):
    return [engine.stats()["host_waits"] for engine in engines]


def test_the_host_does_not_wait(engines):
    first, second = engines
    values, others = first.encode(VALUES), first.encode(OTHERS)
    before = host_waits(engines)
    shared = first.encode(values, wait=False)
    read = second.encode(shared, wait=False)
    assert first.encode(others, out=shared, wait=False) is shared
    read_again = second.encode(shared, wait=False)
    assert second.encode(values, out=shared, wait=False) is shared
    assert host_waits(engines) == before
    assert_amplitudes(read, VALUES)
    assert_amplitudes(read_again, OTHERS)
    assert_amplitudes(shared, VALUES)


def test_dropping_the_input_does_not_stop_its_work(engines):
    first, second = engines
    assert_amplitudes(second.encode(first.encode(VALUES, wait=False), wait=False), VALUES)


@pytest.mark.parametrize("wait", [True, False])
def test_a_bad_row_is_reported_as_its_producer_words_it(engines, wait):
    first, second = engines
    bad = VALUES.copy()
    bad[-2] = 0
    with pytest.raises(qdp.Error) as cause:
        first.encode(bad)
    states = first.encode(bad, wait=False)
    with pytest.raises(qdp.Error) as passed_on:
        first.encode(second.encode(states, wait=False), wait=wait).wait()
    assert (str(passed_on.value), passed_on.value.row) == (str(cause.value), len(bad) - 2)
    with pytest.raises(qdp.Error, match="row 2046"):
        qdp.Loader(states, batch_size=4, device=second)
    assert_amplitudes(second.encode(VALUES, out=states, wait=wait), VALUES)


def test_the_host_reads_finished_values(engines):
    states = engines[0].encode(VALUES, wait=False)
    np.testing.assert_array_equal(qdp.read(states), states.numpy())


def test_a_closed_engine_gives_the_states_back(engines):
    first, second = engines
    states = first.encode(VALUES, wait=False)
    second.close()
    with pytest.raises(qdp.Error, match="closed"):
        second.encode(VALUES, out=states)
    assert_amplitudes(states, VALUES)

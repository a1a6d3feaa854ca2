"""What the release saved of a loader resumes to the rows that followed then."""

import base64
import json
import pickle

import pytest

import qdp
from numbered import order_of
from released_checkpoints import CASES, STORED, make, two_epochs, write_inputs

pytest.importorskip("pyarrow")
pytestmark = pytest.mark.filterwarnings("ignore:.*poorly mixed:qdp.DataWarning")
RELEASED = json.loads(STORED.read_text())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("released"))


@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_resumes_to_the_same_rows(device, inputs, case):
    name, keywords = CASES[case]
    loader = make(qdp.Loader, inputs, name, {**keywords, "device": device})
    loader.load_state_dict(RELEASED[case]["state"])
    assert loader.state_dict() == RELEASED[case]["state"]
    assert two_epochs(loader) == RELEASED[case]["then"]


@pytest.mark.parametrize("case", [case for case in CASES if not case.startswith("large blocks")])
def test_a_seed_gives_the_released_order_where_that_reads_little(inputs, case):
    loader = make(qdp.Loader, inputs, *CASES[case])
    loader.set_epoch(3)
    loop = iter(loader)
    next(loop), next(loop)
    loader.load_state_dict(loader.state_dict())
    assert two_epochs(loader) == RELEASED[case]["then"]


def test_a_copy_keeps_the_order_of_the_checkpoint_in_later_epochs(inputs):
    loader = make(qdp.Loader, inputs, *CASES["large blocks"])
    assert loader.state_dict()["checkpoint"].startswith("qdp-loader 2 strata=1 ")
    loader.load_state_dict(RELEASED["large blocks"]["state"])
    list(loader)
    assert two_epochs(pickle.loads(pickle.dumps(loader))) == two_epochs(loader)


def test_a_pickled_loader_goes_on():
    loader = pickle.loads(base64.b64decode(RELEASED["a pickle"]["pickle"]))
    assert loader.classes == ["a", "b", "c"]
    assert two_epochs(loader) == RELEASED["a pickle"]["then"]


def test_a_pickled_loader_that_does_not_shuffle_goes_on():
    stored = base64.b64decode(RELEASED["a pickle"]["pickle"])
    shuffle = b"shuffle" + pickle.MEMOIZE
    loader = pickle.loads(stored.replace(shuffle + pickle.NEWTRUE, shuffle + pickle.NEWFALSE))
    batches = list(loader)
    assert order_of(batches) == list(range(12))
    assert [label for _, labels in batches for label in labels] == [0, 1, 2] * 4

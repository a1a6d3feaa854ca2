"""What the release saved of a PyTorch loader resumes to the rows that followed then, with workers too."""

import json

import pytest

from released_checkpoints import STORED, TORCH_CASES, make, through_workers, two_epochs, write_inputs

pytest.importorskip("pyarrow")
qdp_torch = pytest.importorskip("qdp.torch")


@pytest.mark.filterwarnings("ignore:.*poorly mixed:qdp.DataWarning")
@pytest.mark.parametrize("case", TORCH_CASES)
def test_a_released_checkpoint_resumes_to_the_same_rows(tmp_path, case):
    released = json.loads(STORED.read_text())[case]
    inputs = write_inputs(tmp_path)
    alone, shared = (make(qdp_torch.Loader, inputs, *TORCH_CASES[case]) for _ in range(2))
    alone.load_state_dict(released["state"])
    assert two_epochs(alone) == released["then"]
    shared.load_state_dict(released["start"])
    assert through_workers(shared) == released["then, by workers"]

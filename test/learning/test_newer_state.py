import pytest

from tournament_worker.base.errors import InputError
from tournament_worker.learning.training import checkpoints
from tournament_worker.learning.training.torch_entrant import tensors
from tournament_worker.storage.locations import open_store

STATE = {"algorithm": "ppo", "steps": 1, "parameters": {}, "format_version": 1}


@pytest.mark.parametrize(
    "state", [STATE | {"replay": []}, STATE | {"algorithm": "dqn"}, {"format_version": 2}]
)
def test_a_newer_trainers_state_is_not_called_damaged(tmp_path, state):
    open_store(str(tmp_path)).write("trainer/last.state", tensors(state))
    with pytest.raises(InputError, match="Upgrade"):
        checkpoints.load(str(tmp_path), "last")

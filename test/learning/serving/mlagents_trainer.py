"""Drives ML-Agents' own client through a plan, in that client's Python.

It prints its port, and at the end pickles what it saw after each reset and step.
"""

import json
import pickle
import socket
import sys
import uuid
from pathlib import Path

import numpy as np
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.exception import UnityCommunicatorStoppedException
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel


class Trainer:
    def __init__(self, port, **keys):
        self.channels = {
            "engine": EngineConfigurationChannel(),
            "parameters": EnvironmentParametersChannel(),
            "other": RawBytesChannel(uuid.UUID(int=1)),
        }
        self.channels["other"].send_raw_data(b"for another environment")
        self.env = UnityEnvironment(
            base_port=port, side_channels=[*self.channels.values()], timeout_wait=600, **keys
        )
        self.seen = []

    def send(self, channel, method, keys):
        getattr(self.channels[channel], method)(**keys)

    def reset(self):
        self.env.reset()
        self._note()

    def step(self, count, by_team):
        """A team's policy is one action for all, or the file of a linear network's weights."""
        for _ in range(count):
            for name, policy in zip(sorted(self.env.behavior_specs), by_team, strict=True):
                if not (decisions := self.env.get_steps(name)[0]):
                    continue
                is_discrete = self.env.behavior_specs[name].action_spec.is_discrete()
                if isinstance(policy, str):
                    flat = np.hstack([each.reshape(len(each), -1) for each in decisions.obs])
                    actions = flat @ np.load(policy)
                    actions = actions.argmax(axis=1)[:, None] if is_discrete else actions
                else:
                    actions = np.tile(policy, (len(decisions), 1))
                kind = "discrete" if is_discrete else "continuous"
                self.env.set_actions(name, ActionTuple(**{kind: actions}))
                self.seen[-1][name]["actions"] = actions
            self.env.step()
            self._note()

    def _note(self):
        self.seen.append({})
        for name, spec in self.env.behavior_specs.items():
            decisions, terminals = self.env.get_steps(name)
            self.seen[-1][name] = {
                "sensors": [(one.name, one.shape) for one in spec.observation_specs],
                "action_spec": tuple(spec.action_spec),
                "decisions": vars(decisions),
                "terminals": vars(terminals),
            }


if __name__ == "__main__":
    keys, plan = json.loads(sys.argv[1])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    print(free_port, flush=True)
    trainer = Trainer(free_port, **keys)
    try:
        for verb, *arguments in plan:
            getattr(trainer, verb)(*arguments)
    except UnityCommunicatorStoppedException:
        trainer.seen.append("stopped")
    finally:  # Or its threads would keep it, and the server, waiting.
        trainer.env.close()
    Path(sys.argv[2]).write_bytes(pickle.dumps(trainer.seen))

"""A course's code, for the environment of the `deepracer` package. It prints what it saw."""

import json
import sys
from pathlib import Path

import deepracer  # noqa: F401
import gymnasium
import numpy as np


def make(**settings):
    return gymnasium.make("deepracer-v0", manage_container=False, **settings)


def episode(env, policy):
    observation, info = env.reset()
    steps, over = [info["reward_params"]["steps"]], False
    while not over:
        assert observation in env.observation_space
        observation, reward, terminated, truncated, info = env.step(policy())
        steps.append(info["reward_params"]["steps"])
        over = terminated or truncated
    assert steps == list(range(1, len(steps) + 1))
    return {"reward": reward, "terminated": terminated, **info}


def usual():
    make().close()
    with make(reward_function=lambda params: params["steps"]) as env:
        env.action_space.seed(0)
        episodes = [episode(env, policy) for policy in (env.action_space.sample, lambda: 2)]
        env.reset()
        env.step(np.array(1))
        interrupted, picture = env.reset()[1], env.render().shape
    envs = gymnasium.vector.SyncVectorEnv([make] * 3)
    envs.reset()
    for _ in range(5):
        info = envs.step(np.array([0, 2, 4]))[-1]
    headings = info["reward_params"]["heading"].tolist()
    make().reset()  # It dies without closing.
    return {"episodes": episodes, "again": interrupted, "picture": picture, "headings": headings}


def continuous():
    with make(agent_config=json.loads(Path(sys.argv[2]).read_text())) as env:
        ahead = episode(env, lambda: np.array([0, 1], np.float32))
        left = episode(env, lambda: np.array([0.5, -1.0]))
        env.reset()
        means = env.reset()[0]["FRONT_FACING_CAMERA"].reshape(3, -1).mean(axis=1).tolist()
    with make() as mismatched:
        mismatched.unwrapped.reset()
        try:
            mismatched.unwrapped.step(0)
        except KeyError:
            return {"ahead": ahead, "left": left, "colour": means}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))

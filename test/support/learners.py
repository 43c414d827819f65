"""Learners whose commands show what they have kept, and what they were told."""

from support.entrants import resolve_all

IMPRESSIONABLE = """
import random
import numpy as np

class Policy:
    sensors, mood = ["state"], 0.0

    def act(self, observation):
        return 10 * np.sin(self.mood) + random.random() + np.random.rand(), 1.0

    def on_reward(self, reward, done):
        self.mood += reward + done

    def on_result(self, result):
        self.mood += result["completion"] + result["rivals"][0]["completion"]

def make_policy():
    return Policy()
"""
"""Any difference in its past changes every later digest."""


def learner(folder, source, name="Learner", **keys):
    file = folder / f"{name}.py"
    file.write_text(source)
    return resolve_all({"name": name, "model": str(file), "learns": True, **keys})[0]

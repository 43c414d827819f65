"""A worker's memory is bounded, however many entrants it meets."""

from support.racing import pace_car

from tournament_worker.policies.baselines import Straight
from tournament_worker.race import policy_cache
from tournament_worker.race.policy_cache import MOST_MODEL_BYTES, PolicyCache
from tournament_worker.vehicles.library import builtin_vehicle


def test_idle_policies_are_kept_while_they_fit_and_those_in_use_always(monkeypatch):
    loaded, loads = set(), []

    class Counted(Straight):
        def __init__(self, entrant, vehicle):
            self.name = entrant.asset
            loaded.add(self.name)
            loads.append(self.name)

        def close(self):
            loaded.remove(self.name)

    monkeypatch.setattr(policy_cache, "load_policy", Counted)
    monkeypatch.setattr(policy_cache, "asset_bytes", lambda asset: MOST_MODEL_BYTES // 5)
    cache, car, vehicle = PolicyCache(), pace_car(), builtin_vehicle("v5")

    def take(name):
        return cache.take(car.model_copy(update={"asset": name}), vehicle)

    take("busy")
    for name in "abcdabcdefg":
        cache.give_back(take(name))
        assert len(loaded) <= 5
    assert loads == ["busy", *"abcdefg"]
    assert loaded == {"busy", *"defg"}
    cache.close()
    assert not loaded


def test_entrants_that_differ_only_in_name_and_path_are_loaded_once():
    cache, car, vehicle = PolicyCache(), pace_car(), builtin_vehicle("v5")
    twin = car.model_copy(update={"name": "twin", "model": "elsewhere"})
    assert cache.take(car, vehicle) is cache.take(twin, vehicle)
    assert cache.take(car, vehicle) is not cache.take(pace_car(2.0), vehicle)

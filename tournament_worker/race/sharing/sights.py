"""Names what a camera network is about to see, without drawing it."""

import hashlib
from collections import defaultdict

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.policies.protocol import Memory
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import policy_seed
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.race.sharing.answers import KEY_BYTES
from tournament_worker.sim.builtin.simulator import BuiltinSimulator

_SCENE = {"track", "race", "own_vehicle", "palette"}
"""The fields of an order that decide how its world and its sensors are built."""


def has_keys(order: HeatOrder, slot: int) -> bool:
    """Other readings hold fresh noise or unseen rivals, and cost little more than a key would."""
    sensors = order.entrants[slot].sensors
    return "state" not in sensors and any(name in order.vehicle.cameras for name in sensors)


class SightKeys:
    """Two seats get the same key only if their policies must give the same answer.

    The key of a policy that remembers its observations covers all those of the trial so far.
    """

    def __init__(self) -> None:
        self._sensors: dict[int, tuple[str, ...]] = {}
        self._stems: dict[int, bytes] = {}
        self._remembering: set[int] = set()

    def begin(self, seat: int, trial: TrialOrder, slot: int, memory: Memory) -> None:
        order, entrant = trial.heat, trial.heat.entrants[slot]
        stem = [order.model_dump_json(include=_SCENE), len(order.entrants)]
        stem += [entrant.asset, entrant.device, entrant.sensors]
        self._remembering.discard(seat)
        if memory is not Memory.NONE:
            self._remembering.add(seat)
            stem.append(policy_seed(trial, slot))
        self._sensors[seat], self._stems[seat] = entrant.sensors, _hashed(repr(stem).encode())

    def step(self, batch: Batch, seats: Ints) -> list[bytes]:
        """Each seat's key for this step. Call it once a step."""
        simulator = batch.simulator
        assert isinstance(simulator, BuiltinSimulator)
        alike, keys = defaultdict(list), {}
        for seat in seats.tolist():
            alike[self._sensors[seat]].append(seat)
        for sensors, group in alike.items():
            arenas, slots = np.divmod(group, batch.cars)
            sights = np.hstack([simulator.sight(s, batch.bodies, arenas, slots) for s in sensors])
            for seat, sight in zip(group, sights, strict=True):
                keys[seat] = _hashed(self._stems[seat] + sight.tobytes())
        self._stems |= {seat: keys[seat] for seat in self._remembering & keys.keys()}
        return [keys[seat] for seat in seats.tolist()]


def _hashed(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=KEY_BYTES).digest()

"""Answers requests. Each client has a race of its own, so one port serves many environments."""

import itertools
import logging
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.learning.actions import ActionSpace
from tournament_worker.learning.serving.deepracer_gym import messages
from tournament_worker.learning.serving.deepracer_gym.episodes import Episodes, Schedule
from tournament_worker.outputs.numerals import plural

_log = logging.getLogger(__name__)


class _Client(NamedTuple):
    number: int
    episodes: Episodes


class Clients:
    """A `peer` is any name for a connection."""

    def __init__(self, schedule: Schedule, seed: int) -> None:
        self._schedule, self._seed = schedule, seed
        self._actions = ActionSpace(schedule.first.metadata)
        self._clients: dict[bytes, _Client] = {}
        self._numbers: set[int] = set()

    def warm_up(self) -> None:
        """Compile the simulator and draw its scenery, so that no client waits for that."""
        episodes = Episodes(self._schedule, self._seed)
        episodes.step(self._actions.space().sample())
        _report(episodes)
        episodes.close()

    def answer(self, peer: bytes, parts: list[bytes]) -> bytes:
        """A refused request changes nothing."""
        try:
            action = messages.read_request(parts)
            if action is not None:
                self._check(action)
        except InputError as error:
            _log.warning("refused a message: %s", error)
            return messages.error_reply(str(error))
        if action is None:
            return _report(self._join(peer).episodes)
        if peer in self._clients:
            self._clients[peer].episodes.step(action)
            return _report(self._clients[peer].episodes)
        # It has reconnected, or outlived another server. A truncation makes it call `reset`.
        number, episodes = self._join(peer)
        _log.warning("client %d is in an episode that is not known here, which ends now.", number)
        episodes.step(action)
        episodes.cut_short()
        return _report(episodes)

    def leave(self, peer: bytes) -> None:
        if client := self._clients.pop(peer, None):
            client.episodes.close()
            if client.episodes.is_untouched:
                # If it closed at once, luck decided that we heard of it. That must shift no seed.
                self._numbers.remove(client.number)
            begun = plural(client.episodes.begun, "episode")
            _log.info("Client %d has left, after %s.", client.number, begun)

    def _join(self, peer: bytes) -> _Client:
        self.leave(peer)
        number = next(each for each in itertools.count(1) if each not in self._numbers)
        self._numbers.add(number)
        episodes = Episodes(self._schedule, derive_seed(self._seed, "client", number))
        self._clients[peer] = _Client(number, episodes)
        _log.info("Client %d has joined.", number)
        return self._clients[peer]

    def _check(self, action: list[float]) -> None:
        try:
            self._actions.decode(action, 1)
        except InputError as error:
            raise InputError(
                f"the action {action!r:.80} is not in {self._actions.space()}. Give the client's "
                "agent settings to the server, as --model-metadata."
            ) from error


def _report(episodes: Episodes) -> bytes:
    return messages.step_reply(
        episodes.observation(), episodes.reward_params(), episodes.status, episodes.is_over
    )

"""Matches a ROS entrant's commands to its observations, and finds out how it keeps time.

A node is of one of three kinds, which shows at a heat's first observation:

- It *echoes*: a command has its observation's stamp. Any other command is ignored.
- It *answers* each observation with one command, without that stamp. Commands are counted.
- It keeps its own time. The race then runs in real time, and its last command is held.

Nothing here talks to ROS or reads a clock.
"""

import math
from dataclasses import dataclass

import numpy as np

from tournament_worker.policies.protocol import Actions

_SETTLE_S = 0.3
"""After we have found a node's topics, it may still have to find ours."""
_PATIENCE_S, _REPEAT_S = 3.0, 0.5
"""Before a first observation is sent again, and between further copies."""
_QUIET_S = 1.2
"""A node that sends nothing for this long in a frozen race has no timer of 1 Hz or more."""
_SIMULATED_TIMER_CHECK = 2
"""This observation comes well after its `/clock`, to which only a timer would react."""
_SLOW_TIMER_CHECK = 3
"""At this observation, a slower timer would have taken one whole period to answer."""
_MOST_ECHOES = 4
"""A node may echo each of an observation's messages. More come from a timer."""
_FROZEN_CLOCK_S = 10.0
"""A node on simulated time that is silent for this long waits for the clock to run."""


@dataclass(frozen=True)
class Connection:
    """What the graph shows of the node."""

    subscribes: bool = False
    publishes: bool = False
    is_lossy: bool = False
    """Some of its topics are best effort."""
    follows_clock: bool = False
    """Then `now()` looks like an echo, but may be a step behind."""
    changing_topics: tuple[str, ...] = ()
    """Those that it reads, and that have a new message in every step."""


class Exchange:
    """One heat of one node. `now_s` is wall-clock time, without the pauses."""

    def __init__(self, first_tick: int, startup_s: float, timeout_s: float) -> None:
        self.now_s = 0.0
        self.is_real_time = False
        self.not_repeatable_because: str | None = None
        self.misstamped = 0
        """How many commands were ignored since the last observation, for their stamp."""
        self._first_tick, self._startup_s, self._timeout_s = first_tick, startup_s, timeout_s
        self._connection = Connection()
        self._echoes: bool | None = None
        self._is_known = False
        self._observations = self._tick = 0
        self._copies = self._copies_before_change = 0
        """Of the current observation: all, and those from before the node's topics last changed."""
        self._starts_trial = True
        self._commands: list[Actions] = []
        self._held: Actions | None = None
        self._asked_s = self._heard_s = 0.0
        self._due_s = math.inf

    @property
    def is_joining(self) -> bool:
        return self._observations <= 1

    @property
    def is_due(self) -> bool:
        """Whether to send the observation now, for the first time or again."""
        return self.now_s >= self._due_s

    @property
    def is_silent(self) -> bool:
        return not self._commands and self.now_s - self._asked_s > _SETTLE_S

    @property
    def allowed_s(self) -> float:
        is_starting = self._starts_trial and not (self.is_real_time and self._held)
        return self._startup_s if is_starting else self._timeout_s

    @property
    def is_late(self) -> bool:
        if self.is_real_time:
            return self.now_s - self._heard_s > self.allowed_s
        is_asked = self.is_joining or self._copies > 0
        return is_asked and not self._commands and self.now_s - self._asked_s > self.allowed_s

    def ask(self, tick: int, starts_trial: bool) -> None:
        """There is a new observation."""
        self._tick, self._starts_trial, self._asked_s = tick, starts_trial, self.now_s
        self._observations += 1
        self._commands, self._copies, self.misstamped = [], 0, 0
        self._due_s = self.now_s + self._patience_s * self.is_joining
        self._due_s += _QUIET_S * self._is_checking_the_clock
        if starts_trial:
            self._held, self._heard_s = None, self.now_s

    def rest(self) -> None:
        """The car has finished, and wants no command."""
        self._copies, self._due_s = 0, math.inf

    def connect(self, connection: Connection, is_new: bool) -> None:
        """Wait for the node's topics to settle. Few copies are sent, as it may remember each."""
        if is_new and self.is_joining and not self._commands:
            if connection.subscribes and not self._connection.subscribes:
                self._copies = 0
            self._copies_before_change = self._copies
            is_whole = connection.subscribes and connection.publishes
            self._due_s = self.now_s + (_SETTLE_S if is_whole else self._patience_s)
        self._connection = connection

    def sent(self) -> None:
        if self._is_checking_the_clock and not self._copies:
            self._asked_s = self.now_s  # The check is not the node's time.
        self._copies += 1
        self._due_s = self.now_s + self._until_next_copy_s()

    def receive(self, actions: Actions, tick: int, is_signed: bool = False) -> None:
        """Take a command, with the tick of its stamp. Only a node that knows us signs it."""
        if not self._copies and self._is_checking_the_clock:
            self._keep_real_time("it has a timer on simulated time")
            self._due_s, self._held = self.now_s, actions
            return
        if not self._copies:  # It answers nothing of ours, but shows that the node is up.
            if self.is_joining:
                self._due_s = min(self._due_s, self.now_s + _SETTLE_S)
            return
        is_echo = tick == self._tick and (is_signed or not self._connection.follows_clock)
        if self.is_joining and is_echo and not (self._echoes or self.is_real_time):
            self._echoes, self._is_known, self._commands = True, is_signed, []
        is_of_an_earlier_heat = self._echoes is None and 0 < tick < self._first_tick
        if is_of_an_earlier_heat or (self._echoes and tick != self._tick):
            self.misstamped += 1
            return
        self._echoes, self._due_s = bool(self._echoes), math.inf
        self._held, self._heard_s = actions, self.now_s
        self._commands.append(actions)
        is_counted = not self._echoes or (self.is_joining and not self._is_known)
        if is_counted and len(self._commands) > self._copies * (
            _MOST_ECHOES if self._echoes else 1
        ):
            self._keep_real_time("it sends commands that answer no observation")

    def answer(self) -> Actions | None:
        """The command for this step, once it is certain."""
        if self._is_waiting_for_the_clock():
            self._keep_real_time("it waits for the clock")
            self._held = self._held or Actions(np.zeros((1, 2)))
        if self.is_real_time:
            return self._held
        if not self._commands or self.now_s - self._heard_s < self._quiet_s():
            return None
        if not self._echoes:
            self._judge_the_count()
        return self._commands[0]

    @property
    def _is_checking_the_clock(self) -> bool:
        is_in_doubt = self._connection.follows_clock and not (self._echoes or self.is_real_time)
        return is_in_doubt and self._observations == _SIMULATED_TIMER_CHECK

    @property
    def _patience_s(self) -> float:
        return min(_PATIENCE_S, self._startup_s / 4)

    def _until_next_copy_s(self) -> float:
        if self.is_real_time:
            return math.inf if self._held else _REPEAT_S
        if self.is_joining:
            is_ignored = (
                self._connection.subscribes and self._copies > self._copies_before_change + 1
            )
            return _REPEAT_S if is_ignored else self._patience_s
        if self._echoes:
            return _REPEAT_S if self._starts_trial or self._connection.is_lossy else math.inf
        # The copy or its answer may be lost, or the node may skip some. A slow one answers all.
        return self._timeout_s / (2 if self._copies == 1 else 10)

    def _quiet_s(self) -> float:
        if self._echoes:
            return _QUIET_S * (self.is_joining and not self._is_known)
        if self.is_joining or self._copies > 1:
            return _QUIET_S
        return 1.5 * (self._heard_s - self._asked_s) * (self._observations == _SLOW_TIMER_CHECK)

    def _is_waiting_for_the_clock(self) -> bool:
        if not self._connection.follows_clock or self._commands or not self._copies:
            return False
        if self.is_real_time:
            return self._held is None
        return self._copies > 1 and self.now_s - self._asked_s > min(
            _FROZEN_CLOCK_S, self.allowed_s / 2
        )

    def _judge_the_count(self) -> None:
        topics, first = self._connection.changing_topics, self._commands[0].commands
        if len(self._commands) < self._copies and not self.is_joining:
            self._keep_real_time("it left an observation unanswered")
        elif any(not np.array_equal(first, other.commands) for other in self._commands[1:]):
            self.not_repeatable_because = "gave different answers to copies of one observation"
        elif len(topics) > 1:
            self.not_repeatable_because = (
                f"reads {' and '.join(topics)}, and no stamp shows that it had all before answering"
            )

    def _keep_real_time(self, why: str) -> None:
        if not self.is_real_time:
            self.is_real_time, self._echoes, self._heard_s = True, False, self.now_s
            self.not_repeatable_because = f"was raced in real time, because {why}"

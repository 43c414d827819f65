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
_AFTER_S = 0.2
"""With twice its slowest answer, how long to listen after a node's last one."""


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

    def __init__(self, first_tick: int, step_s: float, startup_s: float, timeout_s: float) -> None:
        self.now_s = 0.0
        self.is_real_time = False
        self.not_repeatable_because: str | None = None
        self.misstamped = 0
        """How many commands were ignored since the last observation, for their stamp."""
        self._first_tick, self._step_s = first_tick, step_s
        self._startup_s, self._timeout_s = startup_s, timeout_s
        self._patience_s = min(_PATIENCE_S, startup_s / 4)
        self._connection = Connection()
        self._echoes: bool | None = None
        self._is_known = self._is_resting = False
        self._observations = self._tick = self._heard_tick = 0
        self._copies = self._copies_before_change = 0
        """Of the current observation: all, and those from before the node's topics last changed."""
        self._commands: list[Actions] = []
        """Since the last observation."""
        self._held: Actions | None = None
        """The last command of this trial."""
        self._asked_s = self._heard_s = self._slowest_s = 0.0
        self._due_s = self._clock_started_s = math.inf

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
        return self._timeout_s if self._held else self._startup_s

    @property
    def is_late(self) -> bool:
        if self.is_real_time and self._held:  # In race time, which stands still for a slow rival.
            return (self._tick - self._heard_tick) * self._step_s > self._timeout_s
        is_asked = self.is_joining or self._copies > 0
        return is_asked and not self._commands and self.now_s - self._asked_s > self.allowed_s

    @property
    def clock_lead_s(self) -> float:
        """How far to run `/clock` ahead of the frozen race, to wake a timer on simulated time."""
        return max(self.now_s - self._clock_started_s, 0) if self.is_joining else 0

    @property
    def is_over(self) -> bool:
        """Whether a command that is one too many would have come by now."""
        return not self._is_counted or self.now_s - self._heard_s > _AFTER_S + 2 * self._slowest_s

    def ask(self, tick: int, starts_trial: bool) -> None:
        """There is a new observation."""
        self._tick, self._asked_s, self._is_resting = tick, self.now_s, False
        self._observations += 1
        self._commands, self._copies, self.misstamped = [], 0, 0
        self._due_s = self.now_s + self._patience_s * self.is_joining
        self._due_s += _QUIET_S * self._is_checking_the_clock
        if starts_trial:
            self._held, self._heard_tick = None, tick

    def rest(self) -> None:
        """The car's trial is over, and it wants no command."""
        self._is_resting, self._due_s = True, math.inf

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
        if self._connection.follows_clock and self._copies > 1 and not self._echoes:
            self._suspect_a_simulated_timer()
        self._due_s = self.now_s + self._until_next_copy_s()

    def receive(self, actions: Actions, tick: int, is_signed: bool = False) -> None:
        """Take a command, with the tick of its stamp. Only a node that knows us signs it."""
        if self._is_resting:
            if self._is_counted and self._commands:
                self.not_repeatable_because = "sent more commands than it got observations"
        elif self._copies:
            self._take(actions, tick, is_signed)
        elif self._is_checking_the_clock:
            self._keep_real_time("it has a timer on simulated time")
            self._due_s, self._held = self.now_s, actions
        elif self.is_joining:  # It answers nothing of ours, but shows that the node is up.
            self._due_s = min(self._due_s, self.now_s + _SETTLE_S)

    def answer(self) -> Actions | None:
        """The command for this step, once it is certain."""
        if self.is_real_time:
            return self._held
        if not self._commands or self.now_s - self._heard_s < self._quiet_s():
            return None
        self._judge_the_answers()
        return self._commands[0]

    @property
    def _is_counted(self) -> bool:
        return self._echoes is False and not self.is_real_time

    @property
    def _is_checking_the_clock(self) -> bool:
        is_in_doubt = self._connection.follows_clock and self._is_counted
        return is_in_doubt and self._observations == _SIMULATED_TIMER_CHECK

    def _take(self, actions: Actions, tick: int, is_signed: bool) -> None:
        is_echo = tick == self._tick and (is_signed or not self._connection.follows_clock)
        if self.is_joining and is_echo and not (self._echoes or self.is_real_time):
            self._echoes, self._is_known, self._commands = True, is_signed, []
        is_of_an_earlier_heat = self._echoes is None and 0 < tick < self._first_tick
        if is_of_an_earlier_heat or (self._echoes and tick != self._tick):
            self.misstamped += 1
            return
        if self._held and not self._commands:
            self._slowest_s = max(self._slowest_s, self.now_s - self._asked_s)
        self._echoes, self._due_s = bool(self._echoes), math.inf
        self._held, self._heard_s, self._heard_tick = actions, self.now_s, self._tick
        self._commands.append(actions)
        most = self._copies * (_MOST_ECHOES if self._echoes else 1)
        if len(self._commands) > most and (self._is_counted or self._may_be_a_timer):
            self._keep_real_time("it sends commands that answer no observation")

    @property
    def _may_be_a_timer(self) -> bool:
        return self.is_joining and not self._is_known

    def _suspect_a_simulated_timer(self) -> None:
        """A node that is joining may just be slow to load, so the race must not start yet."""
        if self.is_joining:
            self._clock_started_s = min(self._clock_started_s, self.now_s)
        else:
            self._keep_real_time("it waits for the clock")
            self._held = self._held or Actions(np.zeros((1, 2)))

    def _until_next_copy_s(self) -> float:
        if self.is_real_time:
            return math.inf if self._held else _REPEAT_S
        if not self._held:
            is_ignored = self._copies > self._copies_before_change * self.is_joining + 1
            return _REPEAT_S if is_ignored and self._connection.subscribes else self._patience_s
        if self._echoes and not self._connection.is_lossy:
            return math.inf
        # The copy or its answer may be lost, or the node may skip some. A slow one answers all.
        return self._timeout_s / (2 if self._copies == 1 else 10)

    def _quiet_s(self) -> float:
        if self._copies > 1 or self._may_be_a_timer:
            return _QUIET_S
        is_check = self._observations == _SLOW_TIMER_CHECK and not self._echoes
        return 1.5 * (self._heard_s - self._asked_s) * is_check

    def _judge_the_answers(self) -> None:
        topics, (first, *others) = self._connection.changing_topics, self._commands
        differ = any(not np.array_equal(first.commands, other.commands) for other in others)
        if self._is_counted and len(self._commands) < self._copies and not self.is_joining:
            self._keep_real_time("it left an observation unanswered")
        elif differ and self._copies > 1:
            self.not_repeatable_because = "gave different answers to copies of one observation"
        elif self._is_counted and len(topics) > 1:
            self.not_repeatable_because = (
                f"reads {' and '.join(topics)}, and nothing shows that it had all before answering"
            )

    def _keep_real_time(self, why: str) -> None:
        if not self.is_real_time:
            self.is_real_time, self._echoes, self._heard_tick = True, False, self._tick
            self.not_repeatable_because = f"was raced in real time, because {why}"

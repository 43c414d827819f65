"""How each kind of driver node is told apart, in made-up time."""

import itertools

import numpy as np
import pytest

from tournament_worker.nodes.entrants.exchange import Connection, Exchange
from tournament_worker.nodes.entrants.hookups import hookups, roles_in
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions

FIRST, NOW = 100, 10**11


class Race:
    """`replies(tick, copies_so_far)` gives a (delay, stamp) for each command that it sends back."""

    def __init__(self, replies=lambda tick, count: [], period_s=None, on_clock=False, **connection):
        self.exchange, self.replies = Exchange(FIRST, 0.01, 60.0, 10.0), replies
        self.connection = Connection(subscribes=True, publishes=True, **connection)
        self.seen, self.speeds, self.on_clock = [], [], on_clock
        timer = np.arange(period_s, 100, period_s) if period_s else ()
        self.due = [(at_s, 0, None) for at_s in timer]

    def run(self, steps=6):
        """Each command's speed is the number of observations that the node had seen."""
        exchange = self.exchange
        for tick in range(FIRST, FIRST + steps):
            exchange.ask(tick, starts_trial=tick == FIRST)
            exchange.connect(self.connection, is_new=tick == FIRST)
            self.due += [(exchange.now_s + 0.5, 0, None)] * self.on_clock
            while not exchange.is_late:
                self.pass_a_moment(tick)
                if answer := exchange.answer():
                    self.speeds.append(answer.commands[0, 1])
                    break
        return exchange

    def pass_a_moment(self, tick):
        exchange = self.exchange
        if exchange.is_due:
            exchange.sent()
            self.seen.append(tick)
            for delay_s, stamp in self.replies(tick, len(self.seen)):
                self.due.append((exchange.now_s + delay_s, stamp, len(self.seen)))
            self.due.sort(key=lambda command: command[0])
        exchange.now_s += 0.01
        while self.due and self.due[0][0] <= exchange.now_s:
            _, stamp, speed = self.due.pop(0)
            exchange.receive(Actions(np.array([[0.0, speed or len(self.seen)]])), stamp)


@pytest.mark.parametrize("delay_s", [0, 0.4, 2.5])
@pytest.mark.parametrize("stamp", ["echo", 0, NOW])
def test_a_node_that_answers_sees_each_observation_once_however_slow_it_is(stamp, delay_s):
    race = Race(lambda tick, _: [(delay_s, tick if stamp == "echo" else stamp)])
    assert race.run().not_repeatable_because is None
    assert race.speeds == [1, 2, 3, 4, 5, 6]


def test_now_in_simulated_time_is_not_taken_for_an_echo():
    race = Race(lambda tick, count: [(0, tick - count % 3 // 2)], follows_clock=True)
    assert race.run().not_repeatable_because is None
    assert race.speeds == [1, 2, 3, 4, 5, 6]


def test_a_node_that_echoes_may_say_anything_in_between():
    race = Race(lambda tick, _: [(0, tick), (0, tick), (0.02, tick - 1), (0.03, 0)])
    assert race.run().not_repeatable_because is None
    assert race.speeds == [1, 2, 3, 4, 5, 6]


def test_a_late_answer_from_the_last_heat_counts_for_nothing():
    race = Race(lambda tick, count: [(0, FIRST - 1)] * (count == 1) + [(0.1, 0)])
    assert race.run().not_repeatable_because is None


@pytest.mark.parametrize(
    ("race", "why"),
    [
        *((Race(period_s=period_s), "answer no observation") for period_s in (0.01, 0.5, 1, 3)),
        (Race(lambda tick, _: [(0, 0)], period_s=0.05), "answer no observation"),
        (Race(lambda tick, _: [(0, 0), (0.05, 0)]), "answer no observation"),
        (Race(lambda tick, count: [(0, 0)] * (count % 2 == 0)), "left an observation unanswered"),
        (Race(lambda tick, _: [(n / 10, tick) for n in range(20)]), "answer no observation"),
        (Race(lambda _, count: [(0, 0)] * (count < 4), follows_clock=True), "waits for the clock"),
        (Race(on_clock=True, follows_clock=True), "timer on simulated time"),
    ],
)
def test_any_other_node_is_raced_in_real_time(race, why):
    exchange = race.run()
    assert exchange.is_real_time
    assert why in exchange.not_repeatable_because
    assert len(race.speeds) == 6


def test_the_clock_but_not_the_race_runs_for_a_node_on_simulated_time_that_is_slow_to_load():
    exchange = Exchange(FIRST, 0.01, 60.0, 10.0)
    exchange.ask(FIRST, starts_trial=True)
    exchange.connect(Connection(subscribes=True, publishes=True, follows_clock=True), is_new=True)
    while exchange.now_s < 50:
        exchange.now_s += 0.1
        if exchange.is_due:
            exchange.sent()
    assert (exchange.answer(), exchange.is_late, exchange.is_real_time) == (None, False, False)
    assert exchange.clock_lead_s == pytest.approx(46.7, abs=0.3)


def test_a_rival_that_holds_up_the_race_makes_no_node_late():
    exchange = Race(lambda tick, count: [(0, 0)] * (count % 2 == 0)).run(steps=7)
    exchange.now_s += 100
    assert (exchange.is_real_time, exchange.is_late) == (True, False)


def test_one_command_too_many_is_noticed_even_if_it_was_taken_for_an_answer():
    race = Race(lambda _, count: [(0.1, 0)] + [(0.15, 0)] * (count == 5))
    exchange = race.run()
    exchange.rest()
    assert exchange.not_repeatable_because is None
    while not exchange.is_over:
        race.pass_a_moment(None)
    assert exchange.not_repeatable_because == "sent more commands than it got observations"


def test_a_timer_that_stops_is_held_until_the_timeout():
    race = Race(period_s=0.1)
    del race.due[20:]
    assert race.run(steps=2000).is_late
    assert len(race.speeds) == pytest.approx(1000 + 150, abs=20)


@pytest.mark.parametrize("stamp", ["echo", 0])
def test_a_node_that_stops_answering_is_late(stamp):
    race = Race(lambda tick, count: [(0, tick if stamp == "echo" else 0)] * (count < 5))
    assert race.run().is_late
    assert race.speeds == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("race", "why"),
    [
        (Race(lambda *_: [(0, 0)], changing_topics=("/odom", "/scan")), "reads /odom and /scan"),
        (Race(lambda _, count: [(3.2 * (count == 1), 0)]), "different answers"),
        (Race(lambda tick, count: [(3.2 * (count == 1), tick)]), "different answers"),
    ],
)
def test_lock_step_alone_does_not_make_a_heat_repeatable(race, why):
    exchange = race.run()
    assert not exchange.is_real_time
    assert why in exchange.not_repeatable_because


def node(name, **options):
    return Entrant(name=name, kind="ros", model="ros:", options=options)


@pytest.mark.parametrize(
    ("entrants", "namespace", "expected"),
    [
        ([node("a", command=["x"])], "/", [("graph", "ego")]),
        ([node("a", command=["x"])], "/club", [("own", "ego")]),
        ([node("a", command=["x"]), node("b")], "/", [("own", "ego"), ("graph", "ego")]),
        ([*map(node, "abc")], "/", [("graph", "ego"), ("graph", "opp"), ("graph", None)]),
        ([node("a", domain=7), node("b", domain=8)], "/", [("graph", "ego"), (8, "ego")]),
    ],
)
def test_no_two_nodes_share_a_name_in_one_domain(entrants, namespace, expected):
    found = hookups(entrants, 7, namespace)
    assert [(one.domain, one.role) for one in found.values()] == expected


def test_a_role_follows_its_entrant_and_rests_while_that_does_not_race():
    here = hookups([node("a"), node("b")], 0, "/")
    for names in itertools.permutations(["a", "b", "car"], 2):
        roles = {"ego": "a", "opp": "b"}
        expected = {role: names.index(name) for role, name in roles.items() if name in names}
        assert roles_in(names, here) == expected
    assert roles_in(["car", "other"], {}) == {"ego": 0, "opp": 1}

"""The ROS domains in which a heat is shown, and the links to the entrants' nodes in them."""

from collections.abc import Collection

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.entrants.hookups import Hookup, roles_in
from tournament_worker.nodes.entrants.link import EntrantLink
from tournament_worker.nodes.entrants.side_domain import SideDomain
from tournament_worker.nodes.payloads import RunTrial
from tournament_worker.nodes.race_topics import RaceTopics
from tournament_worker.track.geometry import Track


class Audience:
    def __init__(self, own: GraphNode, startup_s: float) -> None:
        self.graph = RaceTopics(own, own.cars, has_policies=True)
        self.sides: dict[int | str, RaceTopics] = {}
        """By the domain's number, or by the entrant that has one of its own for this heat."""
        self.links: dict[int, EntrantLink] = {}
        """By slot."""
        self._own, self._startup_s, self._heat_token = own, startup_s, ""
        self._our_nodes = {*map(own.absolute, names.node_names(len(own.cars)))}

    @property
    def domains(self) -> list[RaceTopics]:
        return [self.graph, *self.sides.values()]

    def begin(self, order: RunTrial, track: Track, available: Collection[str]) -> None:
        heat, is_new = order.trial.heat, order.heat_token != self._heat_token
        entrants = [entrant.name for entrant in heat.entrants]
        racing = {
            name: slot
            for slot, name in enumerate(entrants)
            if name in order.hookups and not heat.entrants[slot].unloadable
        }
        if is_new:
            self._heat_token = order.heat_token
            chosen = {one.domain for one in order.hookups.values() if isinstance(one.domain, int)}
            self._move_to({_key(name, order.hookups[name]) for name in racing}, chosen)
        for key, topics in [(None, self.graph), *self.sides.items()]:
            here = {name: one for name, one in order.hookups.items() if _key(name, one) == key}
            topics.begin(order.trial, track, roles_in(entrants, here), available)
            for name in racing.keys() & here.keys() if is_new else ():
                slot, ours = racing[name], self._our_nodes if key is None else ()
                self.links[slot] = EntrantLink(topics, order, slot, self._startup_s, ours)

    def close(self) -> None:
        self._move_to(set())

    def _move_to(self, keys: set[int | str | None], reserved: Collection[int] = ()) -> None:
        """Open the new domains first, so that none is one whose last node is still stopping."""
        while self.links:
            self.links.popitem()[1].close()
        kept: dict[int | str, RaceTopics] = {
            key: self.sides.pop(key) for key in keys if isinstance(key, int) and key in self.sides
        }
        old, self.sides = self.sides, kept
        for key in keys - kept.keys():
            if key is not None:
                side = SideDomain(key if isinstance(key, int) else None, reserved)
                self.sides[key] = RaceTopics(side, self._own.cars, has_policies=False)
        for topics in old.values():
            topics.own.close()


def _key(name: str, hookup: Hookup) -> int | str | None:
    if hookup.domain == "graph":
        return None
    return name if hookup.domain == "own" else hookup.domain

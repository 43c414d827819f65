"""Serves one trainer, from the greeting until it closes."""

import contextlib
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator

from tournament_worker import __version__
from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.learning.serving.mlagents import messages
from tournament_worker.learning.serving.mlagents.agents import Agents, AgentStep, Start
from tournament_worker.learning.serving.mlagents.behaviour import Behaviour
from tournament_worker.learning.serving.mlagents.link import Link, connected
from tournament_worker.learning.serving.mlagents.offer import Offer
from tournament_worker.learning.serving.mlagents.side_channels import Settings
from tournament_worker.learning.training.courses import share_out
from tournament_worker.live.address import Address

_INTRODUCTION = {
    "name": "tournament_worker",
    "api": messages.API_VERSION,
    "package": __version__,
    "abilities": dict.fromkeys(
        ("base", "joined_pictures", "channel_map", "action_specs", "groups"), True
    ),
}

logger = logging.getLogger(__name__)


def serve(offer: Offer, address: Address, wait_s: float, on_greeting: Callable[[], None]) -> None:
    _warm_up(offer)
    logger.info("Waiting up to %g s for a trainer at %s.", wait_s, address)
    with connected(address) as link:
        greeting = link.greet(_INTRODUCTION, wait_s)
        if greeting.api.partition(".")[0] != messages.API_VERSION.partition(".")[0]:
            raise InputError(
                f"the trainer speaks version {greeting.api!r:.40} of the ML-Agents API, and this "
                f"is version {messages.API_VERSION}. Use mlagents 1.1.0."
            )
        on_greeting()
        races = offer.races(greeting.areas)
        seed = greeting.seed if offer.seed is None else offer.seed
        logger.info("Connected. Races at once: %d. Seed: %d.", races, seed)
        with _opened(offer, races) as batches:
            _Session(offer, batches, seed).follow(link)
    logger.info("The trainer has closed.")


class _Session:
    def __init__(self, offer: Offer, batches: list[Agents], seed: int) -> None:
        self._batches, self._seed = batches, seed
        self._behaviour = Behaviour(offer.behaviour, offer.metadata, offer.teams)
        order = offer.courses[0].order
        self._settings, self._step_s = Settings(order.conditions), order.vehicle.step_s
        self._episodes: Counter[int] = Counter()
        self._steps: list[AgentStep] = []
        self._due = 0.0

    def follow(self, link: Link) -> None:
        order = link.exchange({})  # This only asks for the first order.
        while order.command != messages.QUIT:
            self._settings.read(order.side_channels)
            order = link.exchange(self._obey(order))

    def _obey(self, order: messages.Message) -> messages.Message:
        if order.command == messages.RESET:
            self._steps = [step for batch in self._batches for step in batch.reset(self._start)]
            introduction = {"behaviours": self._behaviour.specs()}
            return {"introduction": introduction, "report": self._behaviour.report(self._steps)}
        if order.command != messages.STEP:
            raise InputError(f"the trainer sent the unknown command {order.command}.")
        if not self._steps:
            raise InputError("the trainer asked for a step before any reset. Reset first.")
        actions = self._behaviour.actions(order, self._steps)
        self._steps = [step for batch in self._batches for step in batch.step(actions, self._start)]
        self._keep_pace()
        return {"report": self._behaviour.report(self._steps)}

    def _start(self, race: int) -> Start:
        """The episode's seed draws the conditions, so the samplers' own seeds are part of it."""
        episode, samplers = self._episodes[race], self._settings.sampler_seeds
        self._episodes[race] += 1
        seed = derive_seed(self._seed, race, episode, *map(samplers.__getitem__, sorted(samplers)))
        return Start(seed, self._settings.conditions, turn=race + episode)

    def _keep_pace(self) -> None:
        now = time.monotonic()
        self._due = max(self._due + self._step_s / self._settings.most_time_scale, now)
        time.sleep(self._due - now)


@contextlib.contextmanager
def _opened(offer: Offer, races: int) -> Iterator[list[Agents]]:
    with contextlib.ExitStack() as stack:
        batches, first = [], 0
        for course, count in share_out(offer.courses, races):
            agents = Agents(course, range(first, first + count), offer.teams)
            batches.append(stack.enter_context(contextlib.closing(agents)))
            first += count
        yield batches


def _warm_up(offer: Offer) -> None:
    """Compile now, and try the reward function. A trainer waits only a minute for an answer."""
    course = offer.courses[0]
    start = Start(0, course.order.conditions, 0)
    with contextlib.closing(Agents(course, range(1), offer.teams)) as agents:
        agents.reset(lambda _: start)
        agents.step({}, lambda _: start)

"""Which heats share a batch. That decides how fast they are raced, and nothing else."""

import functools
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

from tournament_worker.policies.network import kind as network
from tournament_worker.policies.network.description import ImageFeed, read_description
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.policy_cache import MOST_MODEL_BYTES, model_bytes
from tournament_worker.race.sharing.sights import has_keys
from tournament_worker.track.library import TrackRef, load_track

_MOST_ARENAS = 64
_MOST_ARENAS_WITH_CODE = 2
"""Every car of such a heat has a process of its own."""
_MOST_ARENAS_WITH_VIDEO = 4
"""Filming takes far longer than racing, and the other arenas wait for it."""
_MOST_ARENAS_WITH_CAMERAS = 1024
"""A call of a camera network reads all its weights, which costs as much as five pictures."""
_MOST_BATCH_M = 60_000
"""Driven by all the cars in those arenas. Their steps fill the memory, and a stop loses them."""
_MOST_STACK_BYTES = 200_000_000
"""Of the earlier frames that those cars keep."""
_MOST_FRAME_BYTES = 250_000_000
"""Of one step's frames. Only the large cameras of a user's vehicle come near it."""
_NEIGHBOURS = 8
"""Entrants whose heats are put together, so that each policy answers for many cars at once."""


def batch_key(order: HeatOrder) -> Hashable:
    """Heats with the same key can share a batch."""
    scene = (order.simulator, order.gui, order.track, order.palette)
    return (*scene, _fitted_sensors(order), order.race, len(order.entrants), _most_arenas(order))


def models_of(orders: Iterable[HeatOrder]) -> set[str]:
    return {entrant.asset for order in orders for entrant in order.entrants if entrant.asset}


def deal(orders: Sequence[HeatOrder], workers: int) -> tuple[int, Iterator[HeatOrder]]:
    """For heats with one key: the arenas of a batch, and the order in which to fill them."""
    first = orders[0]
    if _most_arenas(first) == _MOST_ARENAS and any(map(_has_cameras, orders)):
        arenas = _even_share(len(orders), workers, _most_camera_arenas(orders))
        return arenas, _by_shared_steps(orders, workers)
    arenas = _even_share(len(orders), workers, _most_arenas(first))
    return arenas, _by_neighbourhood(orders, workers, arenas)


def _fitted_sensors(order: HeatOrder) -> frozenset[str]:
    """The sensors that a batch must share. Gazebo fits only those of the batch's first heat."""
    entrants = () if order.simulator == "builtin" else order.entrants
    return frozenset(sensor for entrant in entrants for sensor in entrant.sensors)


def _most_arenas(order: HeatOrder) -> int:
    if order.simulator != "builtin":
        return 1
    if order.reward_asset or any(entrant.kind == "python" for entrant in order.entrants):
        return _MOST_ARENAS_WITH_CODE
    return _room_for_frames(order, _MOST_ARENAS_WITH_VIDEO if order.views else _MOST_ARENAS)


def _room_for_frames(order: HeatOrder, arenas: int) -> int:
    cameras = order.own_vehicle.cameras if order.own_vehicle else {}
    read = (cameras.get(sensor) for entrant in order.entrants for sensor in entrant.sensors)
    frame_bytes = sum(math.prod(camera.shape) for camera in read if camera)
    return min(max(_MOST_FRAME_BYTES // max(frame_bytes, 1), 1), arenas)


def _most_camera_arenas(orders: Sequence[HeatOrder]) -> int:
    first, entrants = orders[0], [entrant for order in orders for entrant in order.entrants]
    networks = {entrant.asset for entrant in entrants if entrant.kind in network.KIND.names}
    stack_bytes = max(map(_stack_bytes, filter(None, networks)), default=0)
    car_m = first.race.laps * _length_m(first.track)
    cars = int(min(_MOST_BATCH_M / car_m, _MOST_STACK_BYTES / max(stack_bytes, 1)))
    arenas = min(max(cars // len(first.entrants), _MOST_ARENAS), _MOST_ARENAS_WITH_CAMERAS)
    return min(_room_for_frames(order, arenas) for order in orders)


@functools.cache
def _stack_bytes(asset: str) -> int:
    feeds = read_description(asset).feeds.values()
    return sum(4 * math.prod(f.shape) for f in feeds if isinstance(f, ImageFeed) and f.stack > 1)


def _has_cameras(order: HeatOrder) -> bool:
    return any(has_keys(order, slot) for slot in range(len(order.entrants)))


@functools.cache
def _length_m(track: TrackRef) -> float:
    return load_track(track).length_m


def _even_share(heats: int, workers: int, most: int) -> int:
    """A batch size that gives every worker the same number of full batches."""
    return math.ceil(heats / (workers * math.ceil(heats / (workers * most))))


def _numbers(orders: Sequence[HeatOrder]) -> dict[str, list[int]]:
    """By heat, a number for each entrant, in slot order."""
    names = sorted({entrant.name for order in orders for entrant in order.entrants})
    number = {name: index for index, name in enumerate(names)}
    return {order.id: [number[entrant.name] for entrant in order.entrants] for order in orders}


def _by_shared_steps(orders: Sequence[HeatOrder], workers: int) -> Iterator[HeatOrder]:
    """Among networks that fit in memory together, join the heats of a seed and a front car.

    The car in front sees its rival least, so those heats have the most steps in common.
    """
    numbers, models = _numbers(orders), models_of(orders)
    block = len(orders) * len(orders[0].entrants)  # All of them.
    if (size := model_bytes(models)) > MOST_MODEL_BYTES:
        block = max(MOST_MODEL_BYTES * len(models) // size // len(orders[0].entrants), 1)

    def place(order: HeatOrder) -> tuple[object, ...]:
        own = numbers[order.id]
        return sorted(n // block for n in own), order.seed, own[0] % workers, own

    return iter(sorted(orders, key=place))


def _by_neighbourhood(
    orders: Sequence[HeatOrder], workers: int, arenas: int
) -> Iterator[HeatOrder]:
    """With heats left over for refilling, the workers end together by themselves.

    Without, a worker that was given the slowest entrants would end long after the others. So each
    neighbourhood is then dealt round like cards, and every batch gets the same mix.
    """
    numbers = {heat: sorted(own) for heat, own in _numbers(orders).items()}

    def place(order: HeatOrder) -> list[list[int]]:
        return [[n // size for n in numbers[order.id]] for size in (_NEIGHBOURS, 4, 2, 1)]

    for _, group in itertools.groupby(sorted(orders, key=place), lambda order: place(order)[0]):
        neighbours = list(group)
        hands = math.ceil(len(neighbours) / arenas) if len(orders) <= workers * arenas else 1
        for hand in range(hands):
            yield from neighbours[hand::hands]

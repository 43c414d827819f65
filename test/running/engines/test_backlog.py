import itertools
from collections import Counter

import pytest
from support.pinned import RANGES, listener
from support.racing import entrant, order_of, pace_car

from tournament_worker.base.errors import TournamentError
from tournament_worker.race import policy_cache
from tournament_worker.running.engines.backlog import Backlog
from tournament_worker.running.engines.protocol import MOST_ATTEMPTS


def round_robin(entrants):
    first = order_of(pace_car(), pace_car(2.0))
    field = [first.entrants[0].model_copy(update={"name": f"{n:03}"}) for n in range(entrants)]
    return [
        first.model_copy(update={"id": str(number), "entrants": pair})
        for number, pair in enumerate(itertools.permutations(field, 2))
    ]


def batches(orders, workers):
    backlog = Backlog(orders, workers)
    while backlog:
        yield backlog.batch()[0]


def seats(batch):
    return Counter(entrant.name for order in batch for entrant in order.entrants)


def test_a_job_that_is_dealt_out_whole_gives_each_worker_the_same_mix():
    one, other = batches(round_robin(8), workers=2)
    assert seats(one) == seats(other)


@pytest.mark.parametrize(("entrants", "workers"), [(2, 4), (9, 2), (23, 8), (40, 2), (40, 32)])
def test_every_heat_is_dealt_once_in_batches_of_few_entrants(entrants, workers):
    orders = round_robin(entrants)
    dealt = list(batches(orders, workers))
    assert sorted(o.id for batch in dealt for o in batch) == sorted(o.id for o in orders)
    assert max(len(seats(batch)) for batch in dealt) <= 24  # Where two neighbourhoods meet.


@pytest.fixture
def cameras(monkeypatch):
    """Makes an entrant into a camera network of its own, of the size of DeepRacer's default."""
    monkeypatch.setattr(policy_cache, "asset_bytes", lambda asset: 23_400_000)

    def with_cameras(order):
        own = [{"sensors": ("camera",), "asset": entrant.name} for entrant in order.entrants]
        entrants = (one.model_copy(update=o) for one, o in zip(order.entrants, own, strict=True))
        return order.model_copy(update={"entrants": tuple(entrants)})

    return lambda orders: list(map(with_cameras, orders))


def test_the_heats_of_one_front_car_go_to_one_worker(cameras):
    one, other = batches(cameras(round_robin(24)), workers=2)
    assert len(one) == len(other)
    assert not {o.entrants[0].name for o in one} & {o.entrants[0].name for o in other}


def test_long_races_of_camera_networks_get_fewer_arenas(cameras):
    orders = cameras(round_robin(24))
    long = [o.model_copy(update={"race": o.race.model_copy(update={"laps": 50})}) for o in orders]
    assert max(map(len, batches(long, workers=1))) <= 64 < max(map(len, batches(orders, workers=1)))


def test_heats_of_many_cars_get_fewer_arenas(cameras):
    pairs = cameras(round_robin(24))
    crowded = [o.model_copy(update={"entrants": o.entrants * 4}) for o in pairs]
    assert len(list(batches(crowded, workers=1))) > len(list(batches(pairs, workers=1)))


def test_networks_that_stack_frames_get_as_many_arenas_as_their_stacks_allow(tmp_path):
    entry = listener(tmp_path, "topdown", RANGES)
    stacker = entrant(tmp_path / entry["model"], **entry["options"])
    first = order_of(stacker, stacker)
    orders = [first.model_copy(update={"id": str(seed), "seed": seed}) for seed in range(1000)]
    assert 64 < max(map(len, batches(orders, workers=1))) < 200e6 / (2 * 4 * 96 * 96 * 4)


@pytest.mark.parametrize("meets_all", [True, False])
def test_a_batch_never_holds_more_networks_than_fit_in_memory(cameras, meets_all):
    orders = round_robin(60)
    if not meets_all:  # As in a Swiss round.
        orders = [o for o in orders if len({int(one.name) // 2 for one in o.entrants}) == 1]
    backlog = Backlog(cameras(orders), workers=1)
    (racing, key), raced = backlog.batch(), []
    arenas = len(racing)
    while racing:
        assert len(seats(racing)) <= 25
        raced.append(racing.pop(0).id)
        racing += backlog.more(key, arenas - len(racing), racing)
    assert sorted(raced) == sorted(order.id for order in orders)


def test_a_crashed_batch_is_rerun_and_then_its_heats_singly_until_one_is_given_up():
    orders = [order_of(pace_car(), seed=seed) for seed in range(3)]
    backlog = Backlog(orders, workers=1)
    for _ in range(2):
        batch, _ = backlog.batch()
        assert batch == orders
        backlog.failed(batch, "a worker died")
    assert [backlog.batch() for _ in orders] == [([order], None) for order in orders]
    assert backlog.isolates
    for _ in range(MOST_ATTEMPTS - 3):
        backlog.failed(orders[:1], "a worker died")
    with pytest.raises(
        TournamentError, match=f"heat-0 failed {MOST_ATTEMPTS} times: a worker died"
    ):
        backlog.failed(orders[:1], "a worker died")


def test_a_heat_that_crashes_a_large_batch_is_found_in_few_batches():
    first = order_of(pace_car())
    orders = [first.model_copy(update={"id": f"heat-{number}"}) for number in range(1024)]
    backlog, sizes = Backlog([], workers=1), []
    backlog._failures.update(order.id for order in orders)
    backlog.failed(orders, "a worker died")
    while sizes.count(1) < 4:
        batch, _ = backlog.batch()
        sizes.append(len(batch))
        if orders[-1] in batch:
            backlog.failed(batch, "a worker died")
    assert sizes == [size for size in (256, 64, 16, 4, 1) for _ in range(4)]

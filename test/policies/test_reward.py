"""A `reward_function.py` that scores many cars in one process."""

import textwrap
from contextlib import ExitStack, closing

import psutil
import pytest
from support.entrants import states

from tournament_worker.base.errors import InputError
from tournament_worker.policies.reward import RewardError, RewardFunction, resolve_reward


@pytest.fixture
def load(tmp_path):
    def load(source, **options):
        path = tmp_path / "reward.py"
        path.write_text(textwrap.dedent(source))
        asset = resolve_reward(str(path), allow_code=True)
        return stack.enter_context(closing(RewardFunction(asset, **options)))

    with ExitStack() as stack:
        yield load


def score(function, cars, timeout_s=30, **columns):
    return function.score(states(len(cars), **columns), cars, timeout_s)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1e6", "beyond"),
        ("float('inf')", "not finite"),
        ("None", "returned None"),
        ("1 / 0", "ZeroDiv"),
    ],
)
def test_a_value_that_deepracer_would_refuse_is_an_error(load, value, message):
    function = load(f"def reward_function(p):\n    return {value} if p['x'] else len(p)")
    assert score(function, [0], x=[0]) == [27]
    with pytest.raises(RewardError, match=message):
        score(function, [0, 1], x=[0, 1])


@pytest.mark.parametrize(
    ("source", "message"),
    [("reward = 1", "defines no reward_function"), ("def (", "SyntaxError"), ("import no", "'no'")],
)
def test_a_file_that_does_not_load_is_refused(load, source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_each_car_and_episode_has_its_own_state_of_every_kind(load):
    function = load("""
        import dataclasses, pickle, random
        import numpy as np

        @dataclasses.dataclass
        class Memory:
            calls = 0
        seen = []

        def reward_function(params, default=[]):
            Memory.calls += 1
            seen.append(pickle.dumps(Memory())), default.append(1)
            assert Memory.calls == len(seen) == len(default)
            first = params["waypoints"][0]
            params["waypoints"].reverse()
            return 1000 * len(seen) + first[0] + random.random() + np.random.rand()
    """)
    alone = [score(function, [7])[0] for _ in range(3)]
    assert [reward // 1000 for reward in alone] == [1, 2, 3]
    assert len({reward % 1 for reward in alone}) == 3
    assert score(function, [0, 1]) == [alone[0]] * 2
    function.restart(0)
    assert score(function, [1, 0, 2]) == [alone[1], alone[0], alone[0]]
    assert score(function, []) == []
    assert score(function, [0, 1]) == [alone[1], alone[2]]


COUNTERS = {
    "files": """
        import os, tempfile
        from pathlib import Path
        assert Path(__file__).read_text()
        places = [Path(__file__).with_name("a"), Path("b"), Path.home() / "c"]

        def reward_function(params):
            logs = [*places, Path(tempfile.gettempdir(), "d")]
            for log in logs:
                with open(log, "a") as file:
                    file.write("x")
            return sum(map(os.path.getsize, logs)) / 4
    """,
    "a module": """
        import math as shared

        def reward_function(params):
            import numpy.polynomial, rospy
            shared.calls = getattr(shared, "calls", 0) + 1
            rospy.calls = getattr(rospy, "calls", 0) + 1
            return (shared.calls + rospy.calls) / 2
    """,
    "built-ins and the environment": """
        import builtins, os
        setattr(builtins, "calls", [])

        def reward_function(params):
            calls.append(1)
            os.environ["CALLS"] = os.environ.get("CALLS", "") + "x"
            return (len(calls) + len(os.environ["CALLS"])) / 2
    """,
}


@pytest.mark.parametrize("place", COUNTERS)
def test_state_outside_the_file_is_each_episodes_own_too(load, place):
    function = load(COUNTERS[place])
    assert score(function, [0, 1]) == [1, 1]
    assert score(function, [0, 1, 2]) == [2, 2, 1]
    function.restart(0), function.restart(1)
    assert score(function, [2, 1, 0]) == [2, 1, 1]


def test_any_number_of_cars_share_a_process_however_much_they_print(load):
    before = len(psutil.Process().children())
    function = load("""
        import contextlib, io, logging, sys
        print("loading" * 10**5)
        logging.getLogger("mine").addHandler(logging.StreamHandler())
        assert len(logging.getLogger("mine").handlers) <= 1

        def reward_function(params):
            print(params, flush=True)
            sys.stdout.write("x" * 1000)
            logging.warning("y" * 1000)
            with contextlib.redirect_stdout(io.StringIO()) as kept:
                print("a", end="")
            print("b", file=kept, end="")
            return params["x"] + len(kept.getvalue()) / 7
    """)
    cars = list(range(5000))
    assert score(function, cars, x=cars) == [car + 2 / 7 for car in cars]
    assert len(psutil.Process().children()) == before + 1


@pytest.mark.slow
def test_the_time_limit_is_for_each_car(load):
    function = load("""
        import time
        calls = []

        def reward_function(params):
            calls.append(time.sleep(params["x"]))
            return len(calls)
    """)
    assert score(function, list(range(50)), timeout_s=2, x=[0.05] * 50) == [1] * 50
    with pytest.raises(RewardError, match=r"0\.2 s"):
        score(function, [0], timeout_s=0.2, x=[60])


def test_rospy_tells_each_car_its_own_simulated_time(load):
    function = load("""
        import rospy
        from rospy import Duration, Time

        start = rospy.Time.now()

        def reward_function(params):
            rospy.loginfo("step %s", params["steps"])
            now, since = rospy.get_rostime(), Time.now() - start
            assert isinstance(since, Duration) and start + since == now > start
            assert now.secs + now.nsecs / 1e9 == now.to_sec() == rospy.get_time()
            assert (2 * since - Duration.from_sec(0.25)) / Duration(1) == 2 * now.to_sec() - 0.25
            return rospy.sleep(1) if params["x"] else since.to_sec()
    """)
    assert score(function, [0, 1], sim_time=[2.5, 0.25]) == [2.5, 0.25]
    with pytest.raises(RewardError, match="only its clock here, and no sleep"):
        score(function, [0], sim_time=[3], x=[1])


@pytest.mark.slow
def test_the_limit_on_disk_space_holds_in_training_too(load):
    source = """
        import time

        def reward_function(params):
            with open("log", "ab") as log:
                log.write(bytes(2**20))
            return time.sleep(0.01) or 1.0
    """
    function = load(source, recorded=False)
    with pytest.raises(RewardError, match="limit on disk space"):
        [score(function, [0]) for _ in range(1000)]

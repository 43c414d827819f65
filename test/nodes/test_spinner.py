"""The graph on a distribution whose rclpy has no events executor."""

import pytest
from support.command import preparing, tournament
from support.runs import digests, write_tournament

pytestmark = pytest.mark.slow

WITHOUT_IT = """
sys.modules["rclpy.experimental"] = None
from tournament_worker.nodes.spinner import EventsExecutor
print(f"spinning on a {EventsExecutor.__name__}", file=sys.stderr)
"""


def test_the_plain_executor_gives_the_same_digests(tmp_path):
    file = write_tournament(tmp_path, race={"time_limit_s": 1})
    older = preparing(tmp_path, "tournament_worker.nodes.", WITHOUT_IT)
    done = tournament("run", file, "--out", tmp_path / "ros", env=older)
    assert done.stderr.count("spinning on a SingleThreadedExecutor") == 6
    tournament("run", file, "--out", tmp_path / "local", "--engine", "local", "--workers", 1)
    assert digests(tmp_path / "ros") == digests(tmp_path / "local")

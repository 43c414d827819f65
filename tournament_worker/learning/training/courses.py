"""Where a training run drives: each track both ways round, from each slot of the grid."""

import dataclasses
import itertools
from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.learning.config import EnvConfig
from tournament_worker.race.checks import check_race
from tournament_worker.track.library import TrackRef, load_track

_LAP_PACE_MPS = 1.5
"""An episode lasts as long as one lap takes at this pace, so a faster car earns more."""
_ENDLESS_LAPS = 1000


def courses_of(config: EnvConfig, tracks: Sequence[TrackRef]) -> list[EnvConfig]:
    """Variants of a config whose learner is in slot 0. The first few cover every track."""
    learner, *opponents = config.order.entrants
    rules, courses = config.order.race, []
    ways = (rules.reverse, not rules.reverse)
    # The back of the grid comes first: only from there is an opponent sure to be in the way.
    for slot, reverse, ref in itertools.product(range(len(opponents), -1, -1), ways, tracks):
        track = load_track(ref, reverse)
        check_race(rules, track, config.order.vehicle, len(opponents) + 1, config.order.simulator)
        episode = {"laps": _ENDLESS_LAPS, "continuous": True, "reverse": reverse}
        race = rules.model_copy(update=episode | {"time_limit_s": track.length_m / _LAP_PACE_MPS})
        grid = (*opponents[:slot], learner, *opponents[slot:])
        order = config.order.model_copy(update={"track": ref, "race": race, "entrants": grid})
        courses.append(dataclasses.replace(config, order=order, slots=(slot,)))
    return courses


def share_out(courses: Sequence[EnvConfig], envs: int) -> list[tuple[EnvConfig, int]]:
    """Divide `envs` races among the courses. Returns each batch's course and its size."""
    if envs < (tracks := len({course.order.track for course in courses})):
        raise InputError(f"--envs is {envs}, but there are {tracks} tracks. Have one for each.")
    if courses[0].order.simulator == "gazebo":
        return [(course, 1) for course in itertools.islice(itertools.cycle(courses), envs)]
    arenas = [len(range(index, envs, len(courses))) for index in range(len(courses))]
    return [(course, count) for course, count in zip(courses, arenas, strict=True) if count]

"""Check, run and read a tournament from a program or a notebook.

Nothing here prints or exits. Bad input raises `InputError` and a failure `TournamentError`.
Warnings go to the logger `tournament_worker`, and progress to `on_event`.
"""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.bringup.job_arguments import (
    ENGINES,
    Engine,
    Location,
    for_engine,
    listener,
    location,
    places,
    require,
    shared,
)
from tournament_worker.bringup.job_client import run_job
from tournament_worker.competition.rows import Placing, Standing, TrialPoints, Verdict
from tournament_worker.live.address import parse_address
from tournament_worker.live.serving import LivePage, serving
from tournament_worker.outputs.result_types import (
    Car,
    Entrant,
    Heat,
    Results,
    Skipped,
    Stage,
)
from tournament_worker.outputs.results_reader import read_results
from tournament_worker.race.steps import TrialSteps
from tournament_worker.running.check_report import CheckedEntrant, CheckedTrack, CheckReport
from tournament_worker.running.events import Event, Finished, HeatFinished, Published, Started
from tournament_worker.season.season_file import read_season
from tournament_worker.season.types import RoundResult, Season, SeasonStanding
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import open_store

__all__ = [
    "ENGINES",
    "Car",
    "CheckReport",
    "CheckedEntrant",
    "CheckedTrack",
    "Engine",
    "Entrant",
    "Event",
    "Finished",
    "Heat",
    "HeatFinished",
    "InputError",
    "LivePage",
    "Placing",
    "Published",
    "Results",
    "RoundResult",
    "Season",
    "SeasonStanding",
    "Skipped",
    "Stage",
    "Standing",
    "Started",
    "TournamentError",
    "TrialPoints",
    "TrialSteps",
    "Verdict",
    "check",
    "league",
    "open_results",
    "open_season",
    "open_steps",
    "run",
    "watch",
]

_log = logging.getLogger(__name__)


def run(
    file: Location,
    out: Location,
    *,
    engine: Engine | None = None,
    simulator: SimulatorName | None = None,
    workers: int | None = None,
    on_event: Callable[[Event], object] | None = None,
    allow_code: bool = False,
    unconfined: bool = False,
    ray_address: str | None = None,
    namespace: str | None = None,
    time_scale: float | None = None,
    profile: bool = False,
    reuse: Location | Iterable[Location] = (),
    live: int | str | None = None,
) -> Results:
    """Race the tournament in `file`, or resume it, and store it in `out`: a folder or `s3://` URI.

    The keywords mean what the flags of `tournament run` do. `on_event` is called in this thread
    with one `Started`, a `HeatFinished` for each heat, and one `Finished`. If it raises, or on
    `KeyboardInterrupt`, the run stops and the exception propagates; the same call resumes it.
    """
    notify, arguments = listener(on_event), places(file, out, reuse)
    arguments |= shared(simulator, workers, allow_code, unconfined)
    arguments |= for_engine(engine, ray_address, namespace, time_scale, profile)
    store = open_store(arguments["out"])  # Now, since `on_event` may change directory.
    with _shown(out, live):
        run_job("run", arguments, notify)
        results = read_results(store)
        notify(Finished(results))
    return results


def league(
    file: Location,
    out: Location,
    round: str | None = None,
    *,
    watch: bool = False,
    engine: Engine | None = None,
    simulator: SimulatorName | None = None,
    workers: int | None = None,
    on_event: Callable[[Event], object] | None = None,
    allow_code: bool = False,
    unconfined: bool = False,
    ray_address: str | None = None,
    namespace: str | None = None,
    time_scale: float | None = None,
    profile: bool = False,
    reuse: Location | Iterable[Location] = (),
    live: int | str | None = None,
) -> Season:
    """Race or update one round of the league in `file`, and publish the season in `out`.

    Without a `round`, it only publishes. `on_event` hears what it would from `run`, and then
    `Published`. With `watch`, all that is repeated whenever the hand-ins change, and the call ends
    only with an exception.
    """
    require(isinstance(round, str | None) and round != "", "round", round, "a name")
    require(isinstance(watch, bool), "watch", watch, "True or False")
    if watch and not round:
        raise InputError("--watch needs --round")
    notify, arguments = listener(on_event), places(file, out, reuse)
    arguments |= shared(simulator, workers, allow_code, unconfined)
    arguments |= for_engine(engine, ray_address, namespace, time_scale, profile)

    def update() -> Season:
        run_job("league", arguments | {"round": round or ""}, hear)
        return seasons.pop()

    def hear(event: Event) -> None:
        if isinstance(event, Published):
            seasons[:] = [event.season]
        notify(event)

    seasons: list[Season] = []
    with _shown(out, live, round):
        if watch and round:
            from tournament_worker.running.league import watching  # It is slow to load.

            watching.watch(arguments["file"], arguments["out"], round, update)
        return update()


@contextlib.contextmanager
def watch(out: Location, address: int | str = 0, *, round: str | None = None) -> Iterator[LivePage]:
    """Serve the live page of an output, which need not exist yet, for the length of a `with` block.

    The `address` is `PORT` or `"HOST:PORT"`, and port 0 takes any that is free. Of a league it
    shows the `round`, by default the latest.
    """
    require(isinstance(round, str | None) and round != "", "round", round, "a name")
    with serving(location("out", out), parse_address(address), round) as page:
        _log.info("The live page is at %s", page.url)
        yield page


def _shown(
    out: Location, live: int | str | None, round: str | None = None
) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext() if live is None else watch(out, live, round=round)


def check(
    file: Location,
    *,
    checkpoint: str = "best",
    simulator: SimulatorName | None = None,
    workers: int | None = None,
    allow_code: bool = False,
    unconfined: bool = False,
) -> CheckReport:
    """Validate a tournament file or one model, and give each entrant a short test drive.

    `checkpoint` picks one of a model's: best, last or a name. `workers` is for the time estimate.
    """
    require(isinstance(checkpoint, str) and checkpoint != "", "checkpoint", checkpoint, "a name")
    arguments = {"file": location("file", file), "checkpoint": checkpoint}
    reports: list[CheckReport] = []
    run_job("check", arguments | shared(simulator, workers, allow_code, unconfined), reports.append)
    return reports[0]


def open_results(out: Location) -> Results:
    """Read the output of a finished, stopped or running tournament. This writes nothing."""
    return read_results(open_store(location("out", out)))


def open_steps(out: Location, heat: str) -> list[TrialSteps]:
    """Read every pose, action and ruling of a heat, by trial. This writes nothing."""
    from tournament_worker.outputs.stored import StoredOutput  # It is slow to load.

    require(isinstance(heat, str), "heat", heat, "an id from the results")
    stored = StoredOutput(open_store(location("out", out)))
    stored.require_heat(heat)
    return stored.checked_steps(stored.record(heat))


def open_season(out: Location) -> Season:
    """Read the season in a league's output. This writes nothing."""
    return read_season(open_store(location("out", out)))

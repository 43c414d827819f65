"""Tournaments whose heats come from a formula, for testing what is done with results."""

from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.progress import compete
from tournament_worker.competition.summary import CarSummary, HeatSummary
from tournament_worker.spec.tournament import Tournament


def event(**keys):
    return Tournament.model_validate({"track": "oval", "entrants": ["builtin:centerline"], **keys})


def numbered(entrants):
    return [f"car {number:02}" for number in range(entrants)]


def heat(names, runs):
    """Each run is a total time, a list of lap times, "dnf" or "forfeit"."""
    laps = [() if isinstance(r, str) else tuple(r) if isinstance(r, list) else (r,) for r in runs]
    keys = [(run == "forfeit", run == "dnf", sum(lap)) for run, lap in zip(runs, laps, strict=True)]
    return HeatSummary(
        tuple(
            CarSummary(
                name=name,
                position=1 + sum(other < key for other in keys),
                status="finished" if lap else run,
                total_time_s=sum(lap) if lap else None,
                lap_times_s=lap,
                completion=1.0 if lap else 0.5,
            )
            for name, run, lap, key in zip(names, runs, laps, keys, strict=True)
        )
    )


def by_number(fixture, slot):
    """The lower number always wins."""
    return 10.0 + int(fixture.names[slot].split()[1])


def erratic(fixture, slot):
    """Upsets, draws, retirements and forfeits."""
    return (10.1, 10.2, 10.3, 11.7, "dnf", "forfeit")[
        derive_seed(fixture.seed, slot, *fixture.names) % 6
    ]


def race(fixture, run):
    return heat(fixture.names, [run(fixture, slot) for slot in range(len(fixture.names))])


def play(tournament, names, run=by_number):
    """Race to the end. `run(fixture, slot)` says how each car does."""
    results = {}
    while not (progress := compete(tournament, names, results)).complete:
        results |= {fixture.id: race(fixture, run) for fixture in progress.pending}
    return progress, results

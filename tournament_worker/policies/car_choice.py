"""Which car a field races, where nobody has named one."""

from collections import defaultdict
from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import listing
from tournament_worker.spec.race import Race


def with_the_fields_car(race: Race, entrants: Sequence[Entrant]) -> Race:
    """A network drives badly on another car than its own, so only the user may mix them."""
    names = defaultdict(list)
    for entrant in entrants:
        if entrant.trained_on:
            names[entrant.trained_on].append(entrant.name)
    if "car" in race.model_fields_set or not names:
        return race
    if len(names) > 1:
        cars = "; ".join(f"{car}: {listing(names[car])}" for car in sorted(names))
        raise InputError(
            f"the networks were made for different cars ({cars}). Set race.car to the one that "
            "all of them are to drive. For a DeepRacer job, set it in the file that "
            "`tournament import` prints."
        )
    chosen = race.model_copy(update={"car": next(iter(names))})
    chosen.model_fields_set.discard("car")  # It still counts as not named by the user.
    return chosen

"""What a kind of policy provides. `kinds.py` lists them; docs/extending.md shows how to add one."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Policy
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.sources.league import League
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.vehicle import Vehicle


class Submission(NamedTuple):
    """One item of `entrants`, or one match of its glob."""

    spec: EntrantSpec
    name: str
    """As stated, or else taken from the path."""
    open: Callable[[], ModelFiles]
    allow_code: bool
    base: str
    """The folder where its paths start."""
    league: League
    readable: tuple[str, ...] = ()
    """The sensors that the car has and the rules allow in every stage, if those are known."""
    glob: EntrantSpec | None = None
    """The item whose glob matched it."""


class PolicyKind(NamedTuple):
    names: Collection[str]
    """The values of `Entrant.kind` that `resolve` gives and `load` takes."""
    resolve: Callable[[Submission], list[Entrant]]
    """Check a submission once, and put what `load` needs in the cache. Raises `InputError`."""
    load: Callable[[Entrant, Vehicle], Policy]
    """Runs in each process that races it. Costly imports belong inside."""
    prefix: str = ""
    """It takes each `model` that starts so, and names no file."""
    suffixes: tuple[str, ...] = ()
    """It takes each file whose name ends so."""
    takes_folder: Callable[[Submission], bool] = lambda submission: False
    """Whether it takes this folder or archive."""
    own_path: Callable[[EntrantSpec, str], str | None] = lambda entry, base: None
    """With a `prefix`: the file that is this entrant's all the same, and that rivals never get."""
    misfit: Callable[[Entrant, Vehicle], str | None] = lambda entrant, vehicle: None
    """Why it cannot drive a vehicle that has the sensors it reads."""
    has_checkpoints: bool = False
    """Whether `checkpoint: all` makes an entrant of each weights file that it holds."""
    can_learn: bool = False
    """Whether it may have `learns: true`."""
    passes_options_on: bool = False
    """Whether its options may go to a user's code. If not, `1,5` among them is a number."""

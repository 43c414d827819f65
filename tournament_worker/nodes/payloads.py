"""What the nodes tell each other, as JSON in `std_msgs/String`.

Orders and reports are latched, and each lists all the work that is outstanding. A node that starts
late, or restarts after a crash, therefore needs only the last message. A heat's orders are the
exception: each names one instance of its node. A restarted node has lost the heat's state, and
could finish the heat wrongly before the orchestrator had heard of the crash.
"""

from pydantic import ConfigDict, Field

from tournament_worker.base.section import Section
from tournament_worker.nodes.entrants.hookups import Hookup
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.order import TrialOrder
from tournament_worker.spec.tournament import View
from tournament_worker.vehicles.vehicle import Vehicle

Spans = dict[int, list[tuple[int, int]]]
"""By slot: the ranges of steps during which that car's MP4 was subscribed to."""


class Payload(Section):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class NodeStatus(Payload):
    node: str
    instance_id: str
    """Changes when the node is started again."""
    busy_s: float = 0.0
    error: str | None = None
    """A failure that starting again would not mend."""
    bad_input: bool = False
    damaged_cache: bool = False


class RunTrial(Payload):
    """Replaces any trial that is running."""

    token: str
    heat_token: str
    """Changes with each attempt at a heat."""
    trial: TrialOrder
    first_tick: int
    """The start signal on `/clock`, counted in steps."""
    instance_ids: dict[str, str]
    """Each node's `instance_id` when this attempt began."""
    hookups: dict[str, Hookup]
    """Of all the tournament's ROS entrants, by name."""
    isolates: bool = False
    """Nodes keep dying, so every network is to run in a child process."""


class TrialReport(Payload):
    """Sent when the trial is loaded and paused, and again when it is over."""

    token: str
    is_over: bool = True
    steps: bytes = b""
    forfeits: dict[int, str] = Field(default_factory=dict)
    timed_out: bool = False
    warnings: tuple[str, ...] = ()
    not_repeatable_because: tuple[str, ...] = ()
    recorded: Spans = Field(default_factory=dict)
    """Of the heat so far, in ticks of `/clock`."""
    failure: str | None = None
    """The simulator's back end died or stalled."""


class LoadPolicy(Payload):
    token: str
    heat_token: str
    instance_id: str
    entrant: Entrant | None
    """None leaves the car empty."""
    vehicle: Vehicle
    seed: int = 0
    timeout_s: float = 0.0
    first_tick: int = 0
    side_domain: int | None = None
    """Where the entrant's command is to run, if not in the graph's domain."""
    is_own_domain: bool = False
    isolates: bool = False


class PolicyReport(Payload):
    """Sent when the policy is ready, and again if it faults."""

    token: str
    fault: str | None = None
    timed_out: bool = False


class FilmJob(Payload):
    heat: str
    views: tuple[View, ...]
    spans: Spans
    """In rows of the heat's log."""


class Film(Payload):
    jobs: dict[str, FilmJob]
    """By the folder of the heat's upload."""
    is_awaited: bool = False
    """Nothing races until more of them are done."""


class FilmResult(Payload):
    keys: dict[int, list[str]] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)


class FilmReport(Payload):
    results: dict[str, FilmResult]


class Uploads(Payload):
    """The orchestrator lists the heats to store, and the writer those that it has stored."""

    heats: dict[str, str]
    """Each heat's id, by the folder of its upload."""

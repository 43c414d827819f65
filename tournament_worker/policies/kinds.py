"""Every kind of policy."""

from tournament_worker.base.errors import InputError
from tournament_worker.policies import baselines, ros_node
from tournament_worker.policies.code import kind as code
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind
from tournament_worker.policies.network import kind as network
from tournament_worker.policies.protocol import Policy
from tournament_worker.vehicles.vehicle import Vehicle

KINDS = (baselines.KIND, ros_node.KIND, code.KIND, network.KIND)
"""The last also takes whatever no other does."""


def kind_of(entrant: Entrant) -> PolicyKind:
    for kind in KINDS:
        if entrant.kind in kind.names:
            return kind
    raise InputError(
        f"{entrant.name} is of the unknown kind {entrant.kind!r}. Upgrade the package."
    )


def load_policy(entrant: Entrant, vehicle: Vehicle) -> Policy:
    """Make an entrant's policy. An unloadable entrant has none: it forfeits before the start."""
    return kind_of(entrant).load(entrant, vehicle)

"""Where each ROS entrant's node finds its car, for a whole tournament."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias, cast

from tournament_worker.base.section import Section
from tournament_worker.policies.entrant import Entrant

Role: TypeAlias = Literal["ego", "opp"]
"""f1tenth_gym_ros's first and second car. Their topics have fixed, absolute names."""
Domain: TypeAlias = int | Literal["graph", "own"]

_ROLES: tuple[Role, ...] = ("ego", "opp")


class Hookup(Section):
    domain: Domain
    role: Role | None


def is_ros_node(entrant: Entrant) -> bool:
    return entrant.kind == "ros"


def hookups(entrants: Sequence[Entrant], graph_domain: int, namespace: str) -> dict[str, Hookup]:
    """By name. Nodes that share a domain take the roles in the order of the tournament file.

    A command may use absolute names, so it gets a domain of its own wherever another node could.
    """
    nodes = list(filter(is_ros_node, entrants))
    is_alone = len(nodes) == 1 and namespace == "/"
    roles: dict[Domain, Iterator[Role]] = defaultdict(lambda: iter(_ROLES))
    found = {}
    for entrant in nodes:
        domain = cast(Domain, entrant.options.get("domain", graph_domain))
        if "command" in entrant.options and "domain" not in entrant.options and not is_alone:
            found[entrant.name] = Hookup(domain="own", role="ego")
        else:
            domain = "graph" if domain == graph_domain else domain
            found[entrant.name] = Hookup(domain=domain, role=next(roles[domain], None))
    return found


def roles_in(names: Sequence[str], here: Mapping[str, Hookup]) -> dict[Role, int]:
    """Each role's slot in one domain, whose ROS entrants are `here`.

    A role that none of them has in any heat shows another car, to whoever watches.
    """
    roles = {role: names.index(name) for name in names if name in here if (role := here[name].role)}
    unclaimed = [role for role in _ROLES if all(one.role != role for one in here.values())]
    others = [slot for slot in range(len(names)) if slot not in roles.values()]
    return roles | dict(zip(unclaimed, others, strict=False))

"""A second ROS domain, in which the simulator node shows the race to entrants' nodes."""

from collections.abc import Collection

import rclpy
from rclpy.node import Node

from tournament_worker.base.errors import TournamentError
from tournament_worker.nodes.domain import claim_free_domain, discovery_settings
from tournament_worker.nodes.spun_node import SpunNode

_THIS_HOST_ONLY = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}
"""A domain that is free on this host may be a real car's on the network."""


def domain_variables(domain: int, is_own: bool) -> dict[str, str]:
    """What puts a program in that domain."""
    return {"ROS_DOMAIN_ID": str(domain)} | (_THIS_HOST_ONLY if is_own else {})


class SideDomain(SpunNode):
    """Without a `domain`, it takes a free one that is not `reserved`."""

    def __init__(self, domain: int | None, reserved: Collection[int] = ()) -> None:
        self.is_own, self._place = domain is None, None
        if domain is None:
            if not (place := claim_free_domain(reserved=reserved)):
                raise TournamentError("no ROS domain is free for an entrant's command")
            domain, self._place = place.domain, place
        self.domain = domain
        self._context = rclpy.Context()
        with discovery_settings(domain_variables(self.domain, self.is_own)):
            self._context.init([], initialize_logging=False, domain_id=self.domain)
            unasked = {"enable_rosout": False, "start_parameter_services": False}
            node = Node("_simulator", context=self._context, **unasked)
        super().__init__(node, eager=False)

    def close(self) -> None:
        super().close()
        self._context.try_shutdown()
        self._context.destroy()
        if self._place:
            self._place.claim.close()

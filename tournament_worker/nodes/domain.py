"""Keeps a tournament's graph apart from others on this host, and off the network."""

import contextlib
import errno
import itertools
import os
import random
import socket
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.policies.ros_node import LARGEST_DOMAIN

_DOMAINS = range(1, 102)
"""Higher ones map to Linux's ephemeral ports, and 0 is where everything else runs."""


@dataclass(frozen=True)
class Place:
    """A domain and a namespace that no other tournament has, for as long as this object lives."""

    domain: int
    namespace: str
    claim: socket.socket

    def environment(self) -> dict[str, str]:
        return {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": discovery_range(os.environ),
        }


def claim_place(namespace: str, default_domain: int | None) -> Place:
    """`ROS_DOMAIN_ID` wins over `default_domain`; with neither, a free domain is picked.

    If another tournament already has the domain and namespace, this one gets a numbered namespace.
    """
    domain = _chosen_domain(os.environ.get("ROS_DOMAIN_ID", ""), default_domain)
    if domain is None:
        if place := claim_free_domain(namespace):
            return place
        domain = _DOMAINS[0]
    numbered = (f"{namespace.rstrip('/')}/tournament_{n}" for n in itertools.count(2))
    return next(
        Place(domain, name, claim)
        for name in itertools.chain([namespace], numbered)
        if (claim := _claim(domain, name))
    )


def claim_free_domain(namespace: str = "/", reserved: Collection[int] = ()) -> Place | None:
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        if domain not in reserved and _is_quiet(domain) and (claim := _claim(domain, namespace)):
            return Place(domain, namespace, claim)
    return None


def discovery_range(environment: Mapping[str, str]) -> str:
    """How far DDS looks for nodes. SUBNET is ignored if sourcing ROS 2 may have set it."""
    chosen = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
    if chosen == "SUBNET" and "ROS_DISTRO" in environment:
        chosen = None
    return environment.get("TOURNAMENT_DISCOVERY_RANGE") or chosen or "LOCALHOST"


@contextlib.contextmanager
def discovery_settings(variables: Mapping[str, str]) -> Iterator[None]:
    """Set these variables while a context and its nodes are made. rcl looks nowhere else."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _chosen_domain(text: str, default: int | None) -> int | None:
    if not text:
        return default
    if not text.isdecimal() or int(text) > LARGEST_DOMAIN:
        raise InputError(f"ROS_DOMAIN_ID is {text!r}; unset it, or use 0 to {LARGEST_DOMAIN}")
    return int(text)


def _claim(domain: int, namespace: str) -> socket.socket | None:
    """Claim a domain and namespace by binding a socket, which is freed when this process ends."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0tournament_worker/{domain}/{derive_seed(namespace)}")
    except OSError as error:
        claim.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    return claim


def _is_quiet(domain: int) -> bool:
    """Whether the port that a domain's first DDS participant takes is free."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
        probe.bind(("127.0.0.1", 7410 + 250 * domain))
        return True
    return False

"""The one description of the ROS graph, which `--engine ros` and the launch file both start."""

import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from tournament_worker.base.errors import InputError
from tournament_worker.base.processes import ONE_THREAD, huge_pages
from tournament_worker.bringup.parameters import parameter_file_flags
from tournament_worker.confinement import settings
from tournament_worker.nodes.domain import Place, claim_place
from tournament_worker.nodes.names import LAUNCHER_VARIABLE, policy_names
from tournament_worker.policies.submissions import close_off, may_be_several
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.spec.race import MAX_CARS
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.stages import CARS_PER_HEAT
from tournament_worker.spec.tournament import SimulatorName, Tournament
from tournament_worker.storage.locations import open_store, parent

_NAMESPACE = re.compile(r"/|(/[A-Za-z_][A-Za-z0-9_]*)+")


@dataclass(frozen=True)
class NodeProcess:
    kind: str
    """Its module in `tournament_worker.nodes`."""
    name: str
    namespace: str
    ros_arguments: tuple[str, ...]

    @property
    def command(self) -> tuple[str, ...]:
        program = (sys.executable, "-P", "-m", f"tournament_worker.nodes.{self.kind}")
        place = ("-r", f"__node:={self.name}", "-r", f"__ns:={self.namespace}")
        return (*program, "--ros-args", *place, *self.ros_arguments)


@dataclass(frozen=True)
class Graph:
    orchestrator: NodeProcess
    """When it ends, the tournament ends, with its exit status."""
    others: tuple[NodeProcess, ...]
    """Each is started again if it dies."""
    environment: dict[str, str]
    """To add to every node's."""
    place: Place


def describe_graph(
    file: str,
    out: str,
    time_scale: float | None = None,
    allow_code: bool = False,
    namespace: str = "/",
    default_domain: int | None = None,
    params_file: str | None = None,
    simulator: SimulatorName | None = None,
    reuse: Sequence[str] = (),
    plan_file: str | None = None,
    suggest_local: bool = False,
) -> Graph:
    """List the nodes to start. Without a `time_scale`, the parameter file's is used.

    A `plan_file` holds what `file` was resolved to, and is raced in its place.
    """
    namespace = "/" + namespace.strip("/")
    if not _NAMESPACE.fullmatch(namespace):
        raise InputError(f"{namespace!r} is no ROS namespace; use letters, digits and underscores")
    open_store(out)  # Refuses a location that is neither a path nor an S3 URI.
    tournament = _planned(plan_file) if plan_file else _read_quietly(file)
    file_flags = parameter_file_flags(params_file, namespace)
    use_s3_settings(tournament.deepracer)
    if _awaits_running_node(tournament):
        default_domain = 0
    if allow_code:
        close_off(tournament.entrants, parent(file), out)
    cars = most_cars(tournament, parent(file), allow_code)
    place = claim_place(namespace, default_domain)
    pace = {} if time_scale is None else {"time_scale": time_scale}
    launcher = {LAUNCHER_VARIABLE: str(os.getpid())}

    def node(kind: str, name: str, **parameters: object) -> NodeProcess:
        flags = [*file_flags, "--disable-external-lib-logs"]
        for key, value in {"cars": cars, "use_sim_time": False, **parameters}.items():
            # Values are read as YAML. Quoting keeps a folder called 007 from becoming a number.
            flags += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        return NodeProcess(kind, name, place.namespace, tuple(flags))

    job: dict[str, object] = {
        "config": file,
        "out": out,
        "allow_code": allow_code,
        "simulator": simulator or "",
        "suggest_local": suggest_local,
    }
    job |= {key: value for key, value in (("reuse", list(reuse)), ("plan", plan_file)) if value}
    return Graph(
        node("orchestrator", "orchestrator", **job),
        (
            node("simulator", "simulator", **pace),
            *(node("policy", name, slot=slot) for slot, name in enumerate(policy_names(cars))),
            node("recorder", "recorder"),
            node("writer", "writer", out=out),
        ),
        ONE_THREAD | huge_pages() | settings.inherited() | place.environment() | launcher,
        place,
    )


def most_cars(tournament: Tournament, base: str = ".", allow_code: bool = False) -> int:
    """The most cars in any heat. No code has run yet, so a glob or code counts as many."""
    entries = tournament.entrants
    may_expand = any(may_be_several(entry, base, allow_code) for entry in entries)
    field, most = MAX_CARS if may_expand else len(entries), 1
    for stage in tournament.stages:
        most = max(most, min(CARS_PER_HEAT[stage.format or "round_robin"], field))
        field = min(field, stage.advance or field)
    return most


def _awaits_running_node(tournament: Tournament) -> bool:
    """Whether a user starts an entrant's node. It could not guess a domain that we picked."""
    return any(
        entry.model.lower().startswith("ros:") and not entry.options.get("command")
        for entry in tournament.entrants
    )


def _planned(plan_file: str) -> Tournament:
    from tournament_worker.outputs.stored import read_plan  # No node starts while this loads.

    return read_plan(plan_file).tournament


def _read_quietly(file: str) -> Tournament:
    """Read the file without warnings, since the orchestrator reads it again and gives them."""
    logging.disable(logging.WARNING)
    try:
        return read_tournament(file)
    finally:
        logging.disable(logging.NOTSET)

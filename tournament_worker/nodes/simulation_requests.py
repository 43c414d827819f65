"""What each request of `simulation_interfaces` means here. This runs without that package."""

import cmath
import math
import re
from enum import IntEnum
from typing import Protocol

from tournament_worker.nodes.entities import Entities, RefusedError, State, yaw_of
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import MAP_FRAME, WORLD_FRAME
from tournament_worker.sim.protocol import Kind
from tournament_worker.sim.shapes import sizes_m
from tournament_worker.vehicles.frames import BASE_LINK, frame_of

# The constants of `SimulationState`, `Bounds` and `EntityCategory`.
PLAYING, PAUSED = 1, 2
_UNBOUNDED, _SPHERE = 0, 3
_CATEGORIES = {Kind.CAR: 1, Kind.BOT: 4, Kind.BOX: 5}  # Robot, dynamic object, static object.


class Code(IntEnum):
    """Those of `Result`. Each service gives its own meaning to those over 100."""

    FEATURE_UNSUPPORTED = 0
    OK = 1
    NOT_FOUND = 2
    INCORRECT_STATE = 3
    OPERATION_FAILED = 4
    INVALID_POSE = 101
    ALREADY_IN_TARGET_STATE = 101


class RequestError(Exception):
    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Pausable(Protocol):
    @property
    def paused(self) -> bool: ...

    def pause(self) -> None: ...

    def unpause(self) -> None: ...


def change_state(pausable: Pausable, target: int) -> None:
    if target not in (PLAYING, PAUSED):
        raise RequestError(Code.FEATURE_UNSUPPORTED, "a tournament can only be paused and played")
    was_paused = pausable.paused
    # Even if it seems so already: between trials the pause is the orchestrator's, and will end.
    (pausable.pause if target == PAUSED else pausable.unpause)()
    if was_paused == (target == PAUSED):
        now = "paused" if was_paused else "playing"
        raise RequestError(Code.ALREADY_IN_TARGET_STATE, f"it was {now} already")


def state_of(entities: Entities, name: str) -> State:
    try:
        return entities.get(name, WORLD_FRAME)
    except RefusedError as error:
        raise RequestError(Code.NOT_FOUND, str(error)) from error


def category_of(entities: Entities, name: str) -> int:
    state_of(entities, name)
    return _CATEGORIES[entities.world_spec.kinds[entities.names.index(name)]]


def matching(entities: Entities, filters: Message) -> dict[str, State]:
    """The bodies that pass an `EntityFilters`."""
    if filters.tags.tags:
        raise RequestError(Code.FEATURE_UNSUPPORTED, "entities have no tags")
    pattern, sphere = _pattern(filters.filter), _sphere(filters.bounds)
    categories = {each.category for each in filters.categories}
    sizes = dict(zip(entities.names, sizes_m(entities.world_spec).tolist(), strict=True))
    return {
        name: state
        for name, state in entities.states().items()
        if pattern.search(name)
        and (not categories or category_of(entities, name) in categories)
        and (sphere is None or _distance_m(state, sizes[name], sphere[0]) <= sphere[1].x)
    }


def place(entities: Entities, request: Message) -> None:
    """Do a `SetEntityState`. From version 2 of the interfaces, flags say which parts count."""
    now, wanted = state_of(entities, request.entity), request.state
    sets_pose, sets_twist = (getattr(request, flag, True) for flag in ("set_pose", "set_twist"))
    twist = wanted.twist.linear, wanted.twist.angular
    if sets_twist and any(part.x or part.y or part.z for part in twist):
        raise RequestError(Code.OPERATION_FAILED, "a car can only be put at rest; give no twist")
    if not (sets_pose or sets_twist):
        return
    pose = _in_the_world(entities, wanted) if sets_pose else (now.x, now.y, now.yaw)
    try:
        entities.move(request.entity, pose, WORLD_FRAME)
    except RefusedError as error:
        is_inside = entities.world_spec.track.contains(*pose[:2])
        code = Code.OPERATION_FAILED if is_inside else Code.INVALID_POSE
        raise RequestError(code, str(error)) from error


def _in_the_world(entities: Entities, state: Message) -> tuple[float, float, float]:
    frame, position, turn = state.header.frame_id, state.pose.position, state.pose.orientation
    if not 0 < math.hypot(turn.x, turn.y, turn.z, turn.w) < 1e100:
        raise RequestError(Code.INVALID_POSE, "the orientation is no rotation")
    bodies = {frame_of(name, BASE_LINK): name for name in entities.names}
    frame = WORLD_FRAME if frame == MAP_FRAME else bodies.get(frame, frame)
    try:
        return entities.in_the_world((position.x, position.y, yaw_of(turn)), frame)
    except RefusedError as error:
        raise RequestError(Code.NOT_FOUND, str(error)) from error


def _pattern(text: str) -> re.Pattern[str]:
    if re.search(r"\[:\w+:\]", text):  # Python would read it as a set of letters.
        raise RequestError(Code.FEATURE_UNSUPPORTED, "write a range such as [0-9], not a class")
    try:
        return re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        reason = f"the filter is no regular expression: {error}"
        raise RequestError(Code.OPERATION_FAILED, reason) from error


def _sphere(bounds: Message) -> list[Message] | None:
    """Its centre, and a point whose x is its radius."""
    if bounds.type == _UNBOUNDED:
        return None
    if bounds.type != _SPHERE:
        raise RequestError(Code.FEATURE_UNSUPPORTED, "bounds can only be a sphere")
    if len(bounds.points) != 2:
        raise RequestError(Code.OPERATION_FAILED, "a sphere has two points: centre and radius")
    return list(bounds.points)


def _distance_m(body: State, size_m: list[float], point: Message) -> float:
    """From a point to the box around a body, which stands on the ground."""
    offset = complex(point.x - body.x, point.y - body.y) * cmath.rect(1, -body.yaw)
    from_middle = offset.real, offset.imag, point.z - size_m[2] / 2
    return math.hypot(*(max(abs(d) - m / 2, 0) for d, m in zip(from_middle, size_m, strict=True)))

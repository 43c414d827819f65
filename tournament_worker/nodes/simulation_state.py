"""ROS 2's standard simulator services, on either back end. Needs `simulation_interfaces`."""

import functools
from collections.abc import Callable

from simulation_interfaces import srv
from simulation_interfaces.msg import EntityState, SimulatorFeatures

from tournament_worker.nodes import simulation_requests as requests
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.entities import Entities, State, pose_of, twist_of
from tournament_worker.nodes.make import make
from tournament_worker.nodes.simulation_requests import Code, Pausable, RequestError
from tournament_worker.outputs.ros.making import Message, header
from tournament_worker.outputs.ros.names import WORLD_FRAME

_FEATURES = [
    SimulatorFeatures.ENTITY_CATEGORIES,
    SimulatorFeatures.ENTITY_STATE_GETTING,
    SimulatorFeatures.ENTITY_STATE_SETTING,
    SimulatorFeatures.ENTITY_INFO_GETTING,
    SimulatorFeatures.SIMULATION_STATE_GETTING,
    SimulatorFeatures.SIMULATION_STATE_SETTING,
    SimulatorFeatures.SIMULATION_STATE_PAUSE,
]
_LIMITS = (
    "Only a racing car can be moved, and it is put at rest on the ground. Accelerations read as "
    "zero. The simulation can be paused and played, but not stopped."
)


class SimulationState:
    def __init__(self, own: GraphNode, pausable: Pausable) -> None:
        self._pausable = pausable
        self._entities: Entities | None = None
        self._stamp: Message = None
        own.node.create_service(srv.GetSimulatorFeatures, "get_simulator_features", _features)
        for kind, name, fill in (
            (srv.GetEntities, "get_entities", self._get_entities),
            (srv.GetEntitiesStates, "get_entities_states", self._get_entities_states),
            (srv.GetEntityInfo, "get_entity_info", self._get_entity_info),
            (srv.GetEntityState, "get_entity_state", self._get_entity_state),
            (srv.SetEntityState, "set_entity_state", self._set_entity_state),
            (srv.GetSimulationState, "get_simulation_state", self._get_simulation_state),
            (srv.SetSimulationState, "set_simulation_state", self._set_simulation_state),
        ):
            own.node.create_service(kind, name, functools.partial(_respond, fill))

    def show(self, entities: Entities, stamp: Message) -> None:
        self._entities, self._stamp = entities, stamp

    def hide(self) -> None:
        self._entities = None

    def _world(self) -> Entities:
        if self._entities is None:
            reason = "no heat has started yet, or race.sensors hides its poses"
            raise RequestError(Code.INCORRECT_STATE, reason)
        return self._entities

    def _message(self, state: State) -> Message:
        stamped = header(make, WORLD_FRAME, self._stamp)
        return EntityState(header=stamped, pose=pose_of(state), twist=twist_of(state))

    def _get_entities(self, request: Message, response: Message) -> None:
        response.entities = list(requests.matching(self._world(), request.filters))

    def _get_entities_states(self, request: Message, response: Message) -> None:
        states = requests.matching(self._world(), request.filters)
        response.entities, response.states = list(states), [*map(self._message, states.values())]

    def _get_entity_info(self, request: Message, response: Message) -> None:
        response.info.category.category = requests.category_of(self._world(), request.entity)

    def _get_entity_state(self, request: Message, response: Message) -> None:
        response.state = self._message(requests.state_of(self._world(), request.entity))

    def _set_entity_state(self, request: Message, _: Message) -> None:
        requests.place(self._world(), request)

    def _get_simulation_state(self, _: Message, response: Message) -> None:
        response.state.state = requests.PAUSED if self._pausable.paused else requests.PLAYING

    def _set_simulation_state(self, request: Message, _: Message) -> None:
        requests.change_state(self._pausable, request.state.state)


def _features(_: Message, response: Message) -> Message:
    response.features = SimulatorFeatures(features=_FEATURES, custom_info=_LIMITS)
    return response


def _respond(fill: Callable[[Message, Message], None], request: Message, reply: Message) -> Message:
    try:
        fill(request, reply)
    except RequestError as error:
        reply.result.result, reply.result.error_message = int(error.code), str(error)
    else:
        reply.result.result = int(Code.OK)
    return reply

"""Gazebo Classic's state topic and services, on either back end. Needs `gazebo_msgs`."""

import logging

from gazebo_msgs.msg import ModelStates
from gazebo_msgs.srv import GetEntityState, SetEntityState

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.entities import Entities, RefusedError, pose_of, twist_of, yaw_of
from tournament_worker.outputs.ros.making import Message

_log = logging.getLogger(__name__)


class GazeboState:
    def __init__(self, own: GraphNode) -> None:
        self._entities: Entities | None = None
        self._stamp: Message = None
        self._states = own.publisher(ModelStates, names.MODEL_STATES)
        own.node.create_service(GetEntityState, names.GET_ENTITY_STATE, self._get)
        own.node.create_service(SetEntityState, names.SET_ENTITY_STATE, self._set)

    def show(self, entities: Entities, stamp: Message) -> None:
        self._entities, self._stamp = entities, stamp
        if self._states.get_subscription_count():
            states = entities.states()
            poses, twists = map(pose_of, states.values()), map(twist_of, states.values())
            self._states.publish(
                ModelStates(name=list(states), pose=list(poses), twist=list(twists))
            )

    def hide(self) -> None:
        self._entities = None

    def _world(self) -> Entities:
        if self._entities is None:
            raise RefusedError("no heat has started yet, or race.sensors hides its poses")
        return self._entities

    def _get(self, request: Message, response: Message) -> Message:
        try:
            state = self._world().get(request.name, request.reference_frame)
        except RefusedError as error:
            _log.warning("get_entity_state: %s", error)
            return response
        response.header.stamp = self._stamp
        response.header.frame_id = response.state.reference_frame = request.reference_frame
        response.state.name, response.success = request.name, True
        response.state.pose, response.state.twist = pose_of(state), twist_of(state)
        return response

    def _set(self, request: Message, response: Message) -> Message:
        state = request.state
        pose = (state.pose.position.x, state.pose.position.y, yaw_of(state.pose.orientation))
        try:
            self._world().move(state.name, pose, state.reference_frame)
        except RefusedError as error:
            _log.warning("set_entity_state: %s", error)
            return response
        response.success = True
        return response

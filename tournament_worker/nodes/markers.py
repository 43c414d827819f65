"""The track and a running trial's bodies as RViz markers."""

from collections.abc import Sequence

from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros import markers
from tournament_worker.outputs.ros.making import Message
from tournament_worker.track.geometry import Track


def track_marker(track: Track) -> Message:
    return markers.track_marker(make, track)


def body_markers(entities: Entities, labels: Sequence[str]) -> list[Message]:
    poses = {name: (state.x, state.y, state.yaw) for name, state in entities.states().items()}
    return markers.body_markers(
        make, entities.world_spec, [*map(poses.get, entities.names)], labels
    )

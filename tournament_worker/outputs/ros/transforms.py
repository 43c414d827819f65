"""The tree of frames: from `world` to `map` and to each body, and from a car to its sensors."""

from collections.abc import Mapping

from tournament_worker.outputs.ros.making import Make, Message, header, quaternion, vector
from tournament_worker.outputs.ros.names import MAP_FRAME, WORLD_FRAME
from tournament_worker.race.grid import Pose
from tournament_worker.vehicles.frames import Mount, all_devices, frame_of, mount_of
from tournament_worker.vehicles.vehicle import Vehicle


def map_transform(make: Make) -> Message:
    return same_frame(make, WORLD_FRAME, MAP_FRAME)


def same_frame(make: Make, parent: str, child: str) -> Message:
    return _transform(make, header(make, parent), child, Mount((0.0, 0.0, 0.0), 0.0, 0.0))


def body_transforms(make: Make, poses: Mapping[str, Pose], stamp: Message) -> list[Message]:
    parent = header(make, WORLD_FRAME, stamp)
    return [
        _transform(make, parent, frame_of(name), Mount((x, y, 0.0), 0.0, yaw))
        for name, (x, y, yaw) in poses.items()
    ]


def sensor_transforms(make: Make, vehicle: Vehicle, car_name: str) -> list[Message]:
    parent = header(make, frame_of(car_name))
    return [
        _transform(make, parent, frame_of(car_name, name), mount_of(device))
        for name, device in all_devices(vehicle).items()
    ]


def _transform(make: Make, parent: Message, child: str, mount: Mount) -> Message:
    shift, turn = vector(make, *mount.place_m), quaternion(make, mount.yaw_rad, mount.roll_rad)
    move = make("geometry_msgs/Transform", translation=shift, rotation=turn)
    return make(
        "geometry_msgs/TransformStamped", header=parent, child_frame_id=child, transform=move
    )

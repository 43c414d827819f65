"""Writes messages as a rosbag2 folder with MCAP storage, a megabyte at a time."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from tournament_worker.outputs.bag.make import TYPES
from tournament_worker.outputs.ros.making import Message

_UNSPECIFIED = QosTime(0, 0)
_RELIABLE = Qos(
    history=QosHistory.KEEP_LAST,
    depth=10,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.VOLATILE,
    deadline=_UNSPECIFIED,
    lifespan=_UNSPECIFIED,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSPECIFIED,
    avoid_ros_namespace_conventions=False,
)
_LATCHED = _RELIABLE._replace(depth=1, durability=QosDurability.TRANSIENT_LOCAL)
_VERSION: Final = 8
"""Of the metadata. Jazzy reads 9 too, but that spells QoS in a way that Humble cannot read."""


class Sent(NamedTuple):
    topic: str
    """Relative, as in the graph."""
    message: Message
    latched: bool = False


def write_bag(folder: Path, messages: Iterable[tuple[int, Sent]], notes: Mapping[str, str]) -> None:
    """Each message comes with its time in nanoseconds. The MCAP file takes the folder's name."""
    writer = Writer(folder, version=_VERSION, storage_plugin=StoragePlugin.MCAP)
    # Inside the MCAP file, where every reader undoes it and can still seek.
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    for key, value in notes.items():
        writer.set_custom_data(key, value)
    connections: dict[str, Connection] = {}
    with writer:
        for time_ns, (topic, message, latched) in messages:
            kind = message.__msgtype__
            if topic not in connections:
                offered = [_LATCHED if latched else _RELIABLE]
                connections[topic] = writer.add_connection(
                    f"/{topic}", kind, typestore=TYPES, offered_qos_profiles=offered
                )
            writer.write(connections[topic], time_ns, TYPES.serialize_cdr(message, kind))

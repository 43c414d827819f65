"""The protocol's messages, as far as we use them. Only numbers and types travel, not names."""

from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

API_VERSION = "1.5.0"
METHOD = "/communicator_objects.UnityToExternalProto/Exchange"
OK, STOP = 200, 400
"""Values of a header's `status`."""
STEP, RESET, QUIT = range(3)
"""Values of an order's `command`."""
PNG = 1
"""A value of an observation's `compression`."""

Message: TypeAlias = Any

_MANY = "[]"
_FIELDS = {
    "Envelope": {1: "header Header", 2: "from_us FromUs", 3: "from_trainer FromTrainer"},
    "Header": {1: "status int32", 2: "reason string"},
    "FromTrainer": {1: "order Order", 2: "greeting Greeting"},
    "Greeting": {1: "seed int32", 2: "api string", 3: "package string", 5: "areas int32"},
    "Order": {1: "teams TeamActions[]", 4: "command int32", 5: "side_channels bytes"},
    "TeamActions": {1: "behaviour string", 2: "actions Actions"},
    "Actions": {1: "each Action[]"},
    "Action": {6: "continuous float[]", 7: "discrete int32[]"},
    "FromUs": {1: "report Report", 2: "introduction Introduction"},
    "Introduction": {
        1: "name string",
        2: "api string",
        5: "behaviours Behaviour[]",
        7: "package string",
        8: "abilities Abilities",
    },
    "Abilities": {
        1: "base bool",
        2: "joined_pictures bool",
        3: "channel_map bool",
        4: "action_specs bool",
        7: "groups bool",
    },
    "Behaviour": {7: "name string", 8: "is_training bool", 9: "actions ActionSpec"},
    "ActionSpec": {1: "continuous int32", 2: "branches int32", 3: "branch_sizes int32[]"},
    "Report": {2: "teams TeamSteps[]"},
    "TeamSteps": {1: "behaviour string", 2: "steps Steps"},
    "Steps": {1: "each Step[]"},
    "Step": {
        7: "reward float",
        8: "done bool",
        9: "interrupted bool",
        10: "agent int32",
        13: "observations Observation[]",
        14: "group int32",
    },
    "Observation": {
        1: "shape int32[]",
        2: "compression int32",
        3: "pictures bytes",
        4: "numbers Numbers",
        5: "channel_map int32[]",
        6: "axis_kinds int32[]",
        8: "name string",
    },
    "Numbers": {1: "each float[]"},
}
"""By field number: a name and a type. On the wire, a map is a list of keys with their values."""


def _envelope() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="mlagents", syntax="proto3")
    for title, fields in _FIELDS.items():
        message = file.message_type.add(name=title)
        for number, words in fields.items():
            name, kind = words.removesuffix(_MANY).split()
            label = "LABEL_REPEATED" if words.endswith(_MANY) else "LABEL_OPTIONAL"
            typed = {"type_name": kind} if kind in _FIELDS else {"type": f"TYPE_{kind.upper()}"}
            message.field.add(name=name, number=number, label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Envelope"))


Envelope = _envelope()
"""What each call carries, either way. A dict of its fields stands for any message inside."""

"""Seeded changes to a model's files that keep their outer form, and so reach deep into a reader."""

import io
import json
import zipfile

from google.protobuf.message import Message

from support.entrants import zipped

_INTEGERS = [-(2**31), -2, -1, 0, 1, 2, 3, 4, 7, 64, 1000, 100_000, 2**31 - 1]
_FLOATS = [float("nan"), float("inf"), -1.0, 0.0, 1e-30, 1e30]
_JSON = [None, True, "", "x", "[]", "(", [], {}, [[]], [0], [-1, 2**40], 10**400, 2**40, 0.5]


def of_bytes(content, random):
    """Most changes fall near an end, where formats keep their tables."""
    changed = bytearray(content)
    for _ in range(random.randint(1, 3)):
        reach = min(len(changed), random.choice([64, 600, len(changed)]))
        at = random.randrange(reach) * random.choice([1, -1])
        patch = random.choice([random.randbytes(1), b"\0", b"\1", b"\xff\xff\xff\x7f", b"\xff" * 8])
        changed[at : at + len(patch)] = patch
    return bytes(changed[: random.randrange(len(changed)) if random.random() < 0.1 else None])


def of_json(content, random):
    top = json.loads(content)
    places = list(_places(top))
    for _ in range(random.randint(1, 2)):
        (holder, key), (other, its) = random.choices(places, k=2)
        copied = json.loads(json.dumps(other[its]))
        holder[key] = random.choice([*_JSON, *_INTEGERS, *_FLOATS, *[copied] * 9])
    if isinstance(holder, dict) and random.random() < 0.2:
        del holder[key]
    return json.dumps(top).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def of_message(kind):
    """For a protobuf of this class: a field is cleared, repeated, or given another value."""

    def mutate(content, random):
        top = kind.FromString(content)
        fields = list(_fields(top))
        for message, field in random.choices(fields, k=random.choice([1, 1, 2, 4])):
            other, _ = random.choice([one for one in fields if one[1] is field])
            _change(message, field, getattr(other, field.name), random)
        return top.SerializeToString(deterministic=True)

    return mutate


def _fields(message):
    for field, value in message.ListFields():
        yield message, field
        if isinstance(value, Message):
            yield from _fields(value)
        elif field.message_type:
            for part in [value[key] for key in sorted(value)] if hasattr(value, "keys") else value:
                yield from _fields(part) if isinstance(part, Message) else ()


def _change(message, field, anothers, random):
    value = getattr(message, field.name)
    if isinstance(value, bytes | str | float | int) and random.random() < 0.8:
        setattr(message, field.name, _another(value, anothers, field, random))
    elif hasattr(value, "append") and len(value) and random.random() < 0.8:
        at = random.randrange(len(value))
        if random.random() < 0.3:
            value.append(value[at])
        elif field.message_type or random.random() < 0.3:
            del value[at]
        else:
            value[at] = _another(value[at], random.choice([*anothers, value[0]]), field, random)
    else:
        message.ClearField(field.name)


def _another(value, anothers, field, random):
    if field.enum_type:
        return random.choice(field.enum_type.values).number
    if isinstance(value, bool):
        return not value
    if isinstance(value, bytes) and value:
        return random.choice([anothers, of_bytes(value, random)])
    is_unsigned = field.cpp_type in (field.CPPTYPE_UINT32, field.CPPTYPE_UINT64)
    integers = [abs(one) for one in _INTEGERS] if is_unsigned else _INTEGERS
    return random.choice([anothers, *{int: integers, float: _FLOATS}.get(type(value), [])])


def of_tensors(content, random):
    """For a state dict: a tensor is dropped, or gets another shape or type."""
    import torch

    state = torch.load(io.BytesIO(content))
    tensor = state.pop(key := random.choice(list(state)))
    others = [
        *(tensor[:0], tensor[:1], tensor[..., :0], tensor[..., :1], tensor[None], tensor.sum()),
        *(tensor.flatten(), tensor.bool(), tensor / 0, tensor.to_sparse(), tensor.to("meta")),
        *(random.choice(list(state.values())), tensor.sum().expand(2**20, 2**20), None, {}),
    ]
    if random.random() < 0.9:
        state[random.choice([key, key, key, 0, "model"])] = random.choice(others)
    torch.save(state, saved := io.BytesIO())
    return saved.getvalue()


def of_member(ending, mutate):
    """For a zip, which gets its checksums right again."""

    def mutate_member(content, random):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = next(name for name in members if name.endswith(ending))
        return zipped(members | {name: mutate(members[name], random)})

    return mutate_member

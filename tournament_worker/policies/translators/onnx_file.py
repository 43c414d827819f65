"""Reads a user's ONNX file into a graph that is self-contained, finite and deterministic."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError, Message

from tournament_worker.base.errors import InputError

Part = TypeVar("Part", bound=Message)

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RANDOM = ("Random", "Multinomial", "Bernoulli")


def parse(content: bytes, source: str) -> onnx.ModelProto:
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise InputError(
            f"{source} is not a whole ONNX model: it is cut short or damaged. "
            "Export or download it again."
        )
    return model


def external_files(model: onnx.ModelProto) -> list[str]:
    return sorted({_external_entries(tensor).get("location", "") for tensor in _external(model)})


def inlined(model: onnx.ModelProto, external: Mapping[str, bytes], source: str) -> onnx.ModelProto:
    """Inline the model's external data and functions, so that ONNX Runtime opens no file."""
    try:
        room_bytes = onnx.checker.MAXIMUM_PROTOBUF - model.ByteSize()
        for tensor in _external(model):
            placement = _external_entries(tensor)
            content = external[placement["location"]]
            start = int(placement.get("offset", 0))
            part = content[start : start + int(placement.get("length", len(content)))]
            if len(part) < int(placement.get("length", all(tensor.dims))):
                raise InputError(
                    f"{source}: its weights in {placement['location']} are cut short. "
                    "Export or download both files again."
                )
            if (room_bytes := room_bytes - len(part) - 16) < 0:
                raise ValueError("they are larger than 2 GiB")
            tensor.raw_data = part
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except InputError:
        raise
    except Exception as error:  # The inliner is native code, with errors of its own.
        raise InputError(
            f"{source}: its external data or functions are damaged ({error}). Export it again."
        ) from error


def keep_only(model: onnx.ModelProto, outputs: Sequence[str], source: str) -> None:
    """Cut away all that these outputs do not need, such as ML-Agents' sampling."""
    graph = model.graph
    producers = {output: index for index, node in enumerate(graph.node) for output in node.output}
    kept, needed, pending = set(), set(), list(outputs)
    while pending:
        name = pending.pop()
        if name and name not in needed and name in producers:
            kept.add(producers[name])
            for node in _find_all(graph.node[producers[name]], onnx.NodeProto):
                _refuse_unsafe(node, source)
                pending += node.input
            for branch in _find_all(graph.node[producers[name]], onnx.GraphProto):
                pending += (output.name for output in branch.output)
        needed.add(name)
    _filter(graph.node, [index in kept for index in range(len(graph.node))])
    _filter(graph.output, [output.name in outputs for output in graph.output])
    for values in (graph.input, graph.initializer, graph.value_info):
        _filter(values, [value.name in needed for value in values])


def _refuse_unsafe(node: onnx.NodeProto, source: str) -> None:
    if str(node.op_type).startswith(_RANDOM):
        cause = "draws random numbers, so its races could not be repeated"
    elif node.op_type == "Loop":
        cause = "might never end"
    elif node.domain not in _STANDARD_DOMAINS:
        cause = f"belongs to {node.domain!r} and not to the ONNX standard"
    else:
        return
    raise InputError(
        f"{source} uses the operation {node.op_type}, which {cause}. Export it without."
    )


def _filter(items: Any, keep: list[bool]) -> None:
    for index in reversed(range(len(keep))):
        if not keep[index]:
            del items[index]


def _external(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    return [t for t in _find_all(model, onnx.TensorProto) if t.data_location == t.EXTERNAL]


def _external_entries(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: str(entry.value) for entry in tensor.external_data}


def _find_all(message: Any, kind: type[Part]) -> Iterator[Part]:
    """Every message of this type at any depth, even inside attributes, branches and functions."""
    if isinstance(message, kind):
        yield message
    if isinstance(message, onnx.TensorProto):
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _find_all(part, kind)


def fresh_names(graph: onnx.GraphProto, prefix: str) -> Iterator[str]:
    """For values that are added to the graph."""
    taken = {name for node in graph.node for name in (*node.input, *node.output)}
    return (name for n in itertools.count() if (name := f"{prefix}_{n}") not in taken)

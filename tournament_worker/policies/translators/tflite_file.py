"""Reads a TensorFlow Lite file's inputs and outputs, and refuses what must not run."""

import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ai_edge_litert import schema_py_generated as schema

from tournament_worker.base.errors import InputError
from tournament_worker.policies.translators.inputs import Shape

_PART_LIMIT = 1_000_000
"""Of tensors, operations and their operands. A damaged file can claim billions."""
_OPERATIONS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_TYPES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
_NUMBERS = ("float16", "float32", "float64", "int8", "uint8", "int16", "int32", "int64")
_REFUSED = {
    "draws random numbers, so its races could not be repeated": (
        *("MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"),
        "STABLEHLO_RNG_BIT_GENERATOR",
    ),
    "might never end": ("WHILE", "STABLEHLO_WHILE"),
    "keeps a state that cars would share": ("ASSIGN_VARIABLE", "CALL_ONCE", "HASHTABLE_IMPORT"),
    "calls code outside the file": ("DELEGATE", "STABLEHLO_CUSTOM_CALL"),
}
_ABSENT = -1
"""In place of an optional operand."""


class Port(NamedTuple):
    """An input or an output."""

    name: str
    shape: Shape
    largest: float | None
    """The largest number that it can stand for, if it holds bytes."""


class Interface(NamedTuple):
    inputs: list[Port]
    outputs: list[Port]
    has_variables: bool


def read_interface(content: bytes, source: str) -> Interface:
    if not schema.Model.ModelBufferHasIdentifier(content, 0):
        raise InputError(f"{source} is not a TensorFlow Lite model. Convert or download it again.")
    try:
        return _Reader(schema.Model.GetRootAs(content), source).interface()
    except (struct.error, ValueError, TypeError, LookupError) as error:
        raise InputError(
            f"{source} is not a whole TensorFlow Lite model. Convert or download it again."
        ) from error


class _Reader:
    """The schema's own classes check no index, so every list is read through `_all`."""

    def __init__(self, model: Any, source: str) -> None:
        self._model, self._source, self._parts = model, source, 0
        self._codes = self._all(model.OperatorCodes, model.OperatorCodesLength())
        self._buffers = self._all(model.Buffers, model.BuffersLength())
        self._has_variables = False

    def interface(self) -> Interface:
        graphs = self._all(self._model.Subgraphs, self._model.SubgraphsLength())
        for graph in graphs.values():
            self._check(graph)
        main = graphs[0]
        tensors = self._all(main.Tensors, main.TensorsLength())
        inputs, outputs = ([self._port(tensors[i]) for i in ends] for ends in self._ends(main))
        for ports in (inputs, outputs):
            if not ports or len({port.name for port in ports}) < len(ports):
                raise InputError(
                    f"{self._source} must have inputs and outputs, each with a name of its own. "
                    "Convert it again."
                )
        return Interface(inputs, outputs, self._has_variables)

    def _check(self, graph: Any) -> None:
        """Each tensor must get its value once, before it is read. Else it holds another car's."""
        tensors = self._all(graph.Tensors, graph.TensorsLength())
        inputs, outputs = self._ends(graph)
        filled = {_ABSENT, *inputs, *self._filled(tensors)}
        for operation in self._all(graph.Operators, graph.OperatorsLength()).values():
            self._refuse_unsafe(self._codes[operation.OpcodeIndex()])
            read, written = self._ends(operation)
            if not filled.issuperset(read) or not filled.isdisjoint(written):
                raise ValueError("its operations are out of order")
            filled.update(written)
        if not filled.issuperset(outputs) or not filled <= {_ABSENT, *tensors}:
            raise ValueError("a tensor is missing")

    def _filled(self, tensors: dict[int, Any]) -> Iterator[int]:
        """The weights, the variables, and what is empty."""
        for index, tensor in tensors.items():
            if tensor.ExternalBuffer():
                raise InputError(
                    f"{self._source} keeps weights in another file. Convert it to one file."
                )
            self._has_variables |= tensor.IsVariable()
            buffer = self._buffers[tensor.Buffer()]
            is_empty = 0 in self._all(tensor.Shape, tensor.ShapeLength()).values()
            if tensor.IsVariable() or buffer.DataLength() or buffer.Size() or is_empty:
                yield index

    def _refuse_unsafe(self, code: Any) -> None:
        number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        name = _OPERATIONS.get(number, f"number {number}")
        cause = next((cause for cause, names in _REFUSED.items() if name in names), None)
        if name == "CUSTOM":
            name = ascii((code.CustomCode() or b"")[:80].decode(errors="replace"))
            owner = "TensorFlow's (Flex)" if name.startswith("'Flex") else "a custom one"
            cause = f"is {owner} and not built into LiteRT"
        elif number not in _OPERATIONS:
            cause = "this version of LiteRT does not know"
        if cause:
            raise InputError(
                f"{self._source} uses the operation {name}, which {cause}. Convert it without."
            )

    def _port(self, tensor: Any) -> Port:
        name, kind = (tensor.Name() or b"").decode(), _TYPES.get(tensor.Type(), "unknown")
        if kind not in _NUMBERS:
            raise InputError(
                f"{self._source}: {name[:80]!r} has the type {kind}. Convert it with inputs and "
                "outputs of float32, int8 or uint8."
            )
        sizes = list(self._all(tensor.Shape, tensor.ShapeLength()).values())
        signature = self._all(tensor.ShapeSignature, tensor.ShapeSignatureLength())
        shape = [None if signature.get(axis) == -1 else size for axis, size in enumerate(sizes)]
        has_batch_axis = len(sizes) > 1 and sizes[0] == 1
        return Port(name, tuple(shape[has_batch_axis:]) or (1,), self._largest(tensor, kind))

    def _largest(self, tensor: Any, kind: str) -> float | None:
        figures, top = tensor.Quantization(), {"int8": 127, "uint8": 255}.get(kind)
        if figures is None or not figures.ScaleLength() or kind.startswith("float"):
            return top
        if figures.ScaleLength() > 1 or not 0 <= figures.Scale(0) < float("inf"):
            raise InputError(
                f"{self._source}: an input or an output is not quantised by one positive scale. "
                "Convert it again."
            )
        return top and (top - figures.ZeroPoint(0)) * (figures.Scale(0) or 1)

    def _ends(self, part: Any) -> tuple[list[int], list[int]]:
        """The tensors that go into a graph or an operation, and those that come out."""
        inputs = self._all(part.Inputs, part.InputsLength())
        outputs = self._all(part.Outputs, part.OutputsLength())
        return list(inputs.values()), list(outputs.values())

    def _all(self, item: Callable[[int], Any], count: int) -> dict[int, Any]:
        """By index, so that a negative one is an error too."""
        self._parts += count
        if self._parts > _PART_LIMIT:
            raise InputError(
                f"{self._source} is damaged, or past the limit of {_PART_LIMIT:,} tensors, "
                "operations and operands. Convert or download it again."
            )
        return {index: item(index) for index in range(count)}

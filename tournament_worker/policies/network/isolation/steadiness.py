"""Tells the graphs that need no isolation: those that do the same work for every observation.

In such a graph, what is seen reaches only arithmetic that cannot trap. It never becomes a shape, an
index, a branch or a whole-number division. So the rehearsal on one observation speaks for them all.
"""

from tournament_worker.base.cache import asset_file, cache_folder, keep, kept
from tournament_worker.policies.network.description import GRAPH_FILE

_RULES = 2
"""Raise it whenever the rules change, so that caches forget their verdicts."""
_DIVIDING = {"Div", "Pow", "ReduceMean"}
_GIVING_WHOLES = {"And", "ArgMax", "ArgMin", "CastLike", "Equal", "Greater", "GreaterOrEqual"}
_GIVING_WHOLES |= {"IsInf", "IsNaN", "Less", "LessOrEqual", "Not", "Or"}
_ANY_OPERAND = (_GIVING_WHOLES | {"Div", "Pow"}) | {
    *("Abs", "Add", "Atan", "AveragePool", "BatchNormalization", "Cast", "Ceil", "Celu", "Clip"),
    *("Concat", "Conv", "ConvTranspose", "Cos", "DepthToSpace", "Einsum", "Elu", "Erf", "Exp"),
    *("Flatten", "Floor", "Gelu", "Gemm", "GlobalAveragePool", "GlobalMaxPool", "HardSigmoid"),
    *("HardSwish", "Identity", "InstanceNormalization", "LayerNormalization", "LeakyRelu", "Log"),
    *("LogSoftmax", "MatMul", "Max", "MaxPool", "Mean", "Min", "Mish", "Mul", "Neg", "PRelu"),
    *("Reciprocal", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin", "Softmax", "Softplus"),
    *("Softsign", "SpaceToDepth", "Sqrt", "Sub", "Sum", "Tan", "Tanh", "Transpose", "Where"),
}
_FIRST_OPERAND = {
    *("Dropout", "Expand", "Gather", "Pad", "ReduceL2", "ReduceLogSumExp", "ReduceMax"),
    *("ReduceMean", "ReduceMin", "ReduceSum", "Reshape", "Resize", "Slice", "Split", "Squeeze"),
    *("Tile", "Unsqueeze"),
}
_RECURRENT, _LENGTHS_OPERAND = {"GRU", "LSTM", "RNN"}, 4


def is_steady(asset: str) -> bool:
    """Of an ONNX graph in the cache, which keeps the verdict too."""
    memo = cache_folder("steady") / f"{asset}-{_RULES}"
    if (verdict := kept(memo)) is None:
        keep(memo, verdict := bytes([is_steady_graph(asset_file(asset, GRAPH_FILE))]))
    return verdict == bytes([True])


def is_steady_graph(content: bytes) -> bool:
    import onnx  # It is slow to load.

    graph = onnx.ModelProto.FromString(content).graph
    floats = {onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16}
    seen = {port.name for port in graph.input} - {tensor.name for tensor in graph.initializer}
    wholes, known = set[str](), {"", *seen, *(tensor.name for tensor in graph.initializer)}
    for node in graph.node:
        kind, is_whole = node.op_type, not wholes.isdisjoint(node.input)
        has_branches = any(attribute.HasField("g") for attribute in node.attribute)
        if has_branches or not known.issuperset(node.input):  # Then order tells us nothing.
            return False
        known.update(node.output)
        places = {place for place, name in enumerate(node.input) if name in seen}
        if not places or kind in ("Shape", "Size"):
            continue
        if not _is_safe(kind, places) or (is_whole and kind in _DIVIDING):
            return False
        if kind == "Cast":
            is_whole = any(one.name == "to" and one.i not in floats for one in node.attribute)
        seen.update(filter(None, node.output))
        if is_whole or kind in _GIVING_WHOLES or (kind == "MaxPool" and len(node.output) > 1):
            wholes.update(filter(None, node.output))
    return True


def _is_safe(kind: str, places: set[int]) -> bool:
    """Whether the operands in these places may depend on the observation."""
    if kind in _RECURRENT:
        return _LENGTHS_OPERAND not in places
    return kind in _ANY_OPERAND or (kind in _FIRST_OPERAND and places == {0})

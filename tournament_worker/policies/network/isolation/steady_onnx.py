"""Which operands of ONNX's operations may depend on the observation, in a steady graph."""

import onnx

_FLOATS = {onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16}
_DIVIDING = {"Div", "Pow", "ReduceMean"}
_GIVING_WHOLES = {"And", "ArgMax", "ArgMin", "Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN"}
_GIVING_WHOLES |= {"Less", "LessOrEqual", "Not", "Or", "Xor"}
_ANY_OPERAND = _GIVING_WHOLES | {
    *("Abs", "Add", "Atan", "Atanh", "AveragePool", "BatchNormalization", "Cast", "CastLike"),
    *("Ceil", "Celu", "Clip", "Concat", "Conv", "ConvInteger", "ConvTranspose", "Cos"),
    *("DepthToSpace", "DequantizeLinear", "Div", "DynamicQuantizeLinear", "Einsum", "Elu", "Erf"),
    *("Exp", "Flatten", "Floor", "Gelu", "Gemm", "GlobalAveragePool", "GlobalMaxPool"),
    *("GroupNormalization", "HardSigmoid", "HardSwish", "Hardmax", "Identity"),
    *("InstanceNormalization", "LayerNormalization", "LeakyRelu", "Log", "LogSoftmax"),
    *("LpNormalization", "MatMul", "MatMulInteger", "Max", "MaxPool", "Mean", "Min", "Mish", "Mul"),
    *("Neg", "PRelu", "Pow", "Reciprocal", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin"),
    *("Softmax", "Softplus", "Softsign", "SpaceToDepth", "Sqrt", "Sub", "Sum", "Tan", "Tanh"),
    *("Transpose", "Where"),
    *("Gather", "GatherElements"),  # They check each index.
}
_FIRST_OPERAND = {
    *("CumSum", "Dropout", "Expand", "OneHot", "Pad", "QLinearConv", "QLinearMatMul"),
    *("QuantizeLinear", "ReduceL1", "ReduceL2", "ReduceLogSumExp", "ReduceMax", "ReduceMean"),
    *("ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare", "Reshape", "Resize", "Slice"),
    *("Split", "Squeeze", "Tile", "Trilu", "Unsqueeze"),
}
_RECURRENT, _LENGTHS_OPERAND = {"GRU", "LSTM", "RNN"}, 4
_TYPED_LIKE_THE_LAST = {"CastLike", "OneHot", "Where"}


def is_steady_graph(content: bytes) -> bool:
    graph = onnx.ModelProto.FromString(content).graph
    types = {port.name: port.type.tensor_type.elem_type for port in graph.input}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    seen = types.keys() - {tensor.name for tensor in graph.initializer}
    known, floats = {"", *types}, {name for name, kind in types.items() if kind in _FLOATS}
    for node in graph.node:
        has_branches = any(attribute.HasField("g") for attribute in node.attribute)
        if has_branches or not known.issuperset(node.input):  # Then order tells us nothing.
            return False
        known.update(node.output)
        floats.update(_float_outputs(node, floats))
        places = {place for place, name in enumerate(node.input) if name in seen}
        if not places or node.op_type in ("Shape", "Size"):
            continue
        if not _is_safe(node.op_type, places):
            return False
        if node.op_type in _DIVIDING and floats.isdisjoint(node.output):
            return False
        seen.update(filter(None, node.output))
    return True


def _is_safe(kind: str, places: set[int]) -> bool:
    """Whether the operands in these places may depend on the observation."""
    if kind in _RECURRENT:
        return _LENGTHS_OPERAND not in places
    return kind in _ANY_OPERAND or (kind in _FIRST_OPERAND and places == {0})


def _float_outputs(node: onnx.NodeProto, floats: set[str]) -> list[str]:
    """Those that are known to be floats. ONNX's own inference is native code, which can crash."""
    kind = node.op_type
    if kind in ("Cast", "Constant", "ConstantOfShape"):
        is_float = any(
            (one.i if one.name == "to" else one.t.data_type) in _FLOATS or one.name == "value_float"
            for one in node.attribute
        )
    elif kind in ("DequantizeLinear", "DynamicQuantizeLinear", "QuantizeLinear"):
        is_float = kind == "DequantizeLinear"
    elif kind in _GIVING_WHOLES or not _is_safe(kind, {0}):
        is_float = False
    else:
        operands = node.input[-1:] if kind in _TYPED_LIKE_THE_LAST else node.input[:1]
        is_float = not floats.isdisjoint(operands)
    if not is_float:
        return []
    return list(node.output[:1] if kind in ("Dropout", "MaxPool") else node.output)

"""Which operands of LiteRT's operations may depend on the observation, in a steady graph."""

from ai_edge_litert import schema_py_generated as schema

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_DIVIDING = {"DIV", "POW", "RSQRT"}
_ANY_OPERAND = _DIVIDING | {
    *("ABS", "ADD", "ADD_N", "ATAN2", "AVERAGE_POOL_2D", "BATCH_MATMUL", "CAST", "CEIL"),
    *("BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN", "CONCATENATION", "CONV_2D"),
    *("CONV_3D", "COS", "DEPTHWISE_CONV_2D", "DEPTH_TO_SPACE", "DEQUANTIZE", "ELU", "EQUAL", "EXP"),
    *("FLOOR", "FULLY_CONNECTED", "GELU", "GREATER", "GREATER_EQUAL", "HARD_SWISH"),
    *("L2_NORMALIZATION", "LEAKY_RELU", "LESS", "LESS_EQUAL", "LOG", "LOGICAL_AND", "LOGICAL_NOT"),
    *("LOGICAL_OR", "LOGISTIC", "LOG_SOFTMAX", "LSTM", "MAXIMUM", "MAX_POOL_2D", "MINIMUM", "MUL"),
    *("NEG", "NOT_EQUAL", "PACK", "PRELU", "QUANTIZE", "RELU", "RELU6", "RELU_0_TO_1"),
    *("RELU_N1_TO_1", "RNN", "ROUND", "SELECT", "SELECT_V2", "SIGN", "SIN", "SOFTMAX"),
    *("SPACE_TO_DEPTH", "SQRT", "SQUARE", "SQUARED_DIFFERENCE", "SQUEEZE", "SUB", "TANH"),
    *("UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN", "UNPACK", "ZEROS_LIKE"),
    "GATHER",  # It checks each index.
}
_ONE_OPERAND = {"SPLIT": 1, "TRANSPOSE_CONV": 2} | dict.fromkeys(
    (
        *("ARG_MAX", "ARG_MIN", "BATCH_TO_SPACE_ND", "BROADCAST_TO", "CUMSUM", "EXPAND_DIMS"),
        *("MEAN", "MIRROR_PAD", "ONE_HOT", "PAD", "PADV2", "REDUCE_MAX", "REDUCE_MIN"),
        *("REDUCE_PROD", "RESHAPE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "REVERSE_V2"),
        *("SLICE", "SPACE_TO_BATCH_ND", "SPLIT_V", "STRIDED_SLICE", "SUM", "TILE", "TRANSPOSE"),
    ),
    0,
)
"""The place of the one that holds the numbers. The others say where they go."""


def is_steady_graph(content: bytes) -> bool:
    """Of a file that has passed `read_interface`, so its operations are in order."""
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    seen = set(map(graph.Inputs, range(graph.InputsLength())))
    for step in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(step.OpcodeIndex())
        kind = _NAMES[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())]
        places = {place for place in range(step.InputsLength()) if step.Inputs(place) in seen}
        if not places or kind in ("RANK", "SHAPE"):
            continue
        if kind not in _ANY_OPERAND and places != {_ONE_OPERAND.get(kind)}:
            return False
        outputs = list(map(step.Outputs, range(step.OutputsLength())))
        types = {graph.Tensors(output).Type() for output in outputs}
        if kind in _DIVIDING and types != {schema.TensorType.FLOAT32}:
            return False
        seen.update(outputs)
    return True

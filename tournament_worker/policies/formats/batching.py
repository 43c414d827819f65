"""Which graphs may run many cars at once."""

import onnx

_MOVES = """Cast Concat Constant Flatten Gather Identity Reshape Shape Slice Split Squeeze Transpose
    Unsqueeze"""
_SUMS = """Add ArgMax AveragePool Clip Conv Div Gemm LeakyRelu MatMul MaxPool Mul Neg Relu Sigmoid
    Softmax Sub Tanh"""
BATCHABLE = frozenset(_MOVES.split() + _SUMS.split())
"""These move values about, or are tested to give a row the same bits in any batch.

Elu and Softplus, for two, round the tail of a batch differently from the rest.
"""


def is_batchable(model: onnx.ModelProto) -> bool:
    return all(node.op_type in BATCHABLE and not node.domain for node in model.graph.node)

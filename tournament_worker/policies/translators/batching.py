"""Which graphs may run many cars at once."""

import onnx

MOVING = {"Cast", "Concat", "Constant", "Flatten", "Gather", "Identity", "Reshape", "Shape"}
MOVING |= {"Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"}

COMPUTING = {"Add", "ArgMax", "AveragePool", "Clip", "Conv", "Div", "Gemm", "LeakyRelu", "MatMul"}
COMPUTING |= {"MaxPool", "Mul", "Neg", "Relu", "Sigmoid", "Softmax", "Sub", "Tanh"}
"""Tests show that these give a row the same bits in any batch. Elu and Softplus do not."""


def is_batchable(model: onnx.ModelProto) -> bool:
    return {node.op_type for node in model.graph.node} <= MOVING | COMPUTING

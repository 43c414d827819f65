"""Which graphs may run many cars at once."""

import onnx

MOVING = {"Cast", "Concat", "Constant", "Flatten", "Gather", "Identity", "Reshape", "Shape"}
MOVING |= {"Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"}

COMPUTING = {"Add", "ArgMax", "AveragePool", "Clip", "Conv", "Div", "Gemm", "LeakyRelu", "MatMul"}
COMPUTING |= {"MaxPool", "Mul", "Neg", "Relu", "Sigmoid", "Softmax", "Sub", "Tanh"}
"""Tests show that these give a row the same bits in any batch. Elu and Softplus do not."""

_UNTESTED_TYPES = {onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16}
"""Those tests are of float32. Other types have kernels of their own."""


def is_batchable(model: onnx.ModelProto) -> bool:
    graph = model.graph
    if not {node.op_type for node in graph.node} <= MOVING | COMPUTING:
        return False
    untested = {tensor.name for tensor in graph.initializer if tensor.data_type in _UNTESTED_TYPES}
    for node in graph.node:
        if node.op_type in ("Cast", "Constant"):
            types = {one.i if one.name == "to" else one.t.data_type for one in node.attribute}
            untested.update(node.output if types & _UNTESTED_TYPES else ())
        elif node.op_type != "Shape" and not untested.isdisjoint(node.input):
            if node.op_type in COMPUTING:
                return False
            untested.update(node.output)
    return True

"""Writes small TensorFlow Lite files, with the schema that LiteRT ships."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def _table(kind, **fields):
    table = kind()
    vars(table).update(fields)
    return table


class LiteBuilder:
    """Tensors are named by their index."""

    def __init__(self):
        self.graph = _table(schema.SubGraphT, tensors=[], operators=[], inputs=[], outputs=[])
        self.model = _table(schema.ModelT, version=3, subgraphs=[self.graph], operatorCodes=[])
        self.model.buffers = [schema.BufferT()]

    def tensor(self, shape, dtype="float32", scale=None, zero_point=0, **fields):
        """An axis of -1 is open."""
        fields = {"name": f"tensor_{len(self.graph.tensors)}", **fields}
        fields |= {"shape": [abs(size) for size in shape], "shapeSignature": list(shape)}
        fields["type"] = getattr(schema.TensorType, str(dtype).upper())
        if scale:
            figures = {"scale": [scale], "zeroPoint": [zero_point]}
            fields["quantization"] = _table(schema.QuantizationParametersT, **figures)
        self.graph.tensors.append(_table(schema.TensorT, **fields))
        return len(self.graph.tensors) - 1

    def input(self, shape, **details):
        self.graph.inputs.append(self.tensor(shape, **details))
        return self.graph.inputs[-1]

    def constant(self, value, **details):
        self.model.buffers.append(_table(schema.BufferT, data=np.frombuffer(value.tobytes(), "u1")))
        return self.tensor(value.shape, value.dtype, buffer=len(self.model.buffers) - 1, **details)

    def add(self, operation, inputs, output, options=None, custom=None):
        number = getattr(schema.BuiltinOperator, operation)
        code = {"builtinCode": number, "deprecatedBuiltinCode": min(number, 127)}
        self.model.operatorCodes.append(_table(schema.OperatorCodeT, customCode=custom, **code))
        fields = {"opcodeIndex": len(self.model.operatorCodes) - 1}
        if options:
            fields["builtinOptionsType"] = getattr(schema.BuiltinOptions, options)
            fields["builtinOptions"] = getattr(schema, f"{options}T")()
        self.graph.operators.append(
            _table(schema.OperatorT, inputs=inputs, outputs=[output], **fields)
        )
        return output

    def dense(self, value, weights, output=None):
        """It flattens `value`. `weights` is a tensor, or an array of (outputs, inputs)."""
        if isinstance(weights, np.ndarray):
            weights = self.constant(weights.astype(np.float32))
        if output is None:
            output = self.tensor((1, self.graph.tensors[weights].shape[0]))
        return self.add("FULLY_CONNECTED", [value, weights, -1], output, "FullyConnectedOptions")

    def save(self, path, *outputs):
        self.graph.outputs = list(outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(builder.Output())
        return path


def write_linear(path, shape, weights):
    """A float network of one dense layer."""
    lite = LiteBuilder()
    return lite.save(path, lite.dense(lite.input(shape, name="scan"), weights))

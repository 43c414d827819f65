"""Networks that drive straight on, until the first number that they see is above a threshold."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from support.entrants import UNIT_RANGES

SMALLEST = np.iinfo(np.int64).min
DEEDS = {
    # The smallest whole number over -1 is too large, and x86 processors trap on that.
    "crashes": [("Where", ["over", "minus_one", "one"]), ("Div", ["smallest", "0"])],
    "fails": [("Where", ["over", "zero", "one"]), ("Div", ["one", "0"])],
    "is greedy": [
        ("Where", ["over", "huge", "one"]),
        ("ReduceMax", ["0"], {"axes": [0], "keepdims": 0}),
        ("ConstantOfShape", ["1"]),
        ("ReduceMax", ["2"]),
    ],
    "hangs": [
        ("Where", ["over", "large", "one"]),
        ("ReduceMax", ["0"], {"axes": [0], "keepdims": 0}),
        ("Concat", ["one", "one", "1", "1"], {"axis": 0}),
        ("ConstantOfShape", ["2"]),
        ("MaxPool", ["3"], {"kernel_shape": [999, 999], "pads": [499] * 4}),
        ("ReduceMax", ["4"], {"keepdims": 0}),
    ],
}
WHOLES = {"minus_one": -1, "zero": 0, "one": 1, "large": 2000, "huge": 2**31, "smallest": SMALLEST}


def write_treacherous(path, deed, above, shape=(64,)):
    """Each step of a deed is named by its number."""
    steps = [
        helper.make_node(kind, inputs, [str(number)], **dict(*attributes))
        for number, (kind, inputs, *attributes) in enumerate(DEEDS[deed])
    ]
    nodes = [
        helper.make_node("Flatten", ["seen"], ["row"]),
        helper.make_node("Slice", ["row", "zero", "one", "one"], ["first"]),
        helper.make_node("Greater", ["first", "above"], ["over"]),
        *steps,
        helper.make_node("Cast", steps[-1].output, ["outcome"], to=TensorProto.FLOAT),
        helper.make_node("Add", ["outcome", "first"], ["rows"]),
        helper.make_node("Mul", ["rows", "nothing"], ["zeros"]),
        helper.make_node("Add", ["zeros", "ahead"], ["action"]),
    ]
    constants = {name: np.array([value], np.int64) for name, value in WHOLES.items()}
    floats = {"above": above, "nothing": 0, "ahead": [[0, 1]]}
    constants |= {name: np.array(value, np.float32) for name, value in floats.items()}
    graph = helper.make_graph(
        nodes,
        deed,
        [helper.make_tensor_value_info("seen", TensorProto.FLOAT, ["n", *shape])],
        [helper.make_tensor_value_info("action", TensorProto.FLOAT, ["n", 2])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def treacherous(folder, deed, above):
    """An item of `entrants`. It reads the lidar."""
    model = write_treacherous(folder / f"{deed}.onnx", deed, above)
    options = {"sensors": ["lidar"], "action_space": UNIT_RANGES}
    return {"name": deed, "model": str(model), "options": options}

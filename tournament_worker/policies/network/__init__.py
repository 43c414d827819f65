"""Every kind of network, as one ONNX graph and a description of its inputs and outputs."""

"""ONNX Runtime, with its telemetry off. It reads that setting once, as it is imported."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

__all__ = ["onnxruntime"]

"""Opening an ONNX model."""

import os
from typing import Any


def onnx_session(model: bytes | str, threads: int) -> Any:
    """From the model's content or its path. Threads may share the session."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it would keep a device id and report its use
    import onnxruntime  # slow to import, and listing the estimators does not need it

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

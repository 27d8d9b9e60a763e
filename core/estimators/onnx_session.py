"""Opening an ONNX model."""

import os
from typing import Any

_keeps_memory = True


def free_after_each_run() -> None:
    """For the sessions that this process opens from now on."""
    global _keeps_memory
    _keeps_memory = False


def onnx_session(model: bytes | str, threads: int) -> Any:
    """From the model's content or its path. Threads may share the session."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it would keep a device id and report its use
    import onnxruntime  # slow to import, and listing the estimators does not need it

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = _keeps_memory
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

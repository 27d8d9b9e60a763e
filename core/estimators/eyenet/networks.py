"""Running the shipped networks."""

import os
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eyeline.core.threads import thread_count
from eyeline.resources import RESOURCES

Name = Literal["detector", "refiner", "eye"]
Batch = NDArray[np.float32]

MODELS = RESOURCES / "models" / "eyenet"

# Below this many input pixels, waking a second thread costs more than it saves.
_PIXELS_WORTH_THREADS = 200_000


def run(name: Name, batch: Batch) -> Batch:
    """The network's output for an (n, 1, height, width) batch, on as many threads as OpenCV may use."""
    threads = thread_count() if batch.size >= _PIXELS_WORTH_THREADS else 1
    output: Batch = _session(name, threads).run(None, {"image": batch})[0]
    return output


@cache
def _session(name: Name, threads: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it would keep a device id and report its use
    import onnxruntime  # slow to import, and listing the estimators does not need it

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = (MODELS / f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

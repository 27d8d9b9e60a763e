"""Running the shipped networks."""

from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.onnx_session import onnx_session
from eyeline.core.threads import thread_count
from eyeline.resources import RESOURCES

Name = Literal["detector", "refiner", "eye", "mouth"]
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
    return onnx_session((MODELS / f"{name}.onnx").read_bytes(), threads)

"""Getting DINOv2's weights once, from the Hugging Face hub or a folder, and keeping their 8-bit form."""

import hashlib
import io
import os
import tempfile
from pathlib import Path
from typing import Any, Literal

import numpy as np
from platformdirs import user_data_path

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.progress import UNWATCHED, Progress

REPOSITORY, WEIGHTS = "facebook/dinov2-small", "model.safetensors"
MEGABYTES = 88
Depth = Literal["deep", "shallow"]
TAPS: dict[Depth, tuple[int, int]] = {"deep": (7, 11), "shallow": (3, 5)}
"""Late blocks know best what a token shows, and early ones exactly where."""
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"


def installed_file() -> Path:
    return user_data_path("Eyeline", appauthor=False) / "dinov2-small-1.npz"


def is_installed() -> bool:
    return installed_file().is_file()


def install(folder: Path | None = None, progress: Progress = UNWATCHED) -> None:
    """From the folder that holds `model.safetensors`, or else from the hub."""
    from safetensors.numpy import load

    from eyeline.core.estimators.learned.backbone.graph import build_graph, position_table

    source, target = folder / WEIGHTS if folder else _download(progress), installed_file()
    try:
        with source.open("rb") as file:
            content = file.read((MEGABYTES + 1) * 10**6)
        if hashlib.sha256(content).hexdigest() != _SHA256:
            raise EyelineError(f"{source} is damaged, or is not from {REPOSITORY}: its SHA-256 differs.")
        weights = load(content)
        arrays: dict[str, Any] = {
            depth: np.frombuffer(build_graph(weights, blocks), np.uint8) for depth, blocks in TAPS.items()
        }
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            copy = Path(scratch) / target.name
            np.savez(copy, positions=position_table(weights), **arrays)
            copy.replace(target)
    except OSError as error:
        cause = f"{error.filename or target}: {error.strerror}"
        raise EyelineError(f"{REPOSITORY} cannot be installed. {cause}.") from error


def _download(progress: Progress) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # it would log each retry
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or else it leaves a thread behind

        def __init__(self, **details: Any) -> None:
            start = details.get("initial", 0)
            super().__init__(total=details.get("total"), initial=start, file=io.StringIO())

        def update(self, n: float = 1) -> None:
            self.n += n
            progress.report(self.n, self.total or MEGABYTES * 10**6)

    try:
        return Path(hf_hub_download(REPOSITORY, WEIGHTS, revision=_REVISION, token=False, tqdm_class=Bar))
    except Cancelled:
        raise
    except Exception as error:  # the client and its transports raise many types
        raise EyelineError(
            f"{REPOSITORY} could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            f"Go online, or choose a folder with its {WEIGHTS} (`eyeline fetch --from FOLDER`)."
        ) from error

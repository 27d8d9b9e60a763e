"""A trained model as a file: a NumPy .npz of plain arrays with a format and a version, and never a pickle."""

import io
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.files.atomic_write import Destination, WriteReport
from eyeline.core.store.destinations import destination
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

MAX_MEGABYTES = 2000

Arrays = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")


@dataclass(frozen=True)
class ModelFormat(Generic[Model]):
    estimator: str
    version: int
    own_array: str  # one that no other format has
    arrays_of: Callable[[Model], dict[str, Any]]
    model_from: Callable[[Arrays], Model]  # raises ValueError or KeyError for a damaged file

    @property
    def name(self) -> str:
        return f"eyeline-{self.estimator}"

    def destination(
        self,
        project: Project,
        layer: Layer,
        file: Path,
        images: list[Image] | None = None,
        overwrite: bool = False,
    ) -> Destination:
        """For a model that is trained on this layer. Its `check` refuses before the training."""
        return destination(project, file, self.name, [layer], images, overwrite)

    def save(self, model: Model, file: Path) -> WriteReport:
        """It replaces any earlier model, since a model does not know its project, but no other file."""
        return destination(None, file, self.name, overwrite=self._holds_one(file)).write_file(
            self.pack(model)
        )

    def pack(self, model: Model) -> bytes:
        packed = io.BytesIO()
        np.savez_compressed(packed, format=self.name, version=self.version, **self.arrays_of(model))
        return packed.getvalue()

    def load(self, file: Path) -> Model:
        """Threads share one copy of a model."""
        try:
            status = file.stat()
        except OSError as error:
            raise EyelineError(f"The model {file} cannot be read: {error.strerror}.") from error
        return self._load(file, status.st_mtime_ns, status.st_size)

    @lru_cache(maxsize=2)  # noqa: B019 - formats are constants
    def _load(self, file: Path, *_stamp: int) -> Model:
        if not self._holds_one(file):
            raise EyelineError(
                f"{file} is not a model for {self.estimator}, or is cut off. "
                f"`eyeline train --estimator {self.estimator}` makes one."
            )
        try:
            with np.load(file, allow_pickle=False) as arrays:
                if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MEGABYTES * 10**6:
                    raise ValueError(f"it unpacks to over {MAX_MEGABYTES} MB")
                if str(arrays["format"]) != self.name:
                    raise ValueError("it names another format")
                if (version := int(arrays["version"])) <= self.version:
                    return self.model_from(arrays)
        except Exception as error:  # zipfile, zlib and NumPy raise many types for a damaged file
            cause = " ".join(str(error).split()).strip("'.")
            raise EyelineError(f"The model {file} is damaged: {cause}.") from error
        raise EyelineError(f"The model {file} has version {version}, which needs a newer Eyeline.")

    def _holds_one(self, file: Path) -> bool:
        try:
            with zipfile.ZipFile(file) as archive:
                return {"format.npy", "version.npy", f"{self.own_array}.npy"} <= set(archive.namelist())
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return False


def keys_as_array(keys: Iterable[str]) -> NDArray[np.bytes_]:
    return np.array(sorted(keys), "S")


def keys_from(array: NDArray[np.bytes_]) -> frozenset[str]:
    return frozenset(map(bytes.decode, array.tolist()))

"""What it takes to make the same estimator again, in this process or on another machine."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import Attached, describe
from eyeline.core.estimators.registry import Choice, estimator_type, parameters_for, resolve
from eyeline.core.files.copies import write_copies
from eyeline.core.files.stamps import fingerprint


@dataclass(frozen=True)
class Recipe:
    """An estimator, its parameters as a run stores them, and a version that covers its files."""

    estimator: str
    values: dict[str, Any]
    version: str
    files: tuple[Path, ...] = ()
    copies: Mapping[Path, bytes] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def of(estimator: Choice, settings: Mapping[str, object]) -> "Recipe":
        name, settings = resolve(estimator, settings)
        kind, values = estimator_type(name), plain_values(name, settings)
        version = kind.version_for(values) if hasattr(kind, "version_for") else kind.version
        files = []
        for key, refers in outside_parameters(name, values).items():
            if refers == "file":
                files.append(file := Path(values[key]).expanduser().absolute())
                if not (file.is_file() and (digest := fingerprint(file))):
                    raise EyelineError(f"{key}: cannot read the file {file}.")
                values[key], version = str(file), f"{version}+{digest[:12]}"
            elif os.path.dirname(values[key]):  # noqa: PTH120 - Path drops the dot of ./python
                values[key] = str(Path(values[key]).expanduser().absolute())
        if hasattr(kind, "further_files") and (further := kind.further_files(parameters_for(name, values))):
            digests = " ".join(str(fingerprint(file)) for file in further)
            version += f"+{hashlib.sha256(digests.encode()).hexdigest()[:12]}"
            files += further
        return Recipe(name, values, version, tuple(files))

    @property
    def is_portable(self) -> bool:
        """Whether another process can build it."""
        return all(value.is_portable for value in self.values.values() if isinstance(value, Attached))

    def with_copies(self) -> "Recipe":
        """For a machine that may not see its files."""
        self.check_files()
        return replace(self, copies={file: file.read_bytes() for file in self.files})

    def check_files(self) -> None:
        if Recipe.of(self.estimator, self.values).version != self.version:
            raise EyelineError(
                f"The run was made with another version of {self.files[0].name}, or of a file that it uses. "
                "Choose it again to start a new run."
            )

    def build(self) -> Estimator:
        values = self.values
        try:
            self.check_files()
        except EyelineError:
            if not self.copies:
                raise
            values = self._unpacked_values()
        return estimator_type(self.estimator)(parameters_for(self.estimator, values))

    def _unpacked_values(self) -> dict[str, Any]:
        key = hashlib.sha256(f"{self.version} {self.files}".encode()).hexdigest()[:16]
        copies, outside = write_copies(key, self.copies), outside_parameters(self.estimator, self.values)
        files = [name for name, refers in outside.items() if refers == "file"]
        return self.values | {name: str(copies[Path(self.values[name])]) for name in files}


def plain_values(estimator: str, settings: Mapping[str, object]) -> dict[str, Any]:
    """As they come back from the project file."""
    values = asdict(parameters_for(estimator, settings))
    attached = {key: value for key, value in values.items() if isinstance(value, Attached)}
    return dict(json.loads(json.dumps(values))) | attached


def outside_parameters(estimator: str, values: Mapping[str, Any]) -> dict[str, str]:
    """What each parameter refers to, for those that name a file or a program. No file is touched."""
    return {
        key: parameter.refers
        for key, parameter in describe(estimator_type(estimator).Parameters).items()
        if parameter.refers in ("file", "program")
        and str(values.get(key, "")).strip() not in ("", *parameter.choices)
    }

"""The TOML file that describes a model: its crop, its input and its outputs."""

import difflib
import json
import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import build, describe, parameter
from eyeline.core.files.copies import named_in
from eyeline.core.known_layouts import LAYOUTS

CROP_SOURCES = ("labels", "eyenet")


@dataclass(frozen=True)
class ModelSettings:
    crops: str = parameter("labels", "Whose faces are cropped.", choices=CROP_SOURCES, main=True)
    scale: float = parameter(
        1.2, "The crop over the box of the face's points, brows to chin.", 0.1, 10, main=True
    )
    shift: tuple[float, ...] = parameter((0.0, 0.0), "Right and down, as shares of the box.", -2, 2)
    square: bool = parameter(True, "Use the box's longer side. Otherwise the box is stretched to fit.")
    upright: bool = parameter(False, "Turn the face upright first, and turn the answer back.")
    padding: str = parameter("black", "What lies beyond the image.", choices=("black", "edge"))
    size: tuple[float, ...] = parameter(
        (0.0,), "The input's side, or width and height. 0 is the model's.", 0, 4096
    )
    channels: str = parameter(
        "", "By default grey or rgb, as the model's shape says.", choices=("", "rgb", "bgr", "grey")
    )
    mean: tuple[float, ...] = parameter(
        (0.0,), "The input is (value - mean) / std, for values from 0 to 255."
    )
    std: tuple[float, ...] = parameter((255.0,), "One number, or one for each channel.")
    pose: str = parameter("", "The output with the rotation, or three outputs with an angle each.", main=True)
    angles: str = parameter("", "The rotation's convention, such as aflw2000 or opentrack.", main=True)
    bins: tuple[float, ...] = parameter(
        (0.0, 0.0), "For angles given as scores of bins: the first's angle, and the step."
    )
    points: str = parameter("", "The output with the points, as coordinates or heatmaps.", main=True)
    scheme: str = parameter(
        "",
        "Their scheme or its file. By default their number tells it.",
        choices=("", *LAYOUTS),
        refers="file",
    )
    range: tuple[float, ...] = parameter((0.0, 1.0), "A point's coordinate at the crop's two edges.")

    def __post_init__(self) -> None:
        for is_wrong, problem in (
            (len(self.shift) != 2, "shift needs two numbers: right and down"),
            (len(self.size) > 2 or any(n % 1 for n in self.size), "size needs one or two whole numbers"),
            (not all(self.std), "std cannot be 0"),
            (
                max(map(abs, self.std)) < 1,
                "mean and std are for values from 0 to 255. Multiply those for values from 0 to 1 by 255",
            ),
            (len(self.pose_outputs) not in (0, 1, 3), "pose names one output, or three"),
            (len(self.bins) != 2, "bins needs two numbers: the first bin's angle, and the step"),
            (len(set(self.range)) != 2 or len(self.range) != 2, "range needs two different numbers"),
        ):
            if is_wrong:
                raise EyelineError(f"{problem}.")

    @property
    def pose_outputs(self) -> list[str]:
        return [name.strip() for name in self.pose.split(",") if name.strip()]


class Description(NamedTuple):
    file: Path  # the TOML file, which need not exist yet
    models: Sequence[Path]  # whose answers are averaged
    settings: ModelSettings

    @property
    def scheme_file(self) -> Path:
        return named_in(self.file, self.settings.scheme)

    def files(self) -> list[Path]:
        """The models, their weights where those are stored apart, and a scheme's file."""
        weights = [
            m.with_name(name)
            for m in self.models
            for name in (f"{m.name}.data", f"{m.name}_data", f"{m.stem}.data")
        ]
        scheme = [] if self.settings.scheme in LAYOUTS else [self.scheme_file]
        return [*self.models, *filter(Path.is_file, [*weights, *scheme])]

    def as_toml(self) -> str:
        """The crop's source and scale, the input's scaling, and whatever else is not the default."""
        defaults, always = asdict(ModelSettings()), ("crops", "scale", "mean", "std")
        values = {k: v for k, v in asdict(self.settings).items() if k in always or v != defaults[k]}
        if self.settings.pose:
            values["pose"] = self.settings.pose_outputs
        lines = {"model": [_relative(model, self.file.parent) for model in self.models], **values}
        return "".join(f"{key} = {_toml_value(value)}\n" for key, value in lines.items())


def read_description(file: Path) -> Description:
    if file.suffix.lower() == ".onnx":
        raise EyelineError(
            f"{file.name} needs a TOML file that describes its crop and outputs. Give that file instead. "
            "In the window, Estimate > Describe an ONNX model writes one."
        )
    try:
        values = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise EyelineError(f"model: cannot read the file {file}.") from error
    except ValueError as error:
        raise EyelineError(f"{file} is not valid TOML: {error}.") from error
    try:
        _check_keys(values)
        names = values.pop("model", [])
        names = names if isinstance(names, list) else [names]
        if not (names and all(isinstance(name, str) and name for name in names)):
            raise EyelineError('it needs model = "FILE.onnx", or a list of such files.')
        models = [named_in(file, name) for name in names]
        if lacking := [model for model in models if not os.path.isfile(model)]:  # noqa: PTH113 - never raises
            raise EyelineError(f"its model {lacking[0]} does not exist.")
        return Description(file, models, build(ModelSettings, values))
    except EyelineError as error:
        raise EyelineError(f"{file}: {error}") from error


def _check_keys(values: dict[str, object]) -> None:
    known = ["model", *describe(ModelSettings)]
    for key, value in values.items():
        if isinstance(value, dict):
            raise EyelineError(f"it has the table [{key}], and takes only plain keys: {', '.join(known)}.")
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            hint = f'Did you mean "{close[0]}"?' if close else f"The keys are: {', '.join(known)}."
            raise EyelineError(f'there is no key "{key}". {hint}')


def _relative(model: Path, folder: Path) -> str:
    """So that the two can be moved together. A model outside the folder keeps its whole path."""
    with suppress(ValueError):
        return model.relative_to(folder).as_posix()
    return model.as_posix()


def _toml_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return _toml_value(value[0]) if len(value) == 1 else f"[{', '.join(map(_toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")  # JSON's plain values are TOML's too

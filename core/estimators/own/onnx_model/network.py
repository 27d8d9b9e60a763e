"""One ONNX file: its shapes, and running it on a crop."""

from pathlib import Path
from typing import Any

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.onnx_session import onnx_session
from eyeline.core.estimators.own.onnx_model.description import ModelSettings
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats
from eyeline.core.threads import thread_count

_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}

Shape = tuple[int | None, ...]  # None for a length that the model leaves open


class Network:
    """Threads may share one."""

    def __init__(self, file: Path) -> None:
        self.name = file.name
        try:
            self._session = onnx_session(str(file), thread_count())
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise EyelineError(f"{file} is not an ONNX model that can be run: {_one_line(error)}") from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            names = ", ".join(each.name for each in inputs)
            raise EyelineError(f"{self.name} must take one image, and its inputs are: {names}.")
        self.input_name, self.input_shape = inputs[0].name, _shape(inputs[0])
        self.outputs: dict[str, Shape] = {each.name: _shape(each) for each in self._session.get_outputs()}
        kind, shape = inputs[0].type.removeprefix("tensor(").removesuffix(")"), self.input_shape
        is_one_image = len(shape) == 3 or (len(shape) == 4 and shape[0] in (1, None))
        if kind not in _TYPES or not is_one_image or not {shape[-3], shape[-1]} & {1, 3}:
            raise EyelineError(
                f"{self.name} must take one grey or colour image, not {shape_text(shape)} of {kind}."
            )
        self._type: Any = _TYPES[kind]
        self._has_channels_first = shape[-3] in (1, 3) and shape[-1] != 3
        self.channels = shape[-3] if self._has_channels_first else shape[-1]
        self._height, self._width = shape[-2:] if self._has_channels_first else shape[-3:-1]

    @property
    def has_size(self) -> bool:
        return bool(self._width and self._height)

    @property
    def takes_bytes(self) -> bool:
        return self._type is np.uint8

    def shapes_text(self) -> str:
        outputs = ", ".join(f"{name} ({shape_text(shape)})" for name, shape in self.outputs.items())
        return f"{self.name} takes {self.input_name} ({shape_text(self.input_shape)}) and gives {outputs}."

    def size_for(self, settings: ModelSettings) -> tuple[int, int]:
        """The input's width and height. Raises EyelineError if the settings do not fit the model."""
        width, height = int(settings.size[0]) or self._width, int(settings.size[-1]) or self._height
        if not (width and height):
            raise EyelineError(f"size is needed, since the model leaves it open. {self.shapes_text()}")
        for is_wrong, problem in (
            (
                (self._width or width, self._height or height) != (width, height),
                f"size is {width} × {height}",
            ),
            (
                settings.channels and (settings.channels == "grey") != (self.channels == 1),
                f"channels is {settings.channels}",
            ),
            (
                not {len(settings.mean), len(settings.std)} <= {1, self.channels},
                "mean and std need one number, or one for each channel",
            ),
            (
                self.takes_bytes and (any(settings.mean) or set(settings.std) != {1}),
                "the model takes bytes, so it needs mean = 0 and std = 1",
            ),
        ):
            if is_wrong:
                raise EyelineError(f"{problem}. {self.shapes_text()}")
        return width, height

    def run(self, crop: Pixels, settings: ModelSettings) -> dict[str, Floats]:
        """The outputs that the settings name. The crop is RGB, or grey for a model of one channel."""
        values: Any = crop.reshape(*crop.shape[:2], -1).astype(np.float32)
        values = values[..., ::-1] if settings.channels == "bgr" else values
        values = (values - np.array(settings.mean, np.float32)) / np.array(settings.std, np.float32)
        values = values.transpose(2, 0, 1) if self._has_channels_first else values
        batch = np.ascontiguousarray(values[None] if len(self.input_shape) == 4 else values, self._type)
        names = list(dict.fromkeys([*settings.pose_outputs, *filter(None, [settings.points])]))
        if not names:
            raise EyelineError(f"pose or points must name an output. {self.shapes_text()}")
        if unknown := [name for name in names if name not in self.outputs]:
            raise EyelineError(f'there is no output "{unknown[0]}". {self.shapes_text()}')
        try:
            outputs = self._session.run(names, {self.input_name: batch})
            return {name: np.asarray(each, float) for name, each in zip(names, outputs, strict=True)}
        except Exception as error:
            raise EyelineError(f"{self.name} failed: {_one_line(error)}") from error


def shape_text(shape: Shape) -> str:
    return " × ".join("any" if length is None else str(length) for length in shape) or "one number"


def _shape(port: Any) -> Shape:
    return tuple(length if isinstance(length, int) and length > 0 else None for length in port.shape or ())


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())

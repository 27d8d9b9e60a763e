"""A described model, ready to answer for one face."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.onnx_model.crops import Crop, crop_of
from eyeline.core.estimators.own.onnx_model.description import Description
from eyeline.core.estimators.own.onnx_model.network import Network
from eyeline.core.estimators.own.onnx_model.outputs import mean_pose, point_shares, pose_values
from eyeline.core.estimators.own.own_estimator import Answer, scheme_for_count, scheme_named
from eyeline.core.face import Face
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import invert
from eyeline.core.points import Points
from eyeline.core.scheme import Scheme


class CropModel:
    """Raises EyelineError if the description does not fit the networks, which are tried on a blank crop."""

    def __init__(self, description: Description, networks: Sequence[Network]) -> None:
        self._networks, self._settings = networks, description.settings
        settings = description.settings
        self._convention = Convention.parse(settings.angles) if settings.angles else None
        inputs = {(network.size_for(settings), network.channels) for network in networks}
        if len(inputs) > 1:
            shapes = " ".join(network.shapes_text() for network in networks)
            raise EyelineError(f"models that are averaged must take the same input. {shapes}")
        [(self._size, channels)] = inputs
        self._is_grey = channels == 1
        self.scheme: Scheme | None = None
        if settings.points and settings.scheme:
            self.scheme = scheme_named(settings.scheme, description.scheme_file)
        for network in networks:
            outputs = network.run(np.full((*self._size[::-1], channels or 1), 128, np.uint8), settings)
            if settings.pose:
                pose_values(outputs, settings, self._convention)
            if settings.points:
                shares = point_shares(
                    outputs[settings.points], settings, len(self.scheme) if self.scheme else None
                )
                self.scheme = self.scheme or scheme_for_count(len(shares))

    def crop(self, image: Pixels, face: Face) -> Crop:
        return crop_of(image, face, self._settings, self._size, self._is_grey)

    def answer(self, crop: Crop, face: Face) -> Answer:
        """It has the face's box, and only the model's own angles and points."""
        settings, raw = self._settings, None
        outputs = [network.run(crop.pixels, settings) for network in self._networks]
        if not all(np.isfinite(values).all() for each in outputs for values in each.values()):
            raise EyelineError("the model's answer is not in finite numbers.")
        found: dict[str, Any] = {}
        if settings.pose:
            values = [pose_values(each, settings, self._convention) for each in outputs]
            yaw, pitch, roll = mean_pose(values, self._convention or OURS)
            found |= {"yaw": yaw, "pitch": pitch, "roll": roll + crop.turn}
            if not self._convention:
                raw = np.mean(values, axis=0).tolist()
                raw[2] = None if crop.turn else raw[2]  # the label's roll is not the crop's
        if self.scheme:
            shares = [point_shares(each[settings.points], settings, len(self.scheme)) for each in outputs]
            in_crop = Points.of(self.scheme, np.mean(shares, axis=0) * self._size - 0.5)
            found["points"] = in_crop.transformed(invert(crop.matrix))
        box: dict[str, Any] = {"x": face.x, "y": face.y, "size": face.size, "own_box": True}
        answer = Face(**box, **found)
        return Answer(answer.with_roll(found["roll"]) if settings.pose else answer, raw)

"""Help in describing a model: a first guess from its shapes, and what it makes of one face."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.onnx_model.crop_model import CropModel
from eyeline.core.estimators.own.onnx_model.crops import Crop, crop_of
from eyeline.core.estimators.own.onnx_model.description import Description, ModelSettings
from eyeline.core.estimators.own.onnx_model.network import Network
from eyeline.core.face import Face
from eyeline.core.geometry.conventions import YAW_PITCH_ROLL
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.known_layouts import BY_COUNT

_USUAL_SIDE = 224
_POSE_SIZES = (3, 4, 9)


class Preview(NamedTuple):
    crop: Crop | None = None
    answer: Face | None = None
    problem: str = ""  # with the description


def suggested_settings(network: Network) -> ModelSettings:
    """Shapes cannot tell a convention, so that is left to the user."""
    sizes = {name: math.prod(length or 1 for length in shape) for name, shape in network.outputs.items()}
    poses = [name for name, size in sizes.items() if size in _POSE_SIZES]
    poses = [name for name in poses if re.search("pose|quat|rot|angle|euler", name.lower())] or poses
    apart = [name for angle in YAW_PITCH_ROLL for name in sizes if angle in name.lower()]
    counts = [count for count in BY_COUNT if count > 2]
    points = [
        name
        for name, shape in network.outputs.items()
        if any(sizes[name] in (2 * count, 3 * count) or count in shape[1:2] for count in counts)
    ]
    return ModelSettings(
        size=(0.0 if network.has_size else _USUAL_SIDE,),
        std=(1.0 if network.takes_bytes else 255.0,),
        pose=",".join(apart if len(apart) == 3 else poses[:1]),
        points="".join(points[:1]),
    )


def preview(
    description: Description, networks: Sequence[Network], image: Pixels | None, face: Face | None
) -> Preview:
    """The crop is there even while the outputs are described wrongly."""
    settings, crop = description.settings, None
    try:
        if image is not None and face:
            crop = crop_of(image, face, settings, networks[0].size_for(settings), networks[0].channels == 1)
        model = CropModel(description, networks)
        return Preview(crop, model.answer(crop, face).face if crop and face else None)
    except EyelineError as error:
        return Preview(crop, problem=str(error))

"""A learned model as arrays. Its version covers the backbone too: the heads mean nothing with another."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.learned.backbone.tokens import Window
from eyeline.core.estimators.learned.guide import Guide
from eyeline.core.estimators.learned.heads.points import Stage
from eyeline.core.estimators.learned.heads.ridge import INPUTS
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.model import Habits, Model, head_outputs
from eyeline.core.estimators.learned.shapes import ShapeModel
from eyeline.core.estimators.learned.stages import Stages
from eyeline.core.estimators.model_files import Arrays, ModelFormat, keys_as_array, keys_from
from eyeline.core.geometry.frame import Frame
from eyeline.core.scheme import Scheme

_MOST_TOKENS = 2000


def _arrays_of(model: Model) -> dict[str, Any]:
    layout = model.layout
    facts = {
        "scheme": layout.scheme.as_dict(),
        "points": layout.points,
        "is_symmetric": layout.is_symmetric,
        "stages": [stage._asdict() for stage in model.stages.every],
        "habits": model.habits._asdict(),
        "guide": model.guide and model.guide._asdict(),
        "faces": model.faces,
    }
    return {
        "facts": json.dumps(facts, default=str),  # a complex number goes as its text
        "shape": layout.shape,
        "mean": model.shapes.mean,
        "modes": model.shapes.modes,
        "trained_on": keys_as_array(model.trained_on),
        **{f"head.{name}": weights for name, weights in model.heads.items()},
    }


def _model_from(arrays: Arrays) -> Model:
    def read(name: str, *shape: int) -> NDArray[Any]:
        array = arrays[name]
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"its {name} has the wrong shape or impossible values")
        return array

    facts, count = json.loads(str(arrays["facts"])), len(arrays["shape"])
    scheme, points = Scheme.from_dict(facts["scheme"]), tuple(facts["points"])
    layout = Layout(scheme, points, read("shape", count), facts["is_symmetric"])
    coarse, fine, *close_ups = (_stage_from(**stage) for stage in facts["stages"])
    stages = Stages(coarse, fine, tuple(close_ups))
    used = {point for stage in stages.every for point in stage.points}
    if not set(points) <= set(range(len(scheme))) or not used == set(layout.mirror) == set(range(count)):
        raise ValueError("its stages do not fit its points")
    return Model(
        layout,
        stages,
        {name: read(f"head.{name}", INPUTS, outputs) for name, outputs in head_outputs(stages).items()},
        ShapeModel(read("mean", count), read("modes", len(arrays["modes"]), 2 * count)),
        Habits(**facts["habits"]),
        facts["guide"] and _guide_from(**facts["guide"]),
        facts["faces"],
        keys_from(arrays["trained_on"]),
    )


def _stage_from(view: list[Any], parts: list[list[int]], **others: Any) -> Stage:
    frame, columns, rows, _ = view
    if not (min(columns, rows) > 0 and columns * rows <= _MOST_TOKENS):
        raise ValueError("a stage has an impossible size")
    window = Window(Frame(*map(complex, frame)), columns, rows)
    return Stage(view=window, parts=tuple(map(tuple, parts)), **others)


def _guide_from(frame: list[str], eye_offsets: list[str], **others: bool) -> Guide:
    return Guide(frame=Frame(*map(complex, frame)), eye_offsets=tuple(map(complex, eye_offsets)), **others)


FORMAT = ModelFormat("learned", 1, "facts", _arrays_of, _model_from)

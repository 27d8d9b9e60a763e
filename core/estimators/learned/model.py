"""What has been learned."""

from dataclasses import dataclass
from typing import NamedTuple

from eyeline.core.estimators.learned.guide import Guide
from eyeline.core.estimators.learned.heads import faces
from eyeline.core.estimators.learned.heads.points import Heads
from eyeline.core.estimators.learned.layout import Layout
from eyeline.core.estimators.learned.shapes import ShapeModel
from eyeline.core.estimators.learned.stages import Stages

TILT_STEP = 60


class Habits(NamedTuple):
    """What the labels say about where to look."""

    smallest_share: float  # the smallest face's size, over the geometric mean of its picture's sides
    has_groups: bool  # whether an image has several faces
    has_mistakes: bool  # whether something like a face was said to be none
    tilts: tuple[float, ...]  # the multiples of TILT_STEP that some face is nearest to


@dataclass(frozen=True, eq=False)
class Model:
    layout: Layout
    stages: Stages
    heads: Heads
    shapes: ShapeModel
    habits: Habits
    guide: Guide | None
    faces: int
    trained_on: frozenset[str]


def head_outputs(stages: Stages) -> dict[str, int]:
    """How many outputs each head has, by name."""
    return faces.OUTPUTS | {name: count for stage in stages.every for name, count in stage.outputs.items()}

"""How an item of the review's queue is shown."""

import math
from dataclasses import replace

from eyeline.core import Face, Image
from eyeline.core.attributes import value_text
from eyeline.core.labelling.proposals import frame_of
from eyeline.core.labelling.review.queue import NATURAL_ORDER, Item, ReviewQueue
from eyeline.core.wording import count_of
from eyeline.gui.canvas.gallery import Tile
from eyeline.gui.widgets import theme

_MOST_NUMBERED = 12  # points
_ROOM_FOR_NUMBERS = 1.25
_UNITS = {"disagreement": "%", "size": " px"}
_ANGLES = ("roll", "yaw", "pitch", "pose_disagreement")


def tile_of(queue: ReviewQueue, item: Item, is_struck: bool, frame: Face | None = None) -> Tile:
    """`frame` keeps the crop where it was."""
    scheme, against = queue.source.layer.scheme, queue.source.against
    faces = tuple((face, _colour(face, item), scheme) for face in item.faces)
    if not item.id:
        caption = f"{count_of(len(faces), 'face') if faces else 'No face'} · {item.image}"
        return Tile(item.image, faces, caption, is_struck, is_whole=True)
    own = frame_of(item.faces[0])
    marks: tuple[str, ...] = ()
    # Without eyes a crop is not turned upright, so only numbers show that two points have changed places.
    if not scheme.right_eye and len(scheme) <= _MOST_NUMBERED:
        marks = tuple(str(place + 1) for place in range(len(scheme)))
        own = replace(own, size=_ROOM_FOR_NUMBERS * own.size)
    if against and item.gap.other:
        faces += ((item.gap.other, theme.ESTIMATE, scheme),)
    caption = " · ".join(filter(None, (_sort_text(queue, item), _name(item.image))))
    is_about_pose = any(word in f"{queue.order.by} {queue.order.where}" for word in ("yaw", "pitch", "pose"))
    return Tile(item.image, faces, caption, is_struck, frame or own, marks, shows_pose=is_about_pose)


def _name(image: Image) -> str:
    """A frame's number comes first, since a tile cuts off the end."""
    name = image.path.rpartition("/")[2]
    return name if image.frame is None else f"#{image.frame} {name}"


def _colour(face: Face, item: Item) -> str:
    return theme.PROPOSAL if item.is_proposal else theme.IGNORED if face.ignored else theme.LABEL


def _sort_text(queue: ReviewQueue, item: Item) -> str:
    name = queue.order.by
    value = None if name == NATURAL_ORDER else queue.sort_value(item)
    if isinstance(value, bool):
        return name if value else ""
    if not isinstance(value, float):
        return value_text(value)
    if math.isinf(value):
        return "no match"
    unit = "°" if name.removeprefix("abs_") in _ANGLES else _UNITS.get(name, "")
    return f"{value:.1f}{unit}" if unit else f"{value:.2f}" if name == "confidence" else f"{value:.4g}"

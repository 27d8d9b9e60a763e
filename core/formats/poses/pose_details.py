"""A face's rotation in another convention, as named values that say which convention that is."""

from math import isnan

from eyeline.core.face import Face
from eyeline.core.formats.details import Details
from eyeline.core.geometry.conventions import OURS, YAW_PITCH_ROLL, Convention

CONVENTION = "angle_convention"
# A reader takes the roll from two visible eyes, so another convention's is kept under this name too.
KEPT_ROLL = "pose_roll"
_NAMES = {
    "quaternion": ("qx", "qy", "qz", "qw"),
    "matrix": tuple(f"r{row}{column}" for row in "123" for column in "123"),
    "vector": ("rvec_x", "rvec_y", "rvec_z"),
}
POSE_DETAILS = (CONVENTION, KEPT_ROLL, *(name for names in _NAMES.values() for name in names))


def value_names(convention: Convention) -> tuple[str, ...]:
    """In the order of the convention's values, where those are no angles."""
    if convention.form == "quaternion":
        return tuple(f"q{part}" for part in convention.parts)
    return _NAMES.get(convention.form, YAW_PITCH_ROLL)


def can_convert(face: Face, convention: Convention) -> bool:
    """False if the face lacks an angle that the convention's values depend on. A lone angle converts."""
    count = sum(angle is not None for angle in (face.yaw, face.pitch, face.roll))
    return count in (0, 3) or convention.keeps_angles_apart or (count == 1 and convention.form == "angles")


def pose_details(face: Face, convention: Convention) -> Details:
    """In ours, if it cannot be converted."""
    ours = [float("nan") if angle is None else angle for angle in (face.yaw, face.pitch, face.roll)]
    if all(map(isnan, ours)):
        return {}
    if not can_convert(face, convention):
        convention, values = OURS, ours
    elif convention.form == "angles":
        values = convention.named_from_ours(ours).tolist()
    else:
        values = list(convention.from_ours(ours))
    named = zip(value_names(convention), values, strict=True)
    return {name: value for name, value in named if not isnan(value)} | {CONVENTION: str(convention)}

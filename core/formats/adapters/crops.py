"""Upright faces: each turned level and scaled so that its eyes fall at fixed places."""

import math
from collections.abc import Iterator

from eyeline.core.errors import EyelineError
from eyeline.core.face import CENTRE_BELOW_EYES, SIZE_PER_IPD, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, ExportedImage, ExportOptions, encoded, short
from eyeline.core.formats.tables.sheets import as_text, sheet_bytes
from eyeline.core.geometry.plane import Floats, midpoint, scale_of, similarity, transform_point
from eyeline.core.geometry.warp import warp
from eyeline.core.scheme import EYES

SIZES = range(16, 4097)
_COLUMNS = (
    *("crop", "image", "frame", "face", "person", "roll", "scale"),
    *("crop_right_x", "crop_right_y", "crop_left_x", "crop_left_y", "m11", "m12", "m13", "m21", "m22", "m23"),
)


def crop_transform(face: Face, options: ExportOptions) -> Floats:
    """From the image to the crop. A profile, or a face without two visible eyes, is placed by its box."""
    box, side = face.box, options.crop_size
    between, ipd = box.at(0, -CENTRE_BELOW_EYES), box.size / SIZE_PER_IPD
    if (eyes := face.visible_eyes) and (frontal := 1 - face.profile_share):
        x, y = midpoint(*eyes)
        between = frontal * x + (1 - frontal) * between[0], frontal * y + (1 - frontal) * between[1]
        ipd = frontal * math.dist(*eyes) + (1 - frontal) * ipd
    scale = options.eye_distance * side / ipd
    return similarity(between, (side / 2 - 0.5, options.eye_height * side - 0.5), -box.tilt, scale)


def _crops(export: ExportContext, item: ExportedImage) -> list[tuple[OutputFile, list[object]]]:
    faces = [(n, face) for n, face in enumerate(item.faces, 1) if not face.ignored and face.roll is not None]
    if not faces:
        return []
    pixels, side, made = export.project.pixels(item.image), export.options.crop_size, []
    for index, face in faces:
        name, matrix = f"{export.stem(item, f'_{index}')}.png", crop_transform(face, export.options)
        row: list[object] = [as_text(name), as_text(item.name), item.image.frame, index, as_text(face.person)]
        row += [short(face.roll or 0.0), short(scale_of(matrix))]
        for eye in (face.right_eye, face.left_eye):
            row += map(short, transform_point(matrix, eye.point)) if eye else (None, None)
        crop = encoded(warp(pixels, matrix, (side, side), 0), ".png")
        row += matrix.ravel().tolist()
        for label, point in zip(export.layer.scheme.names, export.landmarks(face), strict=True):
            if label not in EYES.names:
                place = map(short, transform_point(matrix, point.point)) if point else (None, None)
                row += [*place, 1 if point and not point.visible else None]
        made.append((item.file(name, crop), row))
    return made


def _write(export: ExportContext) -> Iterator[OutputFile]:
    options, rows = export.options, []
    if options.crop_size not in SIZES:
        raise EyelineError(f"A crop's size must be from {SIZES[0]} to {SIZES[-1]} pixels.")
    if not (0.01 <= options.eye_distance <= 1 and 0 <= options.eye_height <= 1):
        raise EyelineError(
            "The eyes' distance (from 0.01) and height are shares of the crop's side, up to 1."
        )
    for item, crops in export.rendered(lambda item: _crops(export, item)):
        ignored = sum(face.ignored for face in item.faces)
        export.leave_out("ignored faces", ignored)
        export.leave_out("faces with no roll to undo", len(item.faces) - len(crops) - ignored)
        for output, row in crops:
            rows.append(row)
            yield output
    names = [name for name in export.layer.scheme.names if name not in EYES.names]
    further = [f"crop_{name}_{part}" for name in names for part in ("x", "y", "hidden")]
    yield OutputFile("transforms.csv", sheet_bytes([*_COLUMNS, *further], rows))


FORMAT = Format(
    "crops",
    "Upright face crops",
    per_image=True,
    has_images=True,
    is_data_set=True,
    holds=Holds.STILLS | Holds.FRAMES,
    write=_write,
)

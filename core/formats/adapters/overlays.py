"""Images with their labels drawn on in green, and estimates in orange."""

from collections.abc import Iterator
from typing import cast

import cv2

from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, ExportedImage, encoded
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Point
from eyeline.core.scheme import Scheme
from eyeline.core.store.records import Layer
from eyeline.core.strokes import strokes_of

_LONGEST_JPEG_SIDE = 65_500
LABEL_COLOUR, ESTIMATE_COLOUR, IGNORED_COLOUR = (0, 220, 130), (255, 150, 0), (160, 160, 160)
_FRACTION_BITS = 4


def _draw(canvas: Pixels, face: Face, scheme: Scheme, colour: tuple[int, int, int], text_above: bool) -> None:
    def fine(point: Point) -> tuple[int, int]:
        return round(point[0] * 2**_FRACTION_BITS), round(point[1] * 2**_FRACTION_BITS)

    size = min(face.box.size, max(canvas.shape))
    width, strokes = max(1, round(size / 110)), strokes_of(face, "tick", scheme)
    pen = 1 / 3 if strokes.points else 1  # finer, so that close points stay apart
    for start, end in strokes.segments:
        cv2.line(
            canvas, fine(start), fine(end), colour, max(1, round(pen * width)), cv2.LINE_AA, _FRACTION_BITS
        )
    for points, pixels in ((strokes.eyes, max(1.5, pen * size / 50)), (strokes.points, max(1.0, size / 130))):
        radius = round(pixels * 2**_FRACTION_BITS)
        for point in points.values():
            thickness = cv2.FILLED if point.visible else 1
            cv2.circle(canvas, fine(point.point), radius, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    if face.tilt is not None:
        angle = face.tilt if face.is_profile else face.roll
        text, scale, font = f"{angle:+z.1f}", max(0.35, size / 260), cv2.FONT_HERSHEY_SIMPLEX
        (across, high), _ = cv2.getTextSize(text, font, scale, width)
        heights = [y for _, y in strokes.outline]
        y = min(heights) - size / 8 if text_above else max(heights) + size / 8 + high
        place = round(face.x - across / 2), round(min(max(y, high + 2), canvas.shape[0] - 3))
        cv2.putText(canvas, text, place, font, scale, (0, 0, 0), width + 2, cv2.LINE_AA)
        cv2.putText(canvas, text, place, font, scale, colour, width, cv2.LINE_AA)


def _second_layer(export: ExportContext) -> Layer | None:
    """By default, the truth under a run, and the latest run over labels."""
    if export.options.compare is not None:
        return export.project.layer(export.options.compare) if export.options.compare else None
    runs = [layer for layer in export.project.layers() if layer.is_run]
    return export.project.layer() if export.layer.is_run else runs[-1] if runs else None


def _write(export: ExportContext) -> Iterator[OutputFile]:
    second = _second_layer(export)
    others = {}
    if second and second != export.layer:
        others = export.project.all_faces(second)
        for image_id in export.project.unconfirmed_ids(second) & {item.image.id for item in export.items}:
            export.note(f'changed images, drawn without "{second.name}" until `eyeline confirm`')
            others.pop(image_id, None)

    def render(item: ExportedImage) -> OutputFile:
        pixels = export.project.pixels(item.image)
        canvas = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)) if pixels.ndim == 2 else pixels.copy()
        for faces, is_second in ((item.faces, False), (others.get(item.image.id, []), True)):
            is_label = export.layer.is_run == is_second
            layer = second if second and is_second else export.layer
            for face in faces:
                colour = IGNORED_COLOUR if face.ignored else LABEL_COLOUR if is_label else ESTIMATE_COLOUR
                _draw(canvas, face, layer.scheme, colour, is_label)
        suffix = ".jpg" if max(canvas.shape[:2]) <= _LONGEST_JPEG_SIDE else ".png"
        return item.file(export.stem(item) + suffix, encoded(canvas, suffix))

    return (output for _, output in export.rendered(render))


FORMAT = Format(
    "overlays",
    "Images with labels and estimates drawn on",
    per_image=True,
    has_images=True,
    holds=Holds.EVERYTHING,
    write=_write,
)

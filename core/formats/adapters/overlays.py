"""Images or videos with their labels drawn on in green, and estimates in orange."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import cv2
import numpy as np

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, ExportedImage, encoded
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling.tracks.clip import RATE_OF_STILLS, Clip, clips_with
from eyeline.core.labelling.tracks.tracks import with_tracks
from eyeline.core.scheme import Scheme
from eyeline.core.store.records import Layer, Marks
from eyeline.core.strokes import strokes_of

_LONGEST_JPEG_SIDE = 65_500
LABEL_COLOUR, ESTIMATE_COLOUR, IGNORED_COLOUR = (0, 220, 130), (255, 150, 0), (160, 160, 160)
_FRACTION_BITS = 4


def _draw(
    canvas: Pixels, face: Face, scheme: Scheme, colour: tuple[int, int, int], text_above: bool, name: str
) -> None:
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
    angle = face.tilt if face.is_profile else face.roll
    if text := " ".join(filter(None, (name, "" if angle is None else f"{angle:+z.1f}"))):
        scale, font = max(0.35, size / 260), cv2.FONT_HERSHEY_SIMPLEX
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


def _second_faces(export: ExportContext, second: Layer | None) -> dict[int, list[Face]]:
    if not second or second == export.layer:
        return {}
    faces = export.project.all_faces(second)
    for image_id in export.project.unconfirmed_ids(second) & {item.image.id for item in export.items}:
        export.note(f'changed images, drawn without "{second.name}" until `eyeline confirm`')
        faces.pop(image_id, None)
    return faces


def _drawn(
    export: ExportContext,
    item: ExportedImage,
    second: Layer | None,
    others: Mapping[int, list[Face]],
    names: bool,
) -> Pixels:
    pixels = export.project.pixels(item.image)
    canvas = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)) if pixels.ndim == 2 else pixels.copy()
    for faces, is_second in ((item.faces, False), (others.get(item.image.id, []), True)):
        is_label = export.layer.is_run == is_second
        layer = second if second and is_second else export.layer
        for face in faces:
            colour = IGNORED_COLOUR if face.ignored else LABEL_COLOUR if is_label else ESTIMATE_COLOUR
            _draw(canvas, face, layer.scheme, colour, is_label, face.person if names else "")
    return canvas


def _write(export: ExportContext) -> Iterator[OutputFile]:
    others = _second_faces(export, second := _second_layer(export))

    def render(item: ExportedImage) -> OutputFile:
        canvas = _drawn(export, item, second, others, names=False)
        suffix = ".jpg" if max(canvas.shape[:2]) <= _LONGEST_JPEG_SIDE else ".png"
        return item.file(export.stem(item) + suffix, encoded(canvas, suffix))

    return (output for _, output in export.rendered(render))


def _write_videos(export: ExportContext) -> Iterator[OutputFile]:
    """Frames without faces are written too, and one that is left out lets the one before stay on show."""
    from eyeline.core.video.writer import ClipWriter  # PyAV loads only for video

    chosen = [image for image in export.everything if image.id not in export.omitted]
    if not (clips := clips_with(export.project, chosen, export.everything)):
        raise EyelineError("overlays-video needs a video, or numbered images used as a clip (--numbered).")
    given = {item.image.id: item for item in export.items}
    items = {
        name: [
            given.get(f.id) or ExportedImage(f, f.path, [], Marks(), {})
            for f in clip.frames
            if f.id not in export.omitted
        ]
        for name, clip in clips.items()
    }
    export.items = [item for each in items.values() for item in each]
    export.note("images that are in no clip, left out", len(chosen) - len(export.items))
    others = _second_faces(export, second := _second_layer(export))
    others = with_tracks(export.project, second, clips.values(), others) if second and others else others
    done = 0
    for name, clip in clips.items():
        writer, ids = ClipWriter(1 / _usual_duration(clip)), [item.image.id for item in items[name]]
        for item, start, end in zip(
            items[name], *_spans(clip, ids, export.project.sampling.every), strict=True
        ):
            export.progress.report(done := done + 1, len(export.items))
            try:
                writer.add(_drawn(export, item, second, others, names=True), start, end)
            except ImageError:
                export.omitted.add(item.image.id)
                export.note("frames that are unreadable, left out")
        if video := writer.finish():
            path = name.removeprefix(export.prefix)
            yield OutputFile(path if path.lower().endswith(".mp4") else f"{path}.mp4", video, ids)


def _usual_duration(clip: Clip) -> float:
    gaps = np.diff(clip.times)
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 1 / RATE_OF_STILLS


def _spans(clip: Clip, ids: Sequence[int], every: int) -> tuple[list[float], list[float]]:
    """When each of these frames starts and ends, from the first of them."""
    places, times = (
        clip.places_of(np.array(ids)),
        np.append(clip.times, clip.times[-1] + _usual_duration(clip)),
    )
    bounds = (times[[*places, min(places[-1] + every, len(clip.frames))]] - times[places[0]]).tolist()
    return bounds[:-1], bounds[1:]


FORMAT = Format(
    "overlays",
    "Images with labels and estimates drawn on",
    per_image=True,
    has_images=True,
    holds=Holds.EVERYTHING,
    write=_write,
)
VIDEO_FORMAT = Format(
    "overlays-video",
    "Videos with labels and estimates drawn on",
    per_image=True,
    has_images=True,
    holds=Holds.EVERYTHING,
    write=_write_videos,
)

"""Images or videos with their labels drawn on in green, and estimates in orange."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, ExportedImage, encoded
from eyeline.core.formats.face_drawing import Drawn, draw_faces
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.labelling.tracks.clip import RATE_OF_STILLS, Clip, clips_with
from eyeline.core.labelling.tracks.tracks import with_tracks
from eyeline.core.store.records import Layer, Marks

_LONGEST_JPEG_SIDE = 65_500
_NO_ROOM = "captions that would cover another, left out"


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
) -> tuple[Pixels, int]:
    """The picture, and the number of captions that found no room on it."""
    pixels = export.project.pixels(item.image)
    canvas = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)) if pixels.ndim == 2 else pixels.copy()
    drawn = []
    for faces, is_second in ((item.faces, False), (others.get(item.image.id, []), True)):
        layer = second if second and is_second else export.layer
        is_estimate = export.layer.is_run != is_second
        drawn += [Drawn(face, layer.scheme, is_estimate, face.person if names else "") for face in faces]
    return canvas, draw_faces(canvas, drawn)


def _write(export: ExportContext) -> Iterator[OutputFile]:
    others = _second_faces(export, second := _second_layer(export))

    def render(item: ExportedImage) -> tuple[OutputFile, int]:
        canvas, uncaptioned = _drawn(export, item, second, others, names=False)
        suffix = ".jpg" if max(canvas.shape[:2]) <= _LONGEST_JPEG_SIDE else ".png"
        return item.file(export.stem(item) + suffix, encoded(canvas, suffix)), uncaptioned

    for _, (output, uncaptioned) in export.rendered(render):
        export.note(_NO_ROOM, uncaptioned)
        yield output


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
        ids, path = [item.image.id for item in items[name]], name.removeprefix(export.prefix)
        spans = zip(items[name], *_spans(clip, ids, export.project.sampling.every), strict=True)
        with (
            tempfile.TemporaryDirectory(prefix="eyeline-") as folder,
            closing(ClipWriter(video := Path(folder, "video.mp4"), 1 / _usual_duration(clip))) as writer,
        ):
            for item, start, end in spans:
                export.progress.report(done := done + 1, len(export.items))
                try:
                    canvas, uncaptioned = _drawn(export, item, second, others, names=True)
                    export.note(_NO_ROOM, uncaptioned)
                    writer.add(canvas, start, end)
                except ImageError:
                    export.omitted.add(item.image.id)
                    export.note("frames that are unreadable, left out")
            if writer.finish():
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

"""Stopping an import whose angles plainly fit another convention, going by the labels or else by eyenet."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from math import isnan
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.formats.annotation_files import FormatError, Problem
from eyeline.core.formats.checking.sample import spread
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage, StatedPose
from eyeline.core.formats.poses.converting import angles_of
from eyeline.core.geometry.convention_fit import FEWEST_FACES, better_convention, fits_better
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.geometry.plane import scaling
from eyeline.core.matching import match_faces
from eyeline.core.progress import Progress

_IMAGES_FOR_EYENET, _ENOUGH_FACES = 60, 400
_SECONDS = 1.0  # of processor time, for eyenet
_SIDE = 512  # pixels, of the copy that eyenet sees
_FEWEST_RADIANS = 8  # small angles with no unit, to stop an import that nothing else decides

Pairs = list[tuple[StatedPose, Face]]  # with the reference


class OtherConvention(FormatError):
    """The angles are not in ours. `convention` is what they seem to be in."""

    def __init__(self, file: Path, reason: str, convention: Convention) -> None:
        super().__init__(file, reason)
        self.convention = convention


def check_angles(
    context: ImportContext,
    entries: list[ImportedImage],
    labels: Mapping[int, list[Face]],
    source: Path,
    progress: Progress,
) -> None:
    """For faces that are in their places. Where the user names a convention, a misfit is only a warning."""
    are_degrees = False
    for name, pairs in _references(context, entries, labels, progress) if context.options.check else ():
        kinds = Counter((pose.convention, len(pose.values)) for pose, _ in pairs)
        [((stated, size), _)] = kinds.most_common(1)
        pairs = [pair for pair in pairs if (pair[0].convention, len(pair[0].values)) == (stated, size)]
        given, reference = [pose.values for pose, _ in pairs], [angles_of(face) for _, face in pairs]
        if misfit := better_convention(given, reference, stated):
            if not pairs[0][0].is_assumed:
                context.warnings.append(Problem(source, "", misfit.advice(name)))
                return
            reason = f"{misfit.advice(name)}. Add that option, or --angles=eyeline if they are Eyeline's own."
            raise OtherConvention(source, reason, misfit.convention)
        if context.maybe_radians and stated == OURS:
            are_degrees |= fits_better(given, reference, OURS, Convention.parse("radians"))
    if context.maybe_radians and not are_degrees:
        reason = (
            "its angles may be radians. Add --angles=radians or --angles=degrees, "
            'or end their columns\' names with "(rad)" or "(deg)"'
        )
        if context.maybe_radians >= _FEWEST_RADIANS:
            raise OtherConvention(source, f"{reason}.", Convention.parse("eyeline,radians"))
        context.warnings.append(Problem(source, "", f"{reason}. They were read as degrees"))


def sample_of(entries: list[ImportedImage], labelled: Container[int]) -> list[ImportedImage]:
    """Enough of those on labelled images to judge their angles."""
    some = spread([entry for entry in entries if entry.faces and entry.image.id in labelled], _ENOUGH_FACES)
    counts = list(accumulate(len(entry.faces) for entry in some))
    return some[: bisect_left(counts, _ENOUGH_FACES) + 1]


def _references(
    context: ImportContext, entries: list[ImportedImage], labels: Mapping[int, list[Face]], progress: Progress
) -> Iterator[tuple[str, Pairs]]:
    """Labels with only a roll come after eyenet, which can judge every angle."""
    posed = [entry for entry in entries if any(face.id in context.poses for face in entry.faces)]
    with_labels = _pairs(context, ((entry, labels[entry.image.id]) for entry in sample_of(posed, labels)))
    may_be_turned = any(pose.is_assumed and _has_turn(pose) for pose in context.poses.values())
    labels_turn = sum(face.has_pose for _, face in with_labels) >= FEWEST_FACES
    has_roll = any(face.roll is not None for _, face in with_labels)
    if not labels_turn and not context.is_our_export and (may_be_turned or not has_roll):
        assumed = [entry for entry in posed if any(_is_assumed(context, face) for face in entry.faces)]
        if len(pairs := _pairs(context, _found(context, assumed, progress))) >= FEWEST_FACES:
            yield "eyenet's", pairs
    if len(with_labels) >= FEWEST_FACES:
        yield "the labels", with_labels


def _has_turn(pose: StatedPose) -> bool:
    return not all(map(isnan, pose.values[:2]))


def _is_assumed(context: ImportContext, face: Face) -> bool:
    return face.id in context.poses and context.poses[face.id].is_assumed


def _pairs(context: ImportContext, images: Iterable[tuple[ImportedImage, Sequence[Face]]]) -> Pairs:
    pairs: Pairs = []
    for entry, references in images:
        for reference, face in match_faces(references, entry.faces):
            if reference and face and not reference.ignored and face.id in context.poses:
                pairs.append((context.poses[face.id], reference))
        if len(pairs) >= _ENOUGH_FACES:
            break
    return pairs


def _found(
    context: ImportContext, entries: list[ImportedImage], progress: Progress
) -> Iterator[tuple[ImportedImage, list[Face]]]:
    """As many as there is time for."""
    if sum(len(entry.faces) for entry in entries) < FEWEST_FACES:
        return
    from eyeline.core.estimators.eyenet.estimator import Eyenet

    eyenet, start = Eyenet(), time.process_time()
    for entry in spread(entries, _IMAGES_FOR_EYENET):
        progress.check()
        if time.process_time() - start > _SECONDS:
            return
        with suppress(EyelineError):  # the import reports images that cannot be read
            pixels = context.project.pixels(entry.image, _SIDE)
            to_full_size = scaling(max(context.size_of(entry.image)) / max(pixels.shape[:2]))
            yield entry, [face.transformed(to_full_size) for face in eyenet.estimate(pixels).faces]

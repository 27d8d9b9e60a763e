"""The protocol behind a table of methods, in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import count
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.significance import RESAMPLES
from eyeline.core.geometry.conventions import AFLW2000, AFLW2000_MOST_DEGREES, Convention
from eyeline.core.matching import REACH_IN_IPDS, REACH_IN_SIZES
from eyeline.core.reporting import basis
from eyeline.core.reporting.methods.columns import MethodColumn, beyond_aflw2000, missed_faces, scored_faces
from eyeline.core.store.records import TRUTH
from eyeline.core.wording import count_of, listed, profiles_text

_AXES = {"x": "pitch", "y": "yaw", "z": "roll"}
_SHARES = {"failures", "eyes_within_005", "precision", "recall"}


def caption_of(
    set_name: str,
    evaluation: Evaluation,
    methods: Mapping[str, str],
    columns: Sequence[MethodColumn],
    convention: Convention,
) -> str:
    """`methods` gives the row's name for each layer's."""
    keys, names = {column.key for column in columns}, list(methods.values())
    sentences = [
        *_faces(set_name, evaluation, keys, convention),
        *_measures(evaluation, keys, convention),
        *_fairness(evaluation, names, columns),
        *_intervals(evaluation, columns),
        *_times(evaluation, keys),
    ]
    if any(any(column.best) for column in columns):
        sentences.append("The best value in each column is bold, which is no test of significance.")
    return " ".join(sentences)


def _faces(set_name: str, evaluation: Evaluation, keys: set[str], convention: Convention) -> Iterator[str]:
    pairs, where = evaluation.pairs, evaluation.scope.where.text
    kind = "face" if evaluation.truth.is_run else "assisted label" if evaluation.assisted else "labelled face"
    layer = "" if evaluation.truth.name == TRUTH else f" in the layer {evaluation.truth.name}"
    passing = f" with {where}" if where else ""
    yield f"Results on {set_name}: {count_of(count(scored_faces(pairs)), kind)}{layer}{passing}."

    left_out, beyond = basis.faces_left_out(evaluation), beyond_aflw2000(pairs)
    limit = f"with an angle beyond ±{AFLW2000_MOST_DEGREES}°"
    scored_beyond = count(beyond & scored_faces(pairs))
    if keys & {"pitch", "roll"} and convention.keeps_angles_apart and pairs.profiles.any():
        left_out.append(profiles_text(count(pairs.profiles)))
    if "yaw" in keys and replace(convention, radians=False) == AFLW2000 and scored_beyond:
        left_out.append(f"the angles of {count_of(scored_beyond, 'face')} {limit}")
    yield f"Left out: {', '.join(left_out) or 'none'}."
    if (beyond & pairs.has(Outcome.IGNORED)).any() and not scored_beyond:
        yield f"Faces {limit} are ignored, as in AFLW2000's protocol."


def _measures(evaluation: Evaluation, keys: set[str], convention: Convention) -> Iterator[str]:
    if keys & set(_AXES.values()):
        order = ", ".join(_AXES[axis] for axis in convention.order)
        name = {"eyeline": "Eyeline", str(AFLW2000): "AFLW2000"}.get(str(convention), str(convention))
        yield f"Angles are mean absolute errors, in the convention of {name} (rotation order {order})."
        partial = (
            p.rows("roll_error").any() and not p.rows("geodesic").any() for p in evaluation.pairs_by_layer
        )
        if not convention.keeps_angles_apart and any(partial):
            yield "It takes all three angles, so a method that gives only roll has no figure."
    if "geodesic" in keys:
        yield "The geodesic error is the angle of the one turn from the true pose to the estimate."
    if keys & {"nme", "failures"} and (points := evaluation.scope.points):
        yield basis.point_basis(evaluation)
        yield f"Failures and AUC are at an NME of {100 * points.failure_limit:g}%."
    if keys & {"eye_error", "eyes_within_005"}:
        yield "The eye error is the worse eye's distance from its label, over the distance between the eyes."
    if "recall" in keys:
        yield (
            f"A face is found if an estimate's centre lies within {REACH_IN_IPDS:g} eye distances of it or, "
            f"if it has a box of its own or lacks an eye, within {REACH_IN_SIZES:g} of its size. "
            "Overlap is not measured."
        )
    if "precision" in keys:
        yield "Precision and F1 are on the images whose faces are all labelled."


def _fairness(evaluation: Evaluation, names: Sequence[str], columns: Sequence[MethodColumn]) -> Iterator[str]:
    missed = [missed_faces(pairs) for pairs in evaluation.pairs_by_layer]
    if any(missed):
        yield f"Faces missed: {listed(f'{n:,} by {name}' for name, n in zip(names, missed, strict=True))}."
    else:
        yield "No face was missed."
    titles = defaultdict(list)
    for column in columns:
        if column.faces:
            titles[column.faces].append(column.title if column.title.isupper() else column.title.lower())
    if titles:
        counts = (f"{faces:,} for {listed(each)}" for faces, each in titles.items())
        faces = f"the {count_of(min(titles), 'face')}" if len(titles) == 1 else "the faces"
        who = "every method in the column" if len(names) > 1 else names[0]
        each = f" ({'; '.join(counts)})" if len(titles) > 1 else ""
        yield f"Mean errors are on {faces} that {who} answered for{each}."
    if any(column.key in ("failures", "eyes_within_005") for column in columns):
        yield "Shares are of all faces that have that label, and a miss counts as wrong."
    if any(value is None for c in columns if c.key != "ms_per_face" for value, _ in c.cells):
        yield "A dash marks a figure that the method's answers do not give."


def _intervals(evaluation: Evaluation, columns: Sequence[MethodColumn]) -> Iterator[str]:
    ranged = [column for column in columns if any(interval for _, interval in column.cells)]
    ways = []
    if any(column.faces for column in ranged):
        ways.append(f"a bootstrap of the means with {RESAMPLES:,} resamples")
    if any(column.key in _SHARES for column in ranged):
        ways.append("Wilson's method for shares")
    if ways:
        yield f"Ranges are 95% intervals, by {listed(ways)}."
    yield from basis.cautions(evaluation)


def _times(evaluation: Evaluation, keys: set[str]) -> Iterator[str]:
    if "ms_per_face" in keys:
        yield "Time is the median over images of an image's time, without loading, per labelled face."
    if not all(layer.estimator for layer in evaluation.layers):
        yield "Imported answers have no time."

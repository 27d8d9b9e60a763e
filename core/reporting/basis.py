"""The sentences that go with the figures: what they rest on, what is left out, and what to do next."""

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import PointFigures, count
from eyeline.core.evaluation.significance import FEWEST_CLUSTERS
from eyeline.core.wording import (
    ALL_TRAINED,
    HOW_TO_CONFIRM,
    count_of,
    listed,
    profiles_text,
    unconfirmed_text,
    unknown_training_text,
)

NO_PRECISION = "Faces chosen by a value have no precision or F1, since a false positive has no true face."


def basis_and_advice(evaluation: Evaluation) -> str:
    return f"{basis(evaluation)} {advice(evaluation)}".rstrip()


def basis(evaluation: Evaluation) -> str:
    """What the figures rest on, and what was left out."""
    figures, omitted = evaluation.figures(), faces_left_out(evaluation)
    independent = "face" if evaluation.truth.is_run or evaluation.compares_people else "independent label"
    kind = "assisted label" if evaluation.assisted else independent
    if figures.left_out.profiles:
        omitted.append(profiles_text(figures.left_out.profiles))
    if unlabelled := figures.left_out.unlabelled:
        noun = "unmatched face" if evaluation.compares_people else "unmatched estimate"
        omitted.append(f"{count_of(unlabelled, noun)} on images not marked done")
    where = f" with {evaluation.scope.where.text}" if evaluation.scope.where.text else ""
    text = f"On {count_of(figures.faces, kind)} in {evaluation.truth.name}{where}."
    text += f" Left out: {', '.join(omitted) or 'nothing'}."
    return " ".join(filter(None, [text, point_basis(evaluation), *cautions(evaluation), _unlike(evaluation)]))


def _between_people(evaluation: Evaluation) -> list[str]:
    found = ["People are compared, so all their labels count, assisted ones too."]
    if assisted := evaluation.assisted_included:
        found.append(
            f"On {count_of(assisted, 'face')}, a label began as an estimate. "
            "Two people who accept the same proposal agree better than they would unaided."
        )
    for a, b in evaluation.merged:
        found.append(f"{a.name} was merged from {b.name}, so the two are not independent.")
    if not evaluation.merged and (copies := evaluation.copies_included):
        found.append(
            f"On {count_of(copies, 'face')}, one label began as a copy of the other, "
            "so the two are not independent."
        )
    return found


def _unlike(evaluation: Evaluation) -> str:
    first, *others = (pairs.misses[pairs["has_truth"]] for pairs in evaluation.pairs_by_layer)
    if all((each == first).all() for each in others):
        return ""
    return (
        "The layers miss different faces, and each one's errors are on those that it found. "
        "The paired rows and the table of methods compare them on the same faces."
    )


def faces_left_out(evaluation: Evaluation) -> list[str]:
    """A phrase for each reason why true faces are in no figure."""
    left_out = evaluation.figures().left_out
    by = "every compared layer" if len(evaluation.layers) > 1 else evaluation.layers[0].name
    not_yet = "labelled in" if evaluation.compares_people else "processed by"
    reasons = (
        (left_out.filtered, "face", " by the filter"),
        (left_out.trained_on, "face", " on pictures that trained the model"),
        (left_out.assisted, "assisted label", " (scored apart)"),
        (left_out.assisted_poses, "assisted pose", " (scored apart)"),
        (left_out.pending, "face", f" on images not yet {not_yet} {by}"),
        (left_out.failed, "face", " on images that failed or are missing"),
        (left_out.ignored, "ignored face", ""),
    )
    parts = [count_of(count, noun) + why for count, noun, why in reasons if count]
    if left_out.unconfirmed_images:
        parts.insert(0, unconfirmed_text(left_out.unconfirmed, left_out.unconfirmed_images))
    return parts


def point_basis(evaluation: Evaluation) -> str:
    """Empty where the layers share only eyes."""
    if not (points := evaluation.scope.points):
        return ""
    figures = evaluation.figures().points
    text = f"NME is over {points.normaliser.words}, on {count_of(len(points), 'shared point')}"
    return f"{text}{_points_left_out(figures) if figures else ''}."


def cautions(evaluation: Evaluation) -> list[str]:
    """Sentences on how far the figures and their intervals can be trusted."""
    found = [
        unknown_training_text(layer.name)
        for layer, pairs in zip(evaluation.layers, evaluation.pairs_by_layer, strict=True)
        if (pairs.labels() & pairs["maybe_trained"]).any()
    ]
    if evaluation.compares_people:
        found += _between_people(evaluation)
    layers = zip(evaluation.layers, evaluation.pairs_by_layer, strict=True)
    if names := [layer.name for layer, pairs in layers if pairs.borrowed]:
        takes, it_has = ("takes", "it has") if len(names) == 1 else ("take", "they have")
        lack = f"{it_has} no eye or detection scores"
        found.append(f"{listed(names)} {takes} each face's place from the labels, so {lack}.")
    if clusters := evaluation.figures().clusters:
        among = f"{clusters.count:,} {'clip or person' if clusters.count == 1 else 'clips or people'}"
        if clusters.are_enough:
            found.append(f"Intervals resample {among}, each as a whole.")
        else:
            found.append(
                f"The faces come from {among}: too few for an interval, "
                f"which takes {FEWEST_CLUSTERS} of a similar size."
            )
    return found


def _points_left_out(points: PointFigures) -> str:
    kinds = (
        (points.hidden_points + points.absent_points, "true point", " hidden or absent"),
        (points.faces_without_points, "face", " without points"),
        (points.faces_without_normaliser, "face", " without that length"),
    )
    parts = [count_of(number, noun) + why for number, noun, why in kinds if number]
    return f", and leaves out {', '.join(parts)}" if parts else ""


def advice(evaluation: Evaluation) -> str:
    """What to do when a headline figure cannot be computed or may mislead; otherwise empty."""
    figures, left_out = evaluation.figures(), evaluation.figures().left_out
    truth, names = evaluation.truth.name, " and ".join(layer.name for layer in evaluation.layers)
    if not figures.faces:
        if left_out.pending and evaluation.compares_people:
            return f"No image is labelled in both {truth} and {names}. Deal some images to both people."
        if left_out.pending:
            return f"No labelled image has been processed by {names} yet. Run it on them."
        if left_out.trained_on:
            return ALL_TRAINED
        if left_out.filtered and not (left_out.assisted or left_out.failed or left_out.unconfirmed):
            return "No label that could be scored passes the filter."
        if left_out.unconfirmed_images:
            return f"The faces to score are unconfirmed, since their images changed. {HOW_TO_CONFIRM}"
        if evaluation.assisted and evaluation.compares_people:
            return "Between people, assisted labels are not scored apart. Choose the independent labels."
        if evaluation.assisted:
            return "No label here was accepted from an estimator. Choose the independent labels."
        if left_out.assisted:
            return "Every label is assisted, so none can grade an estimator. Label a random sample blind."
        if left_out.failed:
            return "Every labelled image failed. Check that the files can be read."
        return f'The layer "{truth}" has no labels to score. Click the eyes of some faces, or import some.'
    if left_out.assisted > figures.faces:
        return "Most labels are assisted, and the rest may be the hard faces. Label a random sample blind."
    if not figures.matched:
        return (
            "No estimate lies near a label, so there are no errors to measure. "
            "Check that the labels fit these images, or try other settings."
        )
    if (
        figures.points
        and 2 * count(evaluation.pairs.matches & evaluation.pairs["mirrored"]) > figures.matched
    ):
        return "On most faces the two layers number their points as mirror images. Check which side is left."
    if evaluation.pairs.chosen:
        return NO_PRECISION
    if figures.precision is None and not figures.borrowed:
        which = "with assisted labels" if evaluation.assisted else "whose faces are all labelled"
        how = " unassisted" if left_out.assisted else ""
        return f"Precision and F1 need images {which}{how} and marked done."
    return ""

"""Why Level 2 accepted or rejected a candidate, in words."""

from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.estimators.sweep.replay import Subject
from eyeline.core.estimators.sweep.sequence import SHORT_RUN, span
from eyeline.core.estimators.sweep.trace import Decision
from eyeline.core.geometry.plane import wrap


def explain(subject: Subject, verdict: Verdict) -> str:
    parts = _opening(subject, verdict), _reason(verdict), _roll(subject, verdict), *_caveats(subject, verdict)
    return " ".join(filter(None, parts))


def is_preview(verdict: Verdict) -> bool:
    parameters = verdict.crop.parameters
    return (verdict.step, verdict.threshold) != (parameters.step, parameters.threshold)


def _opening(subject: Subject, verdict: Verdict) -> str:
    outcome = "accepted" if verdict.accepted else "rejected"
    if is_preview(verdict):
        return f"Preview: would be {outcome}."
    if subject.candidate is None:
        return f"A marked face. As a candidate of sweep, it would be {outcome}."
    if subject.candidate.outcome is Decision.OUTDONE:
        return "Passed, but gave way to a stronger face at this place."
    return f"{subject.candidate.outcome.capitalize()}."


def _reason(verdict: Verdict) -> str:
    count = len(verdict.run)
    if not count:
        return f"The detector found no face at any of the {len(verdict.angles)} angles."
    hits = f"{count} hits in a row give" if count > 1 else "A run of one hit gives"
    against = "which reaches" if verdict.accepted else "short of"
    return (
        f"{hits} a confidence of {verdict.confidence:g}°, {against} the threshold of {verdict.threshold:g}°."
    )


def _roll(subject: Subject, verdict: Verdict) -> str:
    if not (verdict.accepted and verdict.found):
        return ""
    roll, truth = verdict.found.roll, subject.truth.tilt if subject.truth else None
    mean = "weighted mean" if verdict.crop.parameters.weighted else "mean"
    error = "" if truth is None else f", {abs(wrap(roll - truth)):.1f}° from the label"
    return f"The {mean} is {roll:+.1f}°{error}."


def _caveats(subject: Subject, verdict: Verdict) -> list[str]:
    caveats = []
    longest = max(map(len, verdict.pattern.split(".")))
    if longest > len(verdict.run):
        rule = (
            f"keeps the first run over {SHORT_RUN:g}°"
            if verdict.confidence > SHORT_RUN and "#" * longest in verdict.pattern[verdict.run.stop :]
            else "skips the hit that follows a short run"
        )
        caveats.append(f"The longest run is {span(longest, verdict.step):g}°, but Algorithm 1 {rule}.")
    if verdict.accepted and (verdict.run.start == 0 or verdict.run.stop == len(verdict.angles)):
        caveats.append("The run meets the end of the sweep, which pulls the mean inwards.")
    if (candidate := subject.candidate) and not is_preview(verdict):
        is_same = candidate.hits == verdict.pattern if candidate.hits else not verdict.is_possible
        if not is_same:
            caveats.append("The run itself saw other hits: the image or OpenCV has changed since.")
    return caveats

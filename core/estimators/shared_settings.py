"""One list of settings for several estimators."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import describe
from eyeline.core.estimators.registry import ONNX, estimator_type, resolve


def stated_angles(estimator: str) -> str:
    """The convention that the file of a MODEL.toml states, if it does."""
    name, settings = resolve(estimator)
    if name != ONNX or "model" not in settings:
        return ""
    from eyeline.core.estimators.own.onnx_model.description import read_description

    return read_description(Path(str(settings["model"])).expanduser()).settings.angles


def share_settings(estimators: Sequence[str], settings: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """For each estimator, the settings that name one of its parameters or presets.

    Among several, each keeps what its own name or its model's file says, such as its convention.
    """
    if len(set(estimators)) == 1:
        return {estimators[0]: dict(settings)}  # its own error lists its parameters

    def takes(name: str, key: str) -> bool:
        estimator, named = resolve(name)
        kind = estimator_type(estimator)
        if key in named or (key == "angles" and stated_angles(name)):
            return False
        return (
            settings[key] in ("default", *kind.presets)
            if key == "preset"
            else key in describe(kind.Parameters)
        )

    shared = {name: {key: settings[key] for key in settings if takes(name, key)} for name in estimators}
    for key, value in settings.items():
        if not any(key in own for own in shared.values()):
            why = " Among several, a model keeps the angles that its file states." if key == "angles" else ""
            raise EyelineError(f"None of the estimators {', '.join(shared)} takes {key}={value}.{why}")
    return shared

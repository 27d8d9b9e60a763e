"""One list of settings for several estimators."""

from collections.abc import Mapping, Sequence

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import describe
from eyeline.core.estimators.registry import estimator_type, resolve


def share_settings(estimators: Sequence[str], settings: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """For each estimator, the settings that name one of its parameters or presets."""
    if len(set(estimators)) == 1:
        return {estimators[0]: dict(settings)}  # its own error lists its parameters

    def takes(name: str, key: str) -> bool:
        kind = estimator_type(resolve(name)[0])
        return (
            settings[key] in ("default", *kind.presets)
            if key == "preset"
            else key in describe(kind.Parameters)
        )

    shared = {name: {key: settings[key] for key in settings if takes(name, key)} for name in estimators}
    for key, value in settings.items():
        if not any(key in own for own in shared.values()):
            raise EyelineError(f"None of the estimators {', '.join(shared)} takes {key}={value}.")
    return shared

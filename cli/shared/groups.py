"""Options that several commands share, declared once as the fields of a dataclass."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import Parameter, signature
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each field of each dataclass that it takes."""
    own = signature(command)
    groups: dict[str, Any] = {
        n: p.annotation for n, p in own.parameters.items() if is_dataclass(p.annotation)
    }
    parameters = [parameter for name, parameter in own.parameters.items() if name not in groups]
    parameters += [each for group in groups.values() for each in signature(group).parameters.values()]
    parameters.sort(key=lambda parameter: parameter.name != "folder")  # it is always the first argument

    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    named = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    flat.__dict__["__signature__"] = own.replace(parameters=named)
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
    flat.__doc__ = command.__doc__
    return flat

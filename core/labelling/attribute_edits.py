"""Defining attributes and setting their values. Each function gives one edit, which the caller applies."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from eyeline.core.attributes import Attribute, Kind, Value, Values, value_text, with_value
from eyeline.core.errors import EyelineError
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.operations.planning import Operation, plan_edit
from eyeline.core.store.edits import AttributeChange, Change, Edit, FaceChange, ImageChange
from eyeline.core.store.filters import Filter, reason_against
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.wording import count_of

_MOST_CHOICES = 1000
_EXAMPLES = 3


class WouldLoseValues(EyelineError):
    """Some values do not fit an attribute's new definition."""


def define_attribute(project: Project, attribute: Attribute) -> Edit:
    return Edit("add attribute", [AttributeChange(None, _checked(project, attribute))])


def change_attribute(project: Project, name: str, changed: Attribute, drop_unfit: bool = False) -> Edit:
    """Rename or retype it, in every layer. A choice that lists no choices takes its values as these.

    Raises WouldLoseValues if some values do not fit, unless `drop_unfit` is set.
    """
    old = attribute_named(project, name)
    values = attribute_values(project, old)
    if changed.kind is Kind.CHOICE and not changed.choices:
        choices = {value_text(value).strip().casefold(): value_text(value) for value in values}
        changed = changed._replace(choices=tuple(sorted(choices.values())))
    new = _checked(project, changed, old)
    converted = {value: _fitted(new, value) if new.holder == old.holder else None for value in set(values)}
    if (unfit := [value for value in values if converted[value] is None]) and not drop_unfit:
        examples = ", ".join(f'"{value_text(value)}"' for value in list(dict.fromkeys(unfit))[:_EXAMPLES])
        raise WouldLoseValues(f"{old.name} would lose {count_of(len(unfit), 'value')}, such as {examples}.")

    def convert(values: Values) -> Values:
        return with_value(with_value(values, old.name, None), new.name, converted[values[old.name]])

    changes = [AttributeChange(old, new), *_value_changes(project, old, convert)]
    return Edit("change attribute", changes if len(changes) > 1 or new != old else [])


def delete_attribute(project: Project, name: str) -> Edit:
    """With its values in every layer. Undo brings them back."""
    old = attribute_named(project, name)
    values = _value_changes(project, old, lambda values: with_value(values, old.name, None))
    return Edit("delete attribute", [*values, AttributeChange(old, None)])


def set_attribute(
    project: Project,
    name: str,
    value: Value | None,
    images: Iterable[Image] | None = None,
    layer: Layer | None = None,
    where: str | None = None,
) -> Edit:
    """On these images (by default all) or on their faces in the layer, as the attribute has it.

    None or "" clears the value.
    """
    operation = value_operation(attribute_named(project, name), value)
    wanted, layer = Filter.parse(project, where), layer or project.layer()
    images = wanted.narrow(project, layer, images).images
    wanted = replace(wanted, on_images=()) if operation.noun == "face" else Filter()
    return plan_edit(project, operation, images, layer=layer, where=wanted).edit


def value_operation(attribute: Attribute, given: Value | None) -> Operation:
    """Raises EyelineError if the value does not fit."""
    set_value = on_faces.set_value if attribute.holder == "face" else on_images.set_value
    return set_value(attribute, parsed(attribute, given))


def parsed(attribute: Attribute, given: Value | None) -> Value | None:
    return None if given is None or not value_text(given).strip() else attribute.parse(given)


def next_value(attribute: Attribute, value: Value | None) -> Value | None:
    """What its key gives: a flag toggles, and a choice steps on, from the last to none."""
    if attribute.kind is Kind.FLAG:
        return not value
    steps = [*attribute.choices, None]
    return (
        steps[(steps.index(value) + 1) % len(steps)]
        if isinstance(value, str) and value in steps
        else steps[0]
    )


def attribute_named(project: Project, name: str) -> Attribute:
    attributes = {each.name: each for each in project.attributes()}
    if name not in attributes:
        raise EyelineError(
            f'There is no attribute "{name}". The project has: {", ".join(attributes) or "none"}.'
        )
    return attributes[name]


def attribute_values(project: Project, attribute: Attribute) -> list[Value]:
    """Every value that it has, in any layer."""
    held: Iterable[Values] = project.all_image_attributes().values()
    if attribute.holder == "face":
        images = (some for layer in project.layers() for some in project.all_face_attributes(layer).values())
        held = (values for some in images for values in some)
    return [values[attribute.name] for values in held if attribute.name in values]


def _value_changes(project: Project, of: Attribute, convert: Callable[[Values], Values]) -> Iterator[Change]:
    def differs(values: Values) -> bool:
        if of.name not in values:
            return False
        before, after = values[of.name], convert(values).get(of.name)
        return before != after or type(before) is not type(after)  # True equals 1.0

    if of.holder == "image":
        held = project.all_image_attributes()
        yield from (ImageChange(id_, each, convert(each)) for id_, each in held.items() if differs(each))
        return
    for layer in project.layers():
        ids = [id_ for id_, some in project.all_face_attributes(layer).items() if any(map(differs, some))]
        for id_, faces in project.all_faces(layer, ids).items():
            for face in (face for face in faces if differs(face.attributes)):
                yield FaceChange(layer.id, id_, face, replace(face, attributes=convert(face.attributes)))


def _fitted(attribute: Attribute, value: Value) -> Value | None:
    try:
        return attribute.parse(value)
    except EyelineError:
        return None


def _checked(project: Project, attribute: Attribute, old: Attribute | None = None) -> Attribute:
    """A name that came with imported data may stay, even if it could not be chosen."""
    name, kind = attribute.name.strip(), Kind(attribute.kind)
    choices = tuple(filter(None, map(str.strip, attribute.choices))) if kind is Kind.CHOICE else ()
    if not (old and name == old.name) and (reason := reason_against(name)):
        raise EyelineError(reason)
    if attribute.holder not in ("face", "image"):
        raise EyelineError(f'An attribute belongs to a "face" or an "image", not "{attribute.holder}".')
    for other in (each for each in project.attributes() if each != old):
        if other.name.casefold() == name.casefold():
            raise EyelineError(f'There is already an attribute named "{other.name}".')
        if attribute.shortcut and other.shortcut.casefold() == attribute.shortcut.casefold():
            raise EyelineError(f"The key {attribute.shortcut} already sets {other.name}.")
    if kind is Kind.CHOICE and not 0 < len(choices) <= _MOST_CHOICES:
        raise EyelineError(f"A choice needs from 1 to {_MOST_CHOICES:,} values to choose from.")
    if len({choice.casefold() for choice in choices}) < len(choices):
        raise EyelineError(f"The choices of {name} must differ in more than their case.")
    return attribute._replace(name=name, kind=kind, choices=choices)

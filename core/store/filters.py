"""The one filter, as in `split=test, glasses=1, size>40`, which narrows lists, runs, figures and exports."""

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from eyeline.core.attributes import Attribute, Kind, Value, Values, value_text
from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, SIDES, Face
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.core.wording import count_of

_IMAGES_AT_ONCE = 2000  # bounds the memory that faces with many points take
# What csv files write or recognise, besides the built-in fields.
_COLUMNS = (
    *("x", "y", "time", "own_box", "review", "eyes_source", "pose_source", "hidden", "eyeline"),
    *("source", "score", "notes", "trained_on", "angle_convention"),
    *(f"{side}_eye_{part}" for side in SIDES for part in ("x", "y", "hidden")),
    *("file", "file_name", "file_path", "image_name", "image_file", "image_path", "path", "photo"),
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r'\s*("[^"]+"|[^"=!<>~,]+?)\s*(!=|<=|>=|==?|<|>|~)((?:"[^"]*"|[^",])*)(?:,|$)')
_MISTYPED = re.compile(r"^'.*'$|[\s&;].*[=<>~]")
_ALTERNATIVE = re.compile(r'(?:^|\|)\s*(?:"([^"]*)"|([^|]*))')

Faces = dict[int, list[Face]]


class ImageFacts(NamedTuple):
    """What a filter can ask of an image, in one layer."""

    image: Image
    attributes: Values
    marks: Marks
    faces: int


class Gap(NamedTuple):
    """How a face differs from the same face in another layer. It is empty where that layer does not say."""

    other: Face | None = None
    disagreement: float | None = None  # in percent of the eye distance; infinite if the other has no face
    pose_disagreement: float | None = None  # in degrees


class Field(NamedTuple):
    """An attribute or a built-in value. `read` takes a Face or ImageFacts, as the holder says, or a Gap."""

    attribute: Attribute
    read: Callable[[Any], Value | None]
    is_of_gap: bool = False


class Condition(NamedTuple):
    field: Field
    holds_for: Callable[[Value | None], bool]

    def __call__(self, subject: Face | ImageFacts | Gap) -> bool:
        return self.holds_for(self.field.read(subject))


class Narrowed(NamedTuple):
    images: list[Image]
    notes: list[str]  # what was left out


@dataclass(frozen=True)
class Filter:
    """All of its conditions must hold. The empty one passes everything."""

    text: str = ""
    on_images: tuple[Condition, ...] = ()
    on_faces: tuple[Condition, ...] = ()
    on_gaps: tuple[Condition, ...] = ()

    @staticmethod
    def parse(project: Project, text: str | None, compares: bool = False) -> "Filter":
        """`compares` if faces will come with their Gap from another layer."""
        conditions, rest = [], (text or "").strip()
        while rest:
            if not (found := _CONDITION.match(rest)):
                raise EyelineError(f'"{rest}" is no condition. Write one such as split=test or size>40.')
            field = field_named(project, found[1].strip('"'), compares)
            conditions.append(_condition(field, found[2], found[3]))
            rest = rest[found.end() :].strip()
        on_gaps = tuple(c for c in conditions if c.field.is_of_gap)
        on = {
            holder: tuple(c for c in conditions if c.field.attribute.holder == holder and c not in on_gaps)
            for holder in ("image", "face")
        }
        return Filter((text or "").strip(), on["image"], on["face"], on_gaps)

    @staticmethod
    def of_person(name: str) -> "Filter":
        """Exactly this name, whatever signs it holds."""
        return Filter(
            f'person="{name}"', on_faces=(Condition(_BUILT_IN["person"], lambda each: each == name),)
        )

    @staticmethod
    def is_meant_by(text: str) -> bool:
        """As opposed to plain words to search for."""
        return any(sign in text for sign in "=<>~")

    def passes(self, face: Face, gap: Gap | None = None) -> bool:
        """The conditions on faces alone."""
        if self.on_gaps and not all(condition(gap or Gap()) for condition in self.on_gaps):
            return False
        return all(condition(face) for condition in self.on_faces)

    def images(self, project: Project, layer: Layer, among: Iterable[Image] | None = None) -> list[Image]:
        """Those that pass. Under a condition on faces, that takes a face in the layer that passes."""
        return self._passing(project, layer, project.images() if among is None else list(among))[0]

    def narrow(
        self, project: Project, layer: Layer, among: Iterable[Image] | None = None, given: Faces | None = None
    ) -> Narrowed:
        """As `images`, for work that says what it leaves out, and cannot go on with nothing.

        The faces that are `given`, by image id, are judged instead of the stored ones.
        """
        among = project.images() if among is None else list(among)
        if not self.text:
            return Narrowed(among, [])
        (images, faces), counts = self._passing(project, layer, among, given), project.face_counts(layer)
        if not images:
            judged = f' Conditions on faces are read from "{layer.name}".' if self.on_faces else ""
            raise EyelineError(f'The filter "{self.text}" leaves no image of {len(among):,}.{judged}')
        all_faces = sum(counts.get(image.id, 0) for image in among)
        if faces is None:
            faces = sum(counts.get(image.id, 0) for image in images)
        left_out = f"{len(among) - len(images):,} of {count_of(len(among), 'image')}"
        if all_faces:
            left_out += f' and {all_faces - faces:,} of {count_of(all_faces, "face")} in "{layer.name}"'
        return Narrowed(images, [f'The filter "{self.text}" leaves out {left_out}.'])

    def _passing(
        self, project: Project, layer: Layer, images: list[Image], given: Faces | None = None
    ) -> tuple[list[Image], int | None]:
        """The images and, under a condition on faces, how many of their faces pass."""
        if self.on_images:
            facts = image_facts(project, layer, images)
            for condition in self.on_images:
                facts = [each for each in facts if condition(each)]
            images = [each.image for each in facts]
        if not self.on_faces:
            return images, None
        counts: dict[int, int] = {}
        for start in range(0, len(images), _IMAGES_AT_ONCE):
            ids = [image.id for image in images[start : start + _IMAGES_AT_ONCE]]
            faces = project.all_faces(layer, ids) if given is None else {i: given.get(i, []) for i in ids}
            counts |= {image_id: sum(map(self.passes, some)) for image_id, some in faces.items()}
        return [image for image in images if counts.get(image.id)], sum(counts.values())


def image_facts(project: Project, layer: Layer, images: Iterable[Image]) -> list[ImageFacts]:
    values, marks, counts = (
        project.all_image_attributes(),
        project.all_marks(layer),
        project.face_counts(layer),
    )
    no_marks = Marks()
    return [
        ImageFacts(i, values.get(i.id, {}), marks.get(i.id, no_marks), counts.get(i.id, 0)) for i in images
    ]


def fields_of(project: Project, compares: bool = False) -> dict[str, Field]:
    """By name. The project's attributes come first, and hide a built-in field of the same name."""
    fields = {each.name: Field(each, _attribute_reader(each)) for each in project.attributes()}
    built_in = _BUILT_IN | _OF_GAPS if compares else _BUILT_IN
    return fields | {name: field for name, field in built_in.items() if name not in fields}


def field_named(project: Project, name: str, compares: bool = False) -> Field:
    fields = fields_of(project, compares)
    if not (field := fields.get(name) or {k.casefold(): v for k, v in fields.items()}.get(name.casefold())):
        if name.casefold() in _OF_GAPS:
            raise EyelineError(f"{name} needs another layer. Choose one under Compare with, in Review.")
        raise EyelineError(f'There is no attribute "{name}". Choose from: {", ".join(fields)}.')
    return field


def reason_against(name: str) -> str:
    """Why an attribute cannot have this name, or "" if it can. Tables ignore case, spacing and units."""
    plain = re.sub(r"[(\[].*[)\]]|[\W_]", "", name.casefold())
    if not plain:
        return "An attribute needs a name with a letter or a digit in it."
    if sign := re.search(r'["=!<>~,|\0-\x1f]', name):
        return f"An attribute's name cannot hold {sign[0]!r}, which a filter would misread."
    for taken, owner in ((_BUILT_IN, "filters"), (_COLUMNS, "csv files")):
        if clash := next((each for each in taken if each.replace("_", "") == plain), None):
            return f'"{name}" cannot be an attribute, since {owner} use "{clash}" already.'
    if re.search(r"[\W_](x|y|hidden)$", name.casefold()):
        return f'"{name}" cannot be an attribute, since csv files take such a column for a point.'
    return ""


def _attribute_reader(attribute: Attribute) -> Callable[[Face | ImageFacts], Value | None]:
    unset = False if attribute.kind is Kind.FLAG else None
    return lambda subject: subject.attributes.get(attribute.name, unset)


def _condition(field: Field, sign: str, given: str) -> Condition:
    """`a|b` gives alternatives, and no value at all stands for one that is not set."""
    alternatives = _ALTERNATIVE.findall(given)
    if any(_MISTYPED.search(plain.strip()) for _, plain in alternatives):
        raise EyelineError(
            f"The value {given.strip()} is unclear. Put a comma between conditions, "
            "and double quotes around a value that holds a sign or a single quote."
        )
    texts = [quoted or plain.strip() for quoted, plain in alternatives]
    if sign == "~":
        return Condition(
            field, lambda value: any(t.casefold() in value_text(value).casefold() for t in texts)
        )
    if sign in _ORDERINGS:
        if field.attribute.kind is not Kind.NUMBER:
            raise EyelineError(f"{field.attribute.name} is no number, so {sign} cannot compare it.")
        compare, limit = _ORDERINGS[sign], field.attribute.parse(given)
        return Condition(field, lambda value: isinstance(value, int | float) and bool(compare(value, limit)))
    wanted = {value_text(field.attribute.parse(text)).casefold() if text else "" for text in texts}
    return Condition(field, lambda value: (value_text(value).casefold() in wanted) == (sign != "!="))


def _size_of_angle(name: str) -> Callable[[Face], float | None]:
    return lambda face: None if (angle := getattr(face, name)) is None else abs(angle)


_BUILT_IN = {
    field.attribute.name: field
    for field in (
        Field(Attribute("image", "image"), lambda facts: facts.image.path),
        Field(Attribute("folder", "image"), lambda facts: facts.image.path.rpartition("/")[0]),
        Field(Attribute("frame", "image", Kind.NUMBER), lambda facts: facts.image.frame),
        Field(Attribute("faces", "image", Kind.NUMBER), lambda facts: facts.faces),
        Field(Attribute("done", "image", Kind.FLAG), lambda facts: facts.marks.done),
        Field(Attribute("flagged", "image", Kind.FLAG), lambda facts: facts.marks.flagged),
        Field(Attribute("image_note", "image"), lambda facts: facts.marks.note),
        *(
            Field(Attribute(n, "face", Kind.NUMBER), operator.attrgetter(n))
            for n in ("size", *ANGLES, "confidence")
        ),
        *(Field(Attribute(f"abs_{n}", "face", Kind.NUMBER), _size_of_angle(n)) for n in ANGLES),
        *(Field(Attribute(n, "face"), operator.attrgetter(n)) for n in ("person", "note")),
        Field(Attribute("ignored", "face", Kind.FLAG), lambda face: face.ignored),
        Field(Attribute("assisted", "face", Kind.FLAG), lambda face: face.is_assisted),
    )
}
_OF_GAPS = {
    name: Field(Attribute(name, "face", Kind.NUMBER), operator.attrgetter(name), is_of_gap=True)
    for name in ("disagreement", "pose_disagreement")
}

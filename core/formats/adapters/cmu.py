"""CMU face lists: a name and six points a row. What they call the left eye is the subject's right."""

from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import NumberList

_LIST = NumberList("cmu6", (12,), lambda row: row.reshape(6, 2))


def _read(context: ImportContext) -> None:
    _LIST.read(context)
    if context.problems or context.doubts:
        return  # an image without a row may be one whose row was lost
    # The sets include images with no face, which the list leaves out.
    listed = context.mentioned()
    folders = {image.path.rpartition("/")[0] for image in listed}
    suffixes = tuple({image.path.rpartition(".")[2] for image in listed})
    beside = (image for image in context.images if image.path.rpartition("/")[0] in folders)
    unlisted = [image for image in beside if image not in listed and image.path.endswith(suffixes)]
    context.at()
    for image in unlisted:
        context.entry_at(image.path)
    if unlisted:
        context.warn(f"images beside the listed ones are taken to have no face: {len(unlisted)}")


FORMAT = Format("cmu", "CMU face list", [".txt"], _LIST.recognises, _read, marks_every_face=True)

"""Which images an import is about. A file of predictions answers for every labelled image, listed or not."""

from eyeline.core.formats.image_names import EXACT
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.store.filters import Filter
from eyeline.core.store.records import Image


def images_wanted(context: ImportContext) -> list[Image]:
    """Those of the folder that pass the filter, which is judged on the truth."""
    project = context.project
    return (
        Filter.parse(project, context.options.where).narrow(project, project.layer(), context.images).images
    )


def only_wanted(
    context: ImportContext, entries: list[ImportedImage], wanted: list[Image]
) -> list[ImportedImage]:
    if len(wanted) == len(context.images):
        return entries
    ids = {image.id for image in wanted}
    kept = [entry for entry in entries if entry.image.id in ids]
    context.pass_over("images that fail the filter", len(entries) - len(kept))
    return kept


def unlisted_images(
    context: ImportContext, entries: list[ImportedImage], wanted: list[Image]
) -> list[ImportedImage]:
    """An entry with no face for each labelled image that a run answers for and does not list."""
    if context.options.only_listed or context.lists_all_it_processed:
        return []
    project, truth = context.project, context.project.layer()
    ids = (project.face_counts(truth).keys() | project.done_ids(truth)) - {
        entry.image.id for entry in entries
    }
    return [ImportedImage(image, image.path, context.file, "", EXACT) for image in wanted if image.id in ids]

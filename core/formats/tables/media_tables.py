"""For tables that a program writes for one video or image, and names after it."""

from collections.abc import Container

from eyeline.core.files.folder import is_video
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.import_context import ImportContext


def media_of(context: ImportContext, stem: str, wants_video: bool = True, copies: Container[str] = ()) -> str:
    """A name for `ImportContext.entry`. A lone table with another name means the folder's only video.

    `copies` are the program's own output, and count only if nothing else has the name.
    """
    named = [path for path in context.names.with_stem(stem) if is_video(path) == wants_video]
    named = [path for path in named if path not in copies] or named
    for folder in context.file.parents[: 2 if copies else 1] if len(named) > 1 else ():
        beside = context.names.with_stem(stem, folder.as_posix())
        named = [path for path in named if path in beside] or named
    if not named and wants_video and len(context.files) == 1:
        videos = {image.path for image in context.images if image.frame is not None}
        if len(videos) == 1:
            named = [*videos]
            context.warn(f"it is named after no video, and is taken to be about the only one, {named[0]}")
    if len(named) > 1:
        raise FormatError(context.file, f"it could be about {' or '.join(sorted(named)[:3])}.")
    if not named:
        kind = "video" if wants_video else "image"
        raise FormatError(context.file, f'there is no {kind} named "{stem}" in the folder.')
    return f"{context.project.root.as_posix()}/{named[0]}"


def whole_row(cells: list[str], width: int, is_last: bool) -> list[str]:
    """With the empty cells that a spreadsheet leaves off. `is_last` means that the file may end in it."""
    if any(map(str.strip, cells[width:])):
        raise ValueError(f"the row has {len(cells)} cells, and the header {width}")
    if is_last and len(cells) < width:
        raise ValueError("the file is cut off in this row")
    return cells + [""] * (width - len(cells))

"""What the user can say about an import."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from eyeline.core.geometry.conventions import Convention
from eyeline.core.scheme import Scheme


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    format: str | None = None  # by default, told from the content
    layer: str | None = (
        None  # made if the project lacks it; by default the truth, or for a project file a new one
    )
    from_layer: str | None = None  # which layer of another project's file, where it has several
    as_run: bool = False  # someone's predictions rather than labels
    only_listed: bool = False  # a run answers for the images in the file, and not for every labelled one
    where: str | None = None  # a filter on the truth, such as `split=test`: the images that are imported
    angles: Convention | str | None = None  # such as `aflw2000`; by default ours, which is then checked
    replace: bool = False  # where a face is there already and differs, take the file's
    done: bool | None = None  # whether the file marks every face; by default, as its format does
    swap_eyes: bool = False  # the file names eyes from the viewer's side
    points: Scheme | Path | str | None = None  # what its unnamed points are: a scheme, its name or its file
    coordinates: str | None = None  # such as `yx` or `normalised`, if they are not as the format says
    scale: float | None = None  # what to multiply them by
    labelled_size: str | None = (
        None  # of the copies that were labelled: `640x480`, the longer side or `declared`
    )
    check: bool = True  # stop if the labels are consistently elsewhere than eyenet's faces
    first_frame: int | None = None  # the number in the name of a video's first per-frame file
    columns: Mapping[str, str] = field(default_factory=dict)  # for `csv`: our name to the file's
    encoding: str | None = None  # of text that has no byte-order mark
    folder: Path | None = None  # the part of the project that the file describes

"""One self-contained HTML page, made with no display. It runs no script and loads nothing."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

import jinja2
import PIL.Image
from markupsafe import Markup

from eyeline.core.colours import ESTIMATE, LABEL
from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import format_value
from eyeline.core.evaluation import selection
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.studies.result import StudyResult
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.warp import upright_crop
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.charts.chart import Chart, colour_of
from eyeline.core.reporting.charts.pages import chart_pages
from eyeline.core.reporting.charts.svg import chart_svg
from eyeline.core.reporting.face_list import FaceList, ImageIndex
from eyeline.core.reporting.group_tables import MAIN_FIGURES, group_note, group_tables
from eyeline.core.reporting.study_tables import study_charts, study_texts
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.strokes import strokes_of
from eyeline.core.threads import core_count
from eyeline.resources import RESOURCES

FACES_A_GALLERY = 18
CROP_SIDE = 160
_FRAMING = 1.6


class Crop(NamedTuple):
    name: str
    caption: str
    note: str
    jpeg: str = ""  # base64; empty if the photo cannot be read
    truth: Face | None = None
    estimate: Face | None = None


def report_html(
    project: Project,
    evaluation: Evaluation | None,
    studies: Sequence[StudyResult] = (),
    progress: Progress = UNWATCHED,
) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((RESOURCES / "report.html").read_text("utf-8"))
    return template.render(
        project=project.root.name,
        date=date.today().isoformat(),
        side=CROP_SIDE,
        colour_of=colour_of,
        strokes_of=strokes_of,
        colours={"LABEL": LABEL, "ESTIMATE": ESTIMATE},
        studies=[(s.study.varied, s.basis, study_texts(s), _drawn(study_charts(s))) for s in studies],
        **(_about(project, evaluation, progress) if evaluation else {}),
    )


def _about(project: Project, evaluation: Evaluation, progress: Progress) -> dict[str, Any]:
    return {
        "evaluation": evaluation,
        "basis": basis.basis(evaluation),
        "advice": basis.advice(evaluation),
        "headline": summary.headline(evaluation),
        "by": group_tables(evaluation, MAIN_FIGURES),
        "by_note": group_note(evaluation),
        "sections": summary.sections(evaluation),
        "plots": {title: _drawn(page.values()) for title, page in chart_pages(evaluation, progress).items()},
        "galleries": _galleries(project, evaluation, progress),
        "parameters": [(layer, _parameters(layer)) for layer in (*evaluation.layers, evaluation.truth)],
    }


def _drawn(charts: Iterable[Chart]) -> list[Markup]:
    # ElementTree has escaped all text in these.
    return [Markup(chart_svg(chart)) for chart in charts if not chart.empty]


def _galleries(
    project: Project, evaluation: Evaluation, progress: Progress
) -> list[tuple[str, int, list[Crop]]]:
    """For each list: its title, its length, and crops of its first faces."""
    images = ImageIndex(project.images())
    lists = {
        f"Largest {measure.name} errors": FaceList(evaluation, images, selection.measured(measure), measure)
        for measure in sorted(evaluation.measures, key=lambda each: each is not evaluation.main_measure)
    }
    for chosen in (selection.MISSED, selection.FALSE_POSITIVES, selection.SUSPECTS):
        lists[chosen.title] = FaceList(evaluation, images, chosen)
    wanted = [(faces, place) for faces in lists.values() for place in range(min(len(faces), FACES_A_GALLERY))]
    images_of = {(faces, place): faces.image(place) for faces, place in wanted}
    crops: dict[tuple[FaceList, int], Crop] = {}

    def crop_image(image: Image) -> None:
        progress.check()
        load = lru_cache(1)(project.pixels)
        crops.update({row: _crop(project, load, *row) for row in wanted if images_of[row] is image})

    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(crop_image, set(images_of.values())))
    shown = ((title, faces) for title, faces in lists.items() if len(faces))
    return [(title, len(faces), [crops[row] for row in wanted if row[0] is faces]) for title, faces in shown]


def _crop(project: Project, load: Callable[[Image], Pixels], faces: FaceList, place: int) -> Crop:
    image, (truth, estimate) = faces.image(place), faces.faces(project, place)
    note = (truth and truth.note) or project.marks(faces.evaluation.truth, image).note
    words = str(image), faces.caption(place), note
    if not (face := truth or estimate):
        return Crop(*words)
    try:
        pixels, matrix = upright_crop(
            load(image), face.box.centre, _FRAMING * face.box.size, 0, CROP_SIDE, fill=0
        )
    except EyelineError:
        return Crop(*words)
    PIL.Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    truth, estimate = (face and face.transformed(matrix) for face in (truth, estimate))
    return Crop(*words, base64.b64encode(jpeg.getvalue()).decode(), truth, estimate)


def _parameters(layer: Layer) -> dict[str, str]:
    """A report gets passed around, so it names a model's file and not the folders above it."""
    texts = {key: format_value(value) for key, value in layer.parameters.items()}
    return {key: PurePath(text).name if PurePath(text).is_absolute() else text for key, text in texts.items()}

"""One self-contained HTML page, made with no display. It runs no script and loads nothing."""

import base64
import io
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

import jinja2
import PIL.Image
from markupsafe import Markup

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import format_value
from eyeline.core.evaluation import selection
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.evaluation.studies.running import StudyResult
from eyeline.core.face import Face
from eyeline.core.geometry.warp import upright_crop
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.reporting import summary
from eyeline.core.reporting.charts import pages
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, colour_of
from eyeline.core.reporting.charts.svg import chart_svg
from eyeline.core.reporting.face_list import FaceList, ImageIndex
from eyeline.core.reporting.study_tables import study_basis, study_charts, study_texts
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer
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


class CropGallery(NamedTuple):
    title: str
    total: int
    tiles: list[Crop]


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
        studies=[(s.study.varied, study_basis(s), study_texts(s), _drawn(study_charts(s))) for s in studies],
        **(_about(project, evaluation, progress) if evaluation else {}),
    )


def _about(project: Project, evaluation: Evaluation, progress: Progress) -> dict[str, Any]:
    def drawn(makers: Sequence[pages.Maker], options: ChartOptions) -> list[Markup]:
        progress.report(0, 0)
        return _drawn([make(evaluation, options) for make in makers])

    plots = {
        m.title: drawn(pages.ERRORS + pages.BREAKDOWN * m.signed, ChartOptions(m)) for m in MEASURES.values()
    } | {
        "Detection": drawn(pages.THRESHOLD + pages.DETECTION, ChartOptions()),
        "The data set": drawn(pages.DATA_SET, ChartOptions()),
    }
    return {
        "evaluation": evaluation,
        "basis": summary.basis(evaluation),
        "advice": summary.advice(evaluation),
        "headline": summary.headline(evaluation.figures()),
        "sections": summary.sections(evaluation),
        "plots": {title: charts for title, charts in plots.items() if charts},
        "galleries": _galleries(project, evaluation, progress),
        "parameters": [(layer, _parameters(layer)) for layer in (*evaluation.layers, evaluation.truth)],
    }


def _drawn(charts: Sequence[Chart]) -> list[Markup]:
    # ElementTree has escaped all text in these.
    return [Markup(chart_svg(chart)) for chart in charts if not chart.empty]


def _galleries(project: Project, evaluation: Evaluation, progress: Progress) -> list[CropGallery]:
    images = ImageIndex(project.images())
    lists = {}
    for measure in MEASURES.values():
        if measure.name != "geodesic":
            lists[f"Largest {measure.name} errors"] = FaceList(
                evaluation, images, selection.measured(measure), measure
            )
    for chosen in (selection.MISSED, selection.FALSE_POSITIVES, selection.SUSPECTS):
        lists[chosen.title] = FaceList(evaluation, images, chosen)
    wanted = [(faces, place) for faces in lists.values() for place in range(min(len(faces), FACES_A_GALLERY))]
    by_image: dict[int, list[tuple[FaceList, int]]] = {}
    for faces, place in wanted:
        by_image.setdefault(faces.entry(place).image_id, []).append((faces, place))
    tiles: dict[tuple[FaceList, int], Crop] = {}

    def cut(of_one_image: list[tuple[FaceList, int]]) -> None:
        progress.report(0, 0)
        load = lru_cache(1)(project.pixels)
        tiles.update({(faces, place): _tile(project, load, faces, place) for faces, place in of_one_image})

    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(cut, by_image.values()))
    return [
        CropGallery(title, len(faces), [tiles[key] for key in wanted if key[0] is faces])
        for title, faces in lists.items()
        if len(faces)
    ]


def _tile(project: Project, load: Callable[..., Any], faces: FaceList, place: int) -> Crop:
    image, (truth, estimate) = faces.image(place), faces.faces(project, place)
    note = (truth and truth.note) or project.marks(faces.evaluation.truth, image).note
    tile = Crop(str(image), faces.caption(place), note)
    if not (face := truth or estimate):
        return tile
    try:
        crop, matrix = upright_crop(load(image), face.centre, _FRAMING * face.size, 0, CROP_SIDE, fill=0)
    except EyelineError:
        return tile
    jpeg = io.BytesIO()
    PIL.Image.fromarray(crop).save(jpeg, "JPEG", quality=85)
    truth, estimate = (face and face.transformed(matrix) for face in (truth, estimate))
    return tile._replace(jpeg=base64.b64encode(jpeg.getvalue()).decode(), truth=truth, estimate=estimate)


def _parameters(layer: Layer) -> dict[str, str]:
    """A report gets passed around, so it names a model's file and not the folders above it."""
    texts = {key: format_value(value) for key, value in layer.parameters.items()}
    return {key: PurePath(text).name if PurePath(text).is_absolute() else text for key, text in texts.items()}

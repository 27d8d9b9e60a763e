from .attributes import Attribute as Attribute, Kind as Kind
from .demo import portrait as portrait, write_demo as write_demo
from .errors import (
    Cancelled as Cancelled,
    EyelineError as EyelineError,
    ImageError as ImageError,
    ProjectError as ProjectError,
    SaveError as SaveError,
    WouldOverwrite as WouldOverwrite,
)
from .estimators.base import Context as Context, Estimate as Estimate, Estimator as Estimator
from .estimators.batch import run_batch as run_batch, run_estimator as run_estimator
from .estimators.learned.estimator import Learned as Learned
from .estimators.learned.learning.training import learn as learn
from .estimators.memo import Memo as Memo
from .estimators.parameters import parameter as parameter
from .estimators.registry import DEFAULT_ESTIMATOR as DEFAULT_ESTIMATOR, create_estimator as create_estimator
from .estimators.runs import run_for as run_for
from .estimators.rvm_tree.model_file import save_model as save_model
from .estimators.rvm_tree.samples import pose_labels as pose_labels
from .estimators.rvm_tree.settings import Settings as Settings, settings_from as settings_from
from .estimators.rvm_tree.training import train as train
from .estimators.sweep.replay import Replay as Replay
from .evaluation.evaluation import Evaluation as Evaluation
from .evaluation.scoring import score_by as score_by, score_faces as score_faces, score_layer as score_layer
from .evaluation.studies.result import StudyResult as StudyResult
from .face import (
    ANGLES as ANGLES,
    CLICKED as CLICKED,
    SIDES as SIDES,
    Eye as Eye,
    Face as Face,
    Origin as Origin,
    Side as Side,
    Source as Source,
)
from .files.atomic_write import Destination as Destination
from .formats.base import Format as Format
from .formats.exporting import (
    ExportOptions as ExportOptions,
    export_layer as export_layer,
    export_text as export_text,
)
from .formats.importing import (
    ImportOptions as ImportOptions,
    import_labels as import_labels,
    plan_import as plan_import,
)
from .formats.registry import (
    FORMATS as FORMATS,
    READABLE_FORMATS as READABLE_FORMATS,
    WRITABLE_FORMATS as WRITABLE_FORMATS,
    format_named as format_named,
)
from .geometry.conventions import Convention as Convention
from .geometry.pixels import Pixels as Pixels
from .geometry.plane import Point as Point
from .images import load_image as load_image
from .labelling.attribute_edits import (
    change_attribute as change_attribute,
    define_attribute as define_attribute,
    delete_attribute as delete_attribute,
    set_attribute as set_attribute,
)
from .labelling.confirmation import confirmation as confirmation
from .labelling.head_fit import fit_head as fit_head
from .labelling.merging.differences import MergeSettings as MergeSettings
from .labelling.merging.layer_merge import LayerMerge as LayerMerge
from .labelling.opening import open_for_work as open_for_work, opening_notices as opening_notices
from .labelling.operations.on_layers import delete_layer as delete_layer
from .labelling.operations.planning import plan_edit as plan_edit
from .labelling.points.scheme_draft import load_scheme as load_scheme, scheme_change as scheme_change
from .labelling.scene import Scene as Scene, read_scene as read_scene
from .labelling.shares.dealing import DealSettings as DealSettings, plan_deal as plan_deal
from .labelling.shares.hand_over import hand_over as hand_over
from .labelling.shares.shares import shares_of as shares_of
from .labelling.splits.duplicates import find_duplicates as find_duplicates
from .labelling.splits.planning import SplitSettings as SplitSettings, plan_split as plan_split
from .labelling.tracks.accepting import accept_track as accept_track
from .labelling.tracks.blinks import find_blinks as find_blinks
from .labelling.tracks.clip import Clip as Clip
from .labelling.tracks.interpolating import interpolate_pose as interpolate_pose
from .labelling.tracks.tracks import (
    Tracks as Tracks,
    read_tracks as read_tracks,
    tracked_faces as tracked_faces,
)
from .labelling.tracks.uncertain import least_certain as least_certain
from .matching import match_faces as match_faces
from .points import Landmark as Landmark, Points as Points
from .progress import Progress as Progress
from .reporting.charts.pages import evaluation_charts as evaluation_charts
from .reporting.charts.plot_file import plot_bytes as plot_bytes
from .reporting.html_report import report_html as report_html
from .reporting.methods.table import MethodsTable as MethodsTable, methods_table as methods_table
from .scheme import EYES as EYES, Scheme as Scheme, built_in_scheme as built_in_scheme
from .store.backups import backups_of as backups_of
from .store.destinations import destination as destination
from .store.edits import (
    AttributeChange as AttributeChange,
    Edit as Edit,
    FaceChange as FaceChange,
    History as History,
    ImageChange as ImageChange,
    LayerChange as LayerChange,
    MarksChange as MarksChange,
)
from .store.filters import Filter as Filter
from .store.project import Project as Project
from .store.records import Image as Image, Layer as Layer, Marks as Marks, Result as Result
from .store.restore import restore as restore
from .store.sampling import Sampling as Sampling
from .threads import thread_count as thread_count

"""Every job that QGIS can ask of the engine, and its result.

What the engine keeps between jobs is named by a handle. Each handle comes only from the result of
the job that makes it, so a job cannot be written before those that it depends on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NewType, Optional, TypeVar

import numpy as np

from .chips import Bounds, Chips, Patch, SceneInfo
from .enums import DeviceChoice, Effort, FeatureSet, Heuristic, Method, Variant
from .i18n import tr
from .shards import Shard, StoredShard

ModelHandle = NewType("ModelHandle", int)
ClassifierHandle = NewType("ClassifierHandle", int)
LearnerHandle = NewType("LearnerHandle", int)
PoolHandle = NewType("PoolHandle", int)  # A learner whose pool of pixels is complete.

CHECKPOINT_SECONDS = 60

Result = TypeVar("Result")


class Job(Generic[Result]):
    """A request to the engine. Its type argument is what the engine answers."""


# The engine sends any number of the first three messages during a job, then one of the last two.


@dataclass(frozen=True)
class Note:
    text: str
    is_warning: bool


@dataclass(frozen=True)
class LogEntry:
    level: int  # as in the logging module
    text: str


@dataclass(frozen=True)
class Advance:
    fraction: float


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Success:
    result: object


# The engine and its models.


@dataclass(frozen=True)
class Status:
    facts: dict[str, str]  # by the title that users see
    uses_gpu: bool


@dataclass(frozen=True)
class CheckStatus(Job[Status]):
    """Prove that the engine can compute, and describe it."""


@dataclass(frozen=True)
class ModelInfo:
    handle: ModelHandle
    method: Method
    names: list[str]  # of its classes
    values: list[int]  # that a map holds for each
    labels: dict[str, list[str]]  # by scene id, the WKT of the labels that it learnt from
    pixel_size: float | None
    pixel_sides: list[float] | None
    at_sea: bool | None  # where it learnt. Older models do not say.

    @property
    def classes(self) -> dict[int, str]:
        return dict(zip(self.values, self.names))


@dataclass(frozen=True)
class OpenModel(Job[ModelInfo]):
    path: str


@dataclass(frozen=True)
class SaveModel(Job[None]):
    """Write a model's file, and read it back."""

    model: ModelHandle
    path: str


# Training from bags.


@dataclass(frozen=True)
class Settings:
    method: Method = Method.UNET
    effort: Effort = Effort.STANDARD
    seed: int = 0
    features: FeatureSet = FeatureSet.MANY_WINDOWS


@dataclass(frozen=True)
class Checkpoints:
    folder: str
    seconds: float  # between one and the next


@dataclass(frozen=True)
class ClassAreas:
    """Each class's share of the training pixels: the chart's least and most, and the model's."""

    least: list[float]
    most: list[float]
    mapped: list[float]


@dataclass(frozen=True)
class TrainingSummary:
    """The counts and errors that a model's file keeps."""

    scenes: int
    bags: int
    labelled_pixels: int
    seed: int
    proportion_error: float
    chart_error: float
    areas: ClassAreas

    def sentence(self) -> str:
        return tr(
            "Trained on {bags} bags and {labelled_pixels} labelled pixels. In a typical polygon, "
            "the mapped shares differ from the charted ones by {chart_error:.1%}.",
            **vars(self),
        )


@dataclass(frozen=True)
class TrainingRecord:
    summary: TrainingSummary
    learnt: list[bool]  # for each class, whether the model may predict it
    curve: np.ndarray  # (rounds, 3): the round, its training loss and its proportion error
    kept_round: int
    shares: np.ndarray  # (bags, classes), as the model maps them
    usual_shares: np.ndarray  # the same over all of training, as wrong bags are learnt in the end
    held_out: np.ndarray  # (bags,) true for validation bags


@dataclass(frozen=True)
class Trained:
    model: ModelInfo
    record: TrainingRecord


@dataclass(frozen=True)
class TrainingData:
    shards: list[StoredShard]
    bounds: Bounds
    classes: list[str]
    labels: dict[str, list[str]]  # as in ModelInfo
    at_sea: bool


@dataclass(frozen=True)
class Train(Job[Trained]):
    data: TrainingData
    settings: Settings
    device: DeviceChoice
    checkpoints: Checkpoints
    start: ModelHandle | None


@dataclass(frozen=True)
class ExportedJob:
    """A training that is to run elsewhere. See `job_folder`."""

    data: TrainingData
    settings: Settings
    has_start: bool


@dataclass(frozen=True)
class Folds:
    """What all the folds of a cross-validation share."""

    shards: Sequence[Shard]  # whose labels are the truth, which training never sees
    bounds: Bounds  # to score against
    noisy_bounds: Bounds  # to train on
    classes: list[str]


@dataclass(frozen=True)
class FoldScore:
    pixels: int
    proportion_error: float | None
    accuracy: float | None
    concentration_r2: float | None = None
    stage_f1: float | None = None
    partial_errors: list[float] | None = None  # by class


@dataclass(frozen=True)
class Tested:
    model: ModelInfo
    score: FoldScore


@dataclass(frozen=True)
class ScoreFold(Job[Tested]):
    folds: Folds
    held_out: np.ndarray  # (bags,) true for those to score on
    settings: Settings
    device: DeviceChoice


# Mapping a scene.


@dataclass(frozen=True)
class ClassifierInfo:
    handle: ClassifierHandle
    halo: int  # the pixels of context that each block needs on every side


@dataclass(frozen=True)
class OpenScene(Job[ClassifierInfo]):
    """Prepare a model for a scene, or refuse one that it cannot map."""

    model: ModelHandle
    scene: SceneInfo
    sample: np.ndarray  # (chips, bands, side, side), from all over the scene
    device: DeviceChoice
    reduced_precision: bool
    trusted: bool  # whether to map it even if the model has not seen its like
    scene_ids: list[str]


@dataclass(frozen=True)
class Guide(Job[ClassifierInfo]):
    """Make a classifier that leans toward the scene's chart."""

    classifier: ClassifierHandle
    chips: Chips
    bounds: Bounds
    cells: np.ndarray  # (rows, columns): the bag at the centre of each cell
    step: int  # the pixels across a cell


@dataclass(frozen=True)
class MappedBlock:
    values: np.ndarray  # (h, w)
    probabilities: np.ndarray | None  # (classes, h / stride, w / stride)
    seconds: float


@dataclass(frozen=True)
class Classify(Job[MappedBlock]):
    classifier: ClassifierHandle
    pixels: np.ndarray  # (bands, h + 2 halo, w + 2 halo)
    top: int
    left: int
    stride: int  # between the pixels whose probabilities are wanted, or 0 for none


# Active labelling. A pixel's id is its row times the scene's width, plus its column.


@dataclass(frozen=True)
class LearnerInfo:
    handle: LearnerHandle
    halo: int  # the pixels of context that each patch needs on every side


@dataclass(frozen=True)
class BeginLabelling(Job[LearnerInfo]):
    scene: SceneInfo
    sample: np.ndarray  # as in OpenScene
    spatial: bool
    start: ModelHandle | None


@dataclass(frozen=True)
class BeginCorrecting(Job[LearnerInfo]):
    """Its blocks have more bands: a map's probabilities, then each pixel's bag, row and column."""

    scene: SceneInfo
    sample: np.ndarray  # as in OpenScene
    classes: list[str]
    bounds: Bounds


@dataclass(frozen=True)
class AddPixels(Job[None]):
    """Compute the features of some pixels. They join the pool until that is closed."""

    learner: LearnerHandle
    patches: list[Patch]


@dataclass(frozen=True)
class ClosePool(Job[PoolHandle]):
    learner: LearnerHandle


@dataclass(frozen=True)
class PixelLabels:
    ids: np.ndarray
    positions: np.ndarray  # of each pixel's class in `classes`
    classes: list[str]


@dataclass(frozen=True)
class Query:
    heuristic: Heuristic = Heuristic.AUTOMATIC
    count: int = 5
    diverse: bool = True
    seed: int = 0


@dataclass(frozen=True)
class Indicators:
    """The shape of the histogram of one ranking's certainties."""

    mean: float
    deviation: float
    skewness: float
    kurtosis: float
    first_quartile: float


@dataclass(frozen=True)
class Ranking:
    heuristic: Heuristic
    indicators: Indicators
    histogram: list[int]


@dataclass(frozen=True)
class Rationale:
    """What the choice of some pixels rested on."""

    heuristic: Heuristic
    rankings: list[Ranking]
    predicted: list[int]  # the position of each chosen pixel's likeliest class
    class_count: int
    changed: float | None  # the share of the pool whose class changed since the last suggestion


@dataclass(frozen=True)
class Suggestion:
    ids: list[int]
    rationale: Rationale | None = None  # There is none until two classes have labels.


@dataclass(frozen=True)
class Suggest(Job[Suggestion]):
    pool: PoolHandle
    labels: PixelLabels
    skipped: np.ndarray
    query: Query


@dataclass(frozen=True)
class PreviewBlock:
    positions: np.ndarray  # (h, w), of each pixel's class
    uncertainty: np.ndarray  # (h, w)


@dataclass(frozen=True)
class View:
    pixels: np.ndarray  # as in Classify
    top: int
    left: int
    step: int = 1  # It holds only every so many of the scene's rows and columns.


@dataclass(frozen=True)
class Preview(Job[Optional[PreviewBlock]]):
    """Map a block, or the last one again, if there are two classes to go by."""

    pool: PoolHandle
    labels: PixelLabels
    view: View | None


@dataclass(frozen=True)
class Snap(Job[np.ndarray]):
    """Find the mask of the floe, lead or field in the middle of a square block."""

    pool: PoolHandle
    view: View


@dataclass(frozen=True)
class Learnt:
    model: ModelInfo
    held_out: np.ndarray  # the labels' confusion matrix under cross-validation


@dataclass(frozen=True)
class LearnLabels(Job[Learnt]):
    pool: PoolHandle
    labels: PixelLabels
    values: list[int]
    shapes: dict[str, list[str]]  # as the labels in ModelInfo
    at_sea: bool
    groups: np.ndarray  # Labelled pixels of one group are held out together.


@dataclass(frozen=True)
class Experiment:
    heuristics: list[Heuristic]
    variant: Variant
    block: int  # the side of the blocks that keep test pixels apart, or 0
    repeats: int
    diverse: bool
    seed: int


@dataclass(frozen=True)
class LearningCurve:
    heuristic: Heuristic
    used: Heuristic  # the one that AUTOMATIC stood for
    repeat: int
    labels: list[int]
    kappas: list[float]
    indicators: list[Indicators]  # of each ranking, in the first round


@dataclass(frozen=True)
class Simulate(Job[list[LearningCurve]]):
    """Run the paper's experiment on the pool, with the truth in the analyst's place."""

    pool: PoolHandle
    truth: np.ndarray  # each pool pixel's class, in order of id
    width: int  # of the scene
    experiment: Experiment

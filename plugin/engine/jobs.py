"""How the engine does each job of `core.protocol`."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import singledispatchmethod
from typing import Optional, cast

import numpy as np
import torch

from ..core import protocol
from ..core.i18n import tr
from ..core.protocol import ClassifierHandle, LearnerHandle, ModelHandle, PoolHandle
from ..core.reporting import Reporter
from .active.adviser import Adviser
from .active.corrector import Corrector
from .active.experiment import run_experiment
from .active.learner import Learner
from .active.pool import Pool
from .device_choice import choose_device
from .imagery.blocks import sample_blocks
from .inference.classifier import Classifier
from .inference.guidance import Guidance, guide
from .models.model import Model, load_model
from .status import status
from .training.cross_validation import score_fold
from .training.train import device_for, train_on


class Jobs:
    """A handle is a position in one of its lists."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._models: list[Model] = []
        self._classifiers: list[tuple[Classifier, Guidance | None]] = []
        self._learners: list[Adviser] = []

    @singledispatchmethod
    def do(self, job: object) -> object:
        raise TypeError(f"{job!r} is no job")

    @do.register
    def _check_status(self, job: protocol.CheckStatus) -> protocol.Status:
        return status()

    @do.register
    def _open_model(self, job: protocol.OpenModel) -> protocol.ModelInfo:
        return self._keep_model(load_model(job.path))

    @do.register
    def _save_model(self, job: protocol.SaveModel) -> None:
        self._models[job.model].save(job.path)
        load_model(job.path)

    @do.register
    def _train(self, job: protocol.Train) -> protocol.Trained:
        start = None if job.start is None else self._models[job.start]
        how = job.settings, choose_device(job.device), self._reporter, start, job.checkpoints
        model, record = train_on(job.data, *how)
        return protocol.Trained(self._keep_model(model), record)

    @do.register
    def _score_fold(self, job: protocol.ScoreFold) -> protocol.Tested:
        device = choose_device(job.device)
        model, score = score_fold(job.folds, job.held_out, job.settings, device, self._reporter)
        return protocol.Tested(self._keep_model(model), score)

    @do.register
    def _open_scene(self, job: protocol.OpenScene) -> protocol.ClassifierInfo:
        model = self._models[job.model].for_scene(job.scene_ids)
        device = device_for(model.method, choose_device(job.device, reduced=job.reduced_precision))
        self._reporter.info(device.explanation)
        blocks = sample_blocks(torch.from_numpy(job.sample), job.scene)
        conversion = model.radiometry.conversion(
            job.scene, blocks, self._reporter, training=job.trusted
        )
        return self._keep_classifier(Classifier(model, conversion, device), None)

    @do.register
    def _guide(self, job: protocol.Guide) -> protocol.ClassifierInfo:
        classifier, _ = self._classifiers[job.classifier]
        guidance = guide(classifier, job.chips, job.bounds, job.cells, job.step, self._reporter)
        self._reporter.info(
            tr(
                "The chart guides the map. In a typical polygon, it and the model differ by "
                "{error:.0%}.",
                error=guidance.chart_error,
            )
        )
        return self._keep_classifier(classifier, guidance)

    @do.register
    def _classify(self, job: protocol.Classify) -> protocol.MappedBlock:
        classifier, guidance = self._classifiers[job.classifier]
        size = (side - 2 * classifier.halo for side in job.pixels.shape[1:])
        offsets = guidance.over(job.top, job.left, *size) if guidance else None
        started = time.perf_counter()
        values, shares = classifier.classify(
            job.pixels, probability=job.stride > 0, offsets=offsets, origin=(job.top, job.left)
        )
        sampled = None if shares is None else shares[:, :: job.stride, :: job.stride]
        return protocol.MappedBlock(values, sampled, time.perf_counter() - started)

    @do.register
    def _begin_labelling(self, job: protocol.BeginLabelling) -> protocol.LearnerInfo:
        start = None if job.start is None else self._models[job.start]
        pool = Pool(job.scene, job.sample, start, self._reporter, spatial=job.spatial)
        return self._keep_learner(Learner(pool, start))

    @do.register
    def _begin_correcting(self, job: protocol.BeginCorrecting) -> protocol.LearnerInfo:
        pool = Pool(job.scene, job.sample, None, self._reporter, spatial=True)
        return self._keep_learner(Corrector(pool, job.classes, job.bounds))

    @do.register
    def _add_pixels(self, job: protocol.AddPixels) -> None:
        self._learners[job.learner].pool.add(job.patches)

    @do.register
    def _close_pool(self, job: protocol.ClosePool) -> PoolHandle:
        self._learners[job.learner].pool.close()
        return PoolHandle(job.learner)

    @do.register
    def _suggest(self, job: protocol.Suggest) -> protocol.Suggestion:
        return self._learners[job.pool].suggest(job.labels, job.skipped, job.query)

    @do.register
    def _preview(self, job: protocol.Preview) -> Optional[protocol.PreviewBlock]:  # noqa: UP045
        return self._learners[job.pool].preview(job.labels, job.view)

    @do.register
    def _snap(self, job: protocol.Snap) -> np.ndarray:
        return self._learners[job.pool].pool.region(job.view)

    @do.register
    def _learn_labels(self, job: protocol.LearnLabels) -> protocol.Learnt:
        learner = cast(Learner, self._learners[job.pool])
        model, held_out = learner.model(job.labels, job.values, job.groups)
        model = replace(model, summary=model.summary | {"scene": next(iter(job.shapes))})
        return protocol.Learnt(
            self._keep_model(model.with_origin(job.shapes, at_sea=job.at_sea)), held_out
        )

    @do.register
    def _simulate(self, job: protocol.Simulate) -> list[protocol.LearningCurve]:
        pool = self._learners[job.pool].pool
        places = np.stack(np.divmod(pool.ids, job.width), 1)
        return run_experiment(pool.features, job.truth, places, job.experiment, self._reporter)

    def _keep_learner(self, learner: Adviser) -> protocol.LearnerInfo:
        self._learners.append(learner)
        return protocol.LearnerInfo(LearnerHandle(len(self._learners) - 1), learner.pool.halo)

    def _keep_model(self, model: Model) -> protocol.ModelInfo:
        self._models.append(model)
        return protocol.ModelInfo(
            ModelHandle(len(self._models) - 1),
            model.method,
            model.classes,
            model.values,
            model.labels,
            model.radiometry.pixel_size,
            model.radiometry.pixel_sides,
            model.summary.get("at_sea"),
        )

    def _keep_classifier(
        self, classifier: Classifier, guidance: Guidance | None
    ) -> protocol.ClassifierInfo:
        self._classifiers.append((classifier, guidance))
        return protocol.ClassifierInfo(
            ClassifierHandle(len(self._classifiers) - 1), classifier.halo
        )

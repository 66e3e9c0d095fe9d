"""The default method with one part taken out."""

from contextlib import contextmanager, nullcontext
from unittest import mock

from floewise.plugin.engine.models.unet import UNet
from floewise.plugin.engine.proportions import estep, mixture, samples
from floewise.plugin.engine.training.unet import crops, e_step, m_step

_local_features, _start = mixture.local_features, samples.Samples.__init__


def _weighted_by_size(self, *arguments):
    _start(self, *arguments)
    self.weights = self.sizes.astype(float)


def _at_random(_):
    """Random weights do best at a higher rate. `training` puts the usual one back."""
    m_step._MUON_RATE = 0.02


WITHOUT = {
    "pretrained weights": (UNet, "load_pretrained", _at_random),
    "the Gaussians": (e_step, "_MIXTURE_WEIGHT", 0),
    "their restarts": (mixture, "_RESTARTS", 0),
    "their roughness": (mixture, "local_features", lambda *a: _local_features(*a)[:, :-1]),
    "sharpening": (e_step, "_SHARPENING", 1),
    "trust": (estep, "_LEAST_TRUST", 1),
    "room for rounding": (estep, "_SLACK", 0),
    "the floor on areas": (e_step, "_LEAST_AREA", 0),
    "square-root sampling": (samples.Samples, "__init__", _weighted_by_size),
    "CutMix": (crops, "_MASK_THRESHOLD", 99),
    "brightness jitter": (crops, "_GAIN_JITTER", 0),
}


@contextmanager
def training(learner):
    """A context in which the engine lacks that part, if `learner` names one."""
    change = mock.patch.object(*WITHOUT[learner]) if learner in WITHOUT else nullcontext()
    with mock.patch.object(m_step, "_MUON_RATE", m_step._MUON_RATE), change:
        yield

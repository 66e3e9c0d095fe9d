"""The engine for notebooks and scripts, in scikit-learn's manner. It is `floewise.AlterCNN`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..core.chips import NO_BAG, Bounds, Chips, SceneInfo, padded
from ..core.classes import ICE_AND_WATER, MAX_CLASSES
from ..core.enums import DeviceChoice, Effort, Method
from ..core.errors import UserError
from ..core.protocol import Settings
from ..core.reporting import Silent
from .device_choice import choose_device
from .imagery.blocks import sample_blocks
from .inference.classifier import Classifier
from .models.model import Model, load_model
from .training.train import device_for, train


@dataclass(eq=False, repr=False)
class AlterCNN(BaseEstimator):
    """Learn to classify pixels from the share of each class in bags of them.

    Images are (bands, height, width), with NaN for no data. Two classes are water and ice unless
    `class_names` says otherwise. Give `band_names` and `pixel_size`, in metres, for a model that
    the plugin is to use on other scenes: it then matches their bands and resamples them.
    """

    effort: str = "standard"  # or "quick" or "thorough"
    device: str = "automatic"  # or "cpu", "cuda" or "mps"
    random_state: int = 0
    class_names: Sequence[str] | None = None
    band_names: Sequence[str] | None = None
    pixel_size: float | None = None

    def fit(
        self, images: Sequence[ArrayLike], bags: Sequence[ArrayLike], shares: ArrayLike
    ) -> AlterCNN:
        """`bags` are (height, width), and give each pixel's row of `shares`, or -1 for none.

        `shares` is (bags, classes), or (bags, classes, 2) for the least and the most.
        """
        pixels, bounds = [_image(image) for image in images], _bounds(np.asarray(shares, float))
        numbers, count = [np.asarray(own) for own in bags], bounds.lower.shape[1]
        if not pixels or [own.shape for own in numbers] != [own.shape[1:] for own in pixels]:
            raise ValueError("Give lists of images and of bags, alike in height and width.")
        if any(
            own.dtype.kind not in "iu" or own.min() < NO_BAG or own.max() >= len(bounds.lower)
            for own in numbers
        ):
            raise ValueError("Bags must be integers: rows of the shares, or -1.")
        if len({len(own) for own in pixels}) > 1:
            raise ValueError("All images must have the same bands.")
        names = list(self.class_names or (ICE_AND_WATER if count == 2 else map(str, range(count))))
        if len(names) != count:
            raise ValueError(f"There are {count} classes, but {len(names)} class names.")
        settings = Settings(Method.UNET, _member(Effort, self.effort), self.random_state)
        chips = [
            Chips.of_arrays(image, own, self._info(image), number)
            for number, (image, own) in enumerate(zip(pixels, numbers))
        ]
        with _as_value_errors():
            device = choose_device(_member(DeviceChoice, self.device))
            return self._having(train(chips, bounds, names, settings, device, Silent())[0])

    def predict(self, image: ArrayLike) -> np.ndarray:
        """Give each pixel's class (height, width), and 255 where it has no data."""
        return self._classified(image, probability=False)[0]

    def predict_proba(self, image: ArrayLike) -> np.ndarray:
        """Give each class's expected share of each pixel (classes, height, width)."""
        return np.asarray(self._classified(image, probability=True)[1])

    def save(self, path: str | os.PathLike[str]) -> None:
        check_is_fitted(self)
        self.model_.save(os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> AlterCNN:
        """Open any of the plugin's models. Images must have the pixel size that it learnt from."""
        with _as_value_errors():
            model = load_model(os.fspath(path))
        return cls(class_names=model.classes, pixel_size=model.radiometry.pixel_size)._having(model)

    def _having(self, model: Model) -> AlterCNN:
        self.model_, self.classes_ = model, np.array(model.values)
        return self

    def _info(self, image: np.ndarray) -> SceneInfo:
        names = list(self.band_names or [""] * len(image))
        if len(names) != len(image):
            raise ValueError(f"The image has {len(image)} bands, but there are {len(names)} names.")
        return SceneInfo("The image", names, [self.pixel_size] * 2 if self.pixel_size else None)

    def _classified(
        self, image: ArrayLike, *, probability: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        check_is_fitted(self)
        pixels, model = _image(image), self.model_
        with _as_value_errors():
            device = device_for(model.method, choose_device(_member(DeviceChoice, self.device)))
            blocks = sample_blocks(torch.from_numpy(pixels[None]), self._info(pixels))
            conversion = model.radiometry.conversion(self._info(pixels), blocks, Silent())
            classifier = Classifier(model, conversion, device)
            return classifier.classify(
                padded(pixels, classifier.halo, np.nan), probability=probability
            )


def _image(image: ArrayLike) -> np.ndarray:
    pixels = np.ma.filled(np.ma.asarray(image, np.float32), np.nan)
    if pixels.ndim != 3:
        raise ValueError(f"An image must be (bands, height, width), not {pixels.shape}.")
    return np.where(np.isfinite(pixels).all(0), pixels, np.float32(np.nan))


def _bounds(shares: np.ndarray) -> Bounds:
    """A share that is NaN is unknown."""
    if shares.ndim not in (2, 3) or not 1 < shares.shape[1] <= MAX_CLASSES:
        raise ValueError("Shares must be (bags, classes), with a column for every class.")
    lower, upper = (shares, shares) if shares.ndim == 2 else np.moveaxis(shares, -1, 0)
    lower, upper = np.nan_to_num(lower, nan=0), np.nan_to_num(upper, nan=1)
    is_ordered = ((lower >= 0) & (lower <= upper) & (upper <= 1)).all()
    if not (is_ordered and (lower.sum(1) < 1.01).all() and (upper.sum(1) > 0.99).all()):
        raise ValueError("Shares must lie from 0 to 1, and add up to 1 in each bag.")
    return Bounds(lower, upper)


def _member(kind: Any, name: str) -> Any:
    if str(name).upper() not in kind.__members__:
        raise ValueError(f"{name!r} is none of {[each.lower() for each in kind.__members__]}.")
    return kind[name.upper()]


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise ValueError(str(error)) from error

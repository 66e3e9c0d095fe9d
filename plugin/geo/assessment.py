"""Comparing a map with a truth raster or with labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ..core import scoring
from ..core.classes import ICE_AND_WATER, NO_DATA, STAGES
from ..core.text import Reporter, UserError, listed, tr
from .areas import PixelAreas
from .burning import NOTHING, Burner
from .class_raster import ClassRaster, counts_of
from .dialects import code_of
from .labels import NO_LABELS, Labels, class_positions

_VALUES = NO_DATA + 1
_MOST_PIXELS_EACH = 2_000_000


@dataclass(frozen=True)
class Assessment:
    names: list[str]
    matrix: np.ndarray  # pixels: the map in rows, the truth in columns
    areas: np.ndarray  # mapped; in km², or in pixels where there is no CRS
    trained_on: int  # pixels left out because they trained the map
    estimates: scoring.Estimates | None  # where the labels are a random sample of this map

    @property
    def evidence(self) -> np.ndarray:
        return self.estimates.matrix if self.estimates else self.matrix


def assess(mapped: ClassRaster, reference: ClassRaster | Labels, reporter: Reporter) -> Assessment:
    grid, names = mapped.grid, dict(mapped.names)
    labelled, renumbered = NO_LABELS, np.arange(_VALUES)
    if isinstance(reference, Labels):
        names = reference.classes(names) if names else _numbered(reference)
        (labelled,) = reference.on([mapped], names, reporter, _MOST_PIXELS_EACH)
    else:
        renumbered = _as_mapped(reference, mapped)
        names = reference.names | names
    labelled_values = np.array(list(names) or [0])[labelled.classes]

    training = Burner(
        grid, [grid.to_map(QgsGeometry.fromWkt(wkt)) for wkt in mapped.training_labels]
    )
    pixel_areas, areas = PixelAreas(grid), np.zeros(_VALUES)
    matrix, trained_on = np.zeros((_VALUES, _VALUES), np.int64), 0
    for window, values in mapped.strips(reporter):
        if isinstance(reference, Labels):
            true = np.full(values.shape, NO_DATA, np.uint8)
            here = (labelled.rows >= window.top) & (labelled.rows < window.top + window.height)
            true[labelled.rows[here] - window.top, labelled.columns[here]] = labelled_values[here]
        else:
            true = renumbered.astype(np.uint8)[reference.read_on(grid, window)]
        if mapped.training_labels:
            taught = (training.burn(window, touching=True) != NOTHING) & (true != NO_DATA)
            true[taught], trained_on = NO_DATA, trained_on + int(taught.sum())
        matrix += counts_of(values.astype(np.uint16) << 8 | true, _VALUES**2).reshape(matrix.shape)
        areas += np.bincount(values.ravel(), pixel_areas.of(window).ravel(), _VALUES)

    matrix = matrix[:NO_DATA, :NO_DATA]
    if not matrix.any():
        raise UserError(
            tr("All of these labels trained the map, so they cannot test it. Label other pixels.")
            if trained_on
            else tr(
                "The reference has no class where {name} has one. Check that they overlap.",
                name=mapped.name,
            )
        )
    present = np.flatnonzero((areas[:NO_DATA] > 0) | matrix.any(0))
    matrix, areas = matrix[np.ix_(present, present)], areas[present]
    foreign = [value for value in present.tolist() if mapped.names and value not in names]
    if foreign:
        raise UserError(
            tr(
                "The truth holds the values {values}, which are no classes of the map ({mapped}). "
                "Reclassify it to the map's values, and the rest to no data.",
                values=listed(foreign),
                mapped=listed(f"{value} {name}" for value, name in mapped.names.items()),
            )
        )
    estimates = None
    if isinstance(reference, Labels) and _is_its_sample(reference, mapped, matrix, areas, reporter):
        estimates = scoring.area_adjusted(matrix, areas)
    return Assessment(
        [names.get(v, str(v)) for v in present.tolist()], matrix, areas, trained_on, estimates
    )


def _numbered(labels: Labels) -> dict[int, str]:
    """For a map without class names, labels must be numbers or ice classes."""
    classes = labels.classes()
    if not all(name.isdecimal() or name in STAGES + ICE_AND_WATER for name in classes.values()):
        raise UserError(tr("The map names no classes, so the Class field must hold its numbers."))
    return classes


def _as_mapped(truth: ClassRaster, mapped: ClassRaster) -> np.ndarray:
    """For each of the truth's values, the map's: by name where both have names."""
    table = np.arange(_VALUES)
    if truth.names and mapped.names and not all(name.isdecimal() for name in mapped.names.values()):
        positions, values = class_positions(mapped.names), list(mapped.names)
        for value, name in truth.names.items():
            if code_of(name) in positions:
                table[value] = values[positions[code_of(name)]]
            elif value in mapped.names:
                raise UserError(
                    tr(
                        "The map holds {mapped} but the truth {true}. Use the same classes.",
                        mapped=listed(mapped.names.values()),
                        true=listed(truth.names.values()),
                    )
                )
    return table


def _is_its_sample(
    labels: Labels, mapped: ClassRaster, matrix: np.ndarray, areas: np.ndarray, reporter: Reporter
) -> bool:
    if not any(labels.map_ids):
        return False
    if set(labels.map_ids) != {mapped.fingerprint(reporter)}:
        reporter.warn(
            tr("Not all these points were drawn for this map, so areas are not adjusted.")
        )
        return False
    if (matrix.sum(1)[areas > 1e-4 * areas.sum()] < 2).any():
        raise UserError(tr("Each mapped class needs two labelled random points. Label some more."))
    return True

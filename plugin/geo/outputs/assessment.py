"""Comparing a map with a truth raster or with labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...core import scoring
from ...core.classes import NO_DATA
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import (
    ICE,
    LEFT_OUT,
    WATER,
    Matcher,
    check_numbering,
    class_key,
    is_ice,
    is_number,
    meaning_of,
)
from ...core.reporting import Reporter
from ..raster.areas import PixelAreas
from ..raster.class_raster import ClassRaster, counts_of
from ..raster.rasterize import NOTHING, Rasterizer
from ..samples.labels import NO_LABELS, Labels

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
    def scored(self) -> np.ndarray:
        return self.estimates.matrix if self.estimates else self.matrix


def assess(
    mapped: ClassRaster, reference: ClassRaster | Labels, matcher: Matcher, reporter: Reporter
) -> Assessment:
    grid, is_drawn = mapped.grid, isinstance(reference, Labels) and any(reference.map_ids)
    true_classes = (
        dict(enumerate(reference.names))
        if isinstance(reference, Labels)
        else reference.present(reporter)
    )
    found = list(true_classes.values())
    classes = mapped.classes(reporter)
    is_by_value = all(map(is_number, found)) and not (matcher.answers or is_drawn)
    if (
        isinstance(reference, ClassRaster)
        and not matcher.answers
        and _are_values(classes, reference.classes(reporter))
    ):
        classes, is_by_value = reference.classes(reporter), True
    names, merged = _comparable(classes, found, matcher)
    # An answer about a number that the map has in place of a name is not about the truth's values.
    matcher.answerable(classes, mapped.name)
    spent = set(classes.values()) - set(found)
    matcher = Matcher({key: meant for key, meant in matcher.answers.items() if key not in spent})
    labelled, renumbered = NO_LABELS, np.arange(_VALUES, dtype=np.uint8)
    if isinstance(reference, Labels):
        (labelled,) = reference.on([mapped], names, reporter, _MOST_PIXELS_EACH)
    else:
        renumbered = matcher.table(true_classes, names, reference.name)
    labelled_values = np.array(list(names) or [0])[labelled.classes]

    training = Rasterizer(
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
            true = renumbered[reference.read_on(grid, window)]
        if mapped.training_labels:
            taught = (training.burn(window, touching=True) != NOTHING) & (true != NO_DATA)
            true[taught], trained_on = NO_DATA, trained_on + int(taught.sum())
        matrix += counts_of(values.astype(np.uint16) << 8 | true, _VALUES**2).reshape(matrix.shape)
        areas += np.bincount(values.ravel(), pixel_areas.of(window).ravel(), _VALUES)
    for value, target in merged.items():
        for totals in (matrix, areas):
            totals[target] += totals[value]
            totals[value] = 0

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
    if is_by_value:
        check_numbering(matrix, int(matrix.sum()), names, reference.name)
    present = np.flatnonzero((areas[:NO_DATA] > 0) | matrix.any(0))
    matrix, areas = matrix[np.ix_(present, present)], areas[present]
    estimates = None
    # Strata that have been merged were not drawn at random as one.
    if (
        isinstance(reference, Labels)
        and set(merged.values()) <= {NO_DATA}
        and _is_its_sample(reference, mapped, matrix, areas, reporter)
    ):
        estimates = scoring.area_adjusted(matrix, areas)
    return Assessment([names[v] for v in present.tolist()], matrix, areas, trained_on, estimates)


def _are_values(classes: dict[int, str], others: dict[int, str]) -> bool:
    """Whether the classes have only numbers, each of which is the value of another."""
    return all(map(is_number, classes.values())) and set(classes) <= set(others)


def _comparable(
    classes: dict[int, str], found: list[str], matcher: Matcher
) -> tuple[dict[int, str], dict[int, int]]:
    """Put the map's classes in the reference's terms.

    Returns the classes to compare in, and the value that each of the others is counted as.
    """
    meant = [matcher.meant(name) for name in found]
    theirs = {class_key(name) for name in (*found, *meant)}
    kept: dict[int, str] = {}
    merged: dict[int, int] = {}
    for value, own in classes.items():
        name = own if class_key(own) in theirs else matcher.meant(own)
        meaning = meaning_of(name)
        kin = {class_key(other) for other in meant if _surface(other) == _surface(name)}
        # A reference with one plain water or ice is compared with all of the map's together.
        is_plain = len(kin) == 1 and meaning_of(min(kin)) in (WATER, ICE)
        alike = [
            v
            for v, other in kept.items()
            if class_key(other) == class_key(name)
            or (is_plain and _surface(other) == _surface(name))
        ]
        if meaning in LEFT_OUT and not kin and not all(map(is_number, meant)):
            merged[value] = NO_DATA
        elif alike:
            merged[value] = alike[0]
            kept[alike[0]] = str(_surface(name)) if is_plain else name
        else:
            kept[value] = ICE if is_plain and meaning not in (WATER, ICE) else name
    # Where both sides have only numbers and these meet, the map may simply have missed a class.
    if all(map(is_number, [*found, *classes.values()])) and not matcher.answers:
        numbers = {int(name): name for name in found if 0 <= int(name) < NO_DATA}
        if set(classes) < set(numbers):
            return classes | numbers, {}
    return kept, merged


def _surface(name: str) -> str | None:
    meaning = meaning_of(name)
    return ICE if is_ice(meaning) else meaning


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

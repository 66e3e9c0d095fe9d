"""What a map was made from. Its file keeps that, so that it can be corrected later."""

from __future__ import annotations

import base64
import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry, QgsMapLayer, QgsRasterLayer

from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ..raster.base import Overrides
from ..raster.class_raster import ClassRaster
from ..raster.fractions import DOMAIN
from ..raster.scene import Scene
from .bag_layer import path_for_layer
from .bags import Bag, SceneBags

ITEM = "ORIGIN"
_TILES_ACROSS, _TILE_ROOM = 8, 0.15


def origin_text(scene: Scene, model: str, bags: SceneBags | None, map_path: str) -> str:
    """Paths are relative to where the map will be. The bags are kept, as charts may vanish."""
    rows = [
        [
            bag.number,
            bag.lower,
            bag.upper,
            bag.description,
            scene.grid.to_pixels(bag.geometry).simplify(0.3).asWkt(1),
        ]
        for bag in (bags.bags if bags else ())
    ]
    paths = {"scene": scene.source, "model": model}
    own = {name: path and path_for_layer(path, map_path) for name, path in paths.items()}
    packed = base64.b64encode(zlib.compress(json.dumps(rows).encode())).decode()
    return json.dumps(own | {"scene_opts": scene.overrides.stated(), "bags": packed})


@dataclass(frozen=True)
class Origin:
    map: ClassRaster
    scene: Scene
    model: str  # It is empty if the file is gone.
    bags: list[Bag]  # There are none if no chart was used.

    @classmethod
    def of(cls, raster: ClassRaster, others: Iterable[QgsMapLayer] = ()) -> Origin:
        """A scene that has moved is sought among the `others`."""
        if not raster.id:
            raise UserError(tr("{name} is not a map that Floewise made.", name=raster.name))
        kept = json.loads(raster.stored.GetMetadataItem(ITEM, DOMAIN) or "{}")
        folder = os.path.dirname(os.path.realpath(raster.source))
        scene, model = (
            os.path.normpath(os.path.join(folder, kept.get(name) or ""))
            for name in ("scene", "model")
        )
        packed = zlib.decompress(base64.b64decode(kept["bags"])) if kept else "[]"
        bags = [
            Bag(
                number,
                raster.grid.to_map(QgsGeometry.fromWkt(wkt)).buffer(0, 1),
                lower,
                upper,
                text,
            )
            for number, lower, upper, text, wkt in json.loads(packed)
        ]
        places = [(scene, Overrides(**kept.get("scene_opts", {})))] * os.path.isfile(scene)
        places += [
            (layer.source(), Overrides.of_layer(layer))
            for layer in others
            if isinstance(layer, QgsRasterLayer)
            and layer.providerType() == "gdal"
            and (layer.width(), layer.height()) == raster.grid.whole[2:]
        ]
        for found in (Scene(*place) for place in places):
            if raster.id in found.ids:
                found.title = raster.title
                return cls(raster, found, model if os.path.isfile(model) else "", bags)
        raise UserError(
            tr("The scene of {name} cannot be found. Add it to the project.", name=raster.name)
        )

    def bags_to_learn_from(self, reporter: Reporter) -> SceneBags:
        """Without a chart, tiles of the map itself hold the network to what it had."""
        classes, grid = self.map.classes(reporter), self.map.grid
        bags, side = list(self.bags), grid.step_for(_TILES_ACROSS)
        for window in () if bags else grid.windows(side, side):
            counts = np.bincount(self.map.read(window).ravel(), minlength=256)[list(classes)]
            if counts.any():
                shares = counts / counts.sum()
                room = 4 * _TILE_ROOM * shares * (1 - shares)
                bounds = ((shares + sign * room).clip(0, 1).tolist() for sign in (-1, 1))
                bags.append(Bag(len(bags), grid.outline(window), *bounds, ""))  # type: ignore[call-arg, arg-type]
        return SceneBags(self.scene, list(classes.values()), bags)

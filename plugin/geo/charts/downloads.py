"""Finding the chart in what an ice service publishes."""

from __future__ import annotations

import os
import zipfile

from ...core.errors import UserError
from ...core.i18n import listed, tr

_S411_POLYGONS = "|layername=seaice|option:WRITE_GFS=NO"


def chart_source(path: str) -> str:
    """What QGIS can open, for a path that may be a zip or an S-411 file."""
    if not os.path.isfile(path):
        return path
    if path.lower().endswith(".gml"):
        with open(path, "rb") as file:
            return path + _S411_POLYGONS if b"iho.int/ice" in file.read(4096) else path
    if not (path.lower().endswith(".zip") and zipfile.is_zipfile(path)):
        return path
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    found = [name for name in names if name.lower().endswith((".shp", ".gml", ".gpkg", ".geojson"))]
    charts = [name for name in found if "_pl_" in name.lower()] or found  # SIGRID-3 adds lines
    if len(charts) != 1:
        raise UserError(
            tr(
                "{path} holds {count} charts ({names}). Unzip it and choose one.",
                path=path,
                count=len(charts),
                names=listed(charts),
            )
        )
    return f"/vsizip/{path}/{charts[0]}" + _S411_POLYGONS * charts[0].lower().endswith(".gml")

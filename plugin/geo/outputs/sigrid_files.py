"""A chart as a SIGRID-3 3.0 file set: a shapefile in degrees, and its FGDC metadata."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Union

from qgis.core import QgsCoordinateReferenceSystem, QgsDistanceArea, QgsGeometry
from qgis.PyQt.QtXml import QDomDocument, QDomNode

from ..charts.sigrid import EGG_FIELDS, UNUSED, CodedPolygon, code_fields
from ..vector.tables import feature_of
from ..vector.writer import Table
from .issue import Issue

DEGREES = "EPSG:4326"
_RANKS = dict(zip("ABC", ("thickest", "second thickest", "third thickest")))
_PARTS = {"C": "Partial concentration", "S": "Stage of development", "F": "Form"}
# The standard's fields, in its order. Their meanings stay in English, as its own text does.
_FIELDS = {
    "AREA": "Area of the polygon on the ellipsoid, in square metres",
    "PERIMETER": "Perimeter of the polygon on the ellipsoid, in metres",
    "CT": "Total concentration",
    **{
        part + rank: f"{meaning} of the {which} ice"
        for rank, which in _RANKS.items()
        for part, meaning in _PARTS.items()
    },
    "CN": "Stage of development of ice thicker than SA, under one tenth",
    "CD": "Stage of development of any remaining ice",
    "FP": "Predominant form of ice",
    "FS": "Secondary form of ice",
    "POLY_TYPE": "Surface: ice (I), water (W), land (L), no data (N) or ice shelf (S)",
}
_UNKNOWN = "Unknown"

Tree = Union[str, Sequence[tuple[str, "Tree"]]]  # An element holds text, or named children.


def sigrid_table(in_degrees: Sequence[CodedPolygon]) -> Table:
    """Each part of a polygon is a record, and unused fields are blank."""
    crs, measure = QgsCoordinateReferenceSystem(DEGREES), QgsDistanceArea()
    measure.setEllipsoid("EPSG:7030")
    fields = code_fields({name: float if n < 2 else str for n, name in enumerate(_FIELDS)})
    features = []
    for polygon in in_degrees:
        forms = polygon.codes.get("CF", "")
        codes = polygon.codes | {"FP": forms[:2], "FS": forms[2:]}
        texts = [codes.get(name, "") for name in (*EGG_FIELDS, "FP", "FS", "POLY_TYPE")]
        texts = [text.replace(UNUSED, "") for text in texts]
        for part in polygon.geometry.asGeometryCollection():
            sizes = measure.measureArea(part), measure.measurePerimeter(part)
            features.append(feature_of(fields, part, [*sizes, *(text or None for text in texts)]))
    return Table(fields, "Polygon", crs, features)


def write_metadata(path: str, issue: Issue, in_degrees: Sequence[CodedPolygon]) -> None:
    box = QgsGeometry.collectGeometry([each.geometry for each in in_degrees]).boundingBox()
    sides = box.xMinimum(), box.xMaximum(), box.yMaximum(), box.yMinimum()
    bounds = zip(("westbc", "eastbc", "northbc", "southbc"), (f"{side:.4f}" for side in sides))
    today, draft = f"{datetime.now(timezone.utc):%Y%m%d}", "DRAFT. Not for navigation."
    contact: Tree = [
        (
            "cntinfo",
            [
                ("cntorgp", [("cntorg", issue.organisation)]),
                ("cntaddr", [("addrtype", "mailing"), *_unknown("city", "state", "postal")]),
                *_unknown("cntvoice", "cntfax"),
                ("cntemail", issue.contact or _UNKNOWN),
            ],
        )
    ]
    identity: Tree = [
        ("citation", _citation(issue.organisation, today, Path(path).stem)),
        ("descript", [("abstract", f"{draft} Ice chart of {issue.region}."), ("purpose", draft)]),
        ("timeperd", [("timeinfo", _time(issue.valid)), ("current", "ground condition")]),
        ("status", [("progress", "In work"), ("update", "As needed")]),
        ("spdom", [("bounding", list(bounds))]),
        (
            "keywords",
            [
                ("theme", [("themekt", "None"), ("themekey", "sea ice")]),
                ("place", [("placekt", "None"), ("placekey", issue.region)]),
            ],
        ),
        ("accconst", "None"),
        ("useconst", draft),
        ("ptcontac", contact),
    ]
    sources: Tree = [
        (
            "srcinfo",
            [
                ("srccite", _citation(name, _UNKNOWN, name)),
                ("typesrc", "digital file"),
                ("srctime", [("timeinfo", _time(time)), ("srccurr", "ground condition")]),
                ("srccitea", name),
                ("srccontr", "Ice conditions"),
            ],
        )
        for name, time in issue.sources.items()
    ]
    step: Tree = [("procdesc", "Drafted with Floewise."), ("procdate", today)]
    quality: Tree = [
        ("logic", "Each polygon is valid. No analyst has approved this draft."),
        ("complete", "Ice outside the polygons is unknown. Blank fields are unknown or unused."),
        ("lineage", [*sources, ("procstep", step)]),  # type: ignore[list-item]
    ]
    earth = {
        "horizdn": "WGS 84",
        "ellips": "WGS 84",
        "semiaxis": "6378137",
        "denflat": "298.257223563",
    }
    units = {"latres": "0.000001", "longres": "0.000001", "geogunit": "Decimal degrees"}
    codeset: Tree = [
        ("codesetd", [("codesetn", "SIGRID-3 Version 3.0"), ("codesets", "JCOMM ETSI")])
    ]
    entity: Tree = [
        ("enttypl", Path(path).stem),
        ("enttypd", "Ice chart"),
        ("enttypds", "JCOMM ETSI"),
    ]
    attributes = [
        (
            "attr",
            [
                ("attrlabl", name),
                ("attrdef", meaning),
                ("attrdefs", "JCOMM ETSI"),
                ("attrdomv", codeset),
            ],
        )
        for name, meaning in _FIELDS.items()
    ]
    form: Tree = [("formname", "SIGRID-3"), ("formvern", "3.0"), ("formverd", "2014")]
    for tag in ("digtinfo", "digform", "stdorder"):
        form = [(tag, form)]
    standard = {
        "metstdn": "FGDC Content Standard for Digital Geospatial Metadata",
        "metstdv": "FGDC-STD-001-1998",
    }
    metadata: Tree = [
        ("idinfo", identity),
        ("dataqual", quality),
        ("spref", [("horizsys", [("geograph", [*units.items()]), ("geodetic", [*earth.items()])])]),
        ("eainfo", [("detailed", [("enttyp", entity), *attributes])]),  # type: ignore[list-item]
        ("distinfo", [("distrib", contact), ("distliab", draft), *form]),  # type: ignore[list-item]
        ("metainfo", [("metd", today), ("metc", contact), *standard.items()]),
    ]
    document = QDomDocument()
    document.appendChild(
        document.createProcessingInstruction("xml", 'version="1.0" encoding="UTF-8"')
    )
    _append(document, document, [("metadata", metadata)])
    Path(path).write_text(document.toString(), encoding="utf-8")


def _unknown(*tags: str) -> list[tuple[str, Tree]]:
    return [(tag, _UNKNOWN) for tag in tags]


def _citation(origin: str, date: str, title: str) -> Tree:
    return [("citeinfo", [("origin", origin), ("pubdate", date), ("title", title)])]


def _time(time: datetime | None) -> Tree:
    if time is None:
        return [("sngdate", _unknown("caldate", "time"))]
    return [("sngdate", [("caldate", f"{time:%Y%m%d}"), ("time", f"{time:%H%M%S}00Z")])]


def _append(document: QDomDocument, parent: QDomNode, tree: Tree) -> None:
    if isinstance(tree, str):
        parent.appendChild(document.createTextNode(tree))
        return
    for tag, inner in tree:
        _append(document, parent.appendChild(document.createElement(tag)), inner)

"""SAR products: real Sentinel-1 annotation around made-up pixels, and small RADARSAT ones."""

import zipfile
from pathlib import Path

import numpy as np
from osgeo import gdal

from floewise.tests.paths import REAL_DATA

EW_WIDTH, EW_HEIGHT = 10487, 10708


def sentinel1(folder, numbers, options=("COMPRESS=PACKBITS",)):
    """`numbers(polarisation, top, count)` gives rows of digital numbers."""
    with zipfile.ZipFile(REAL_DATA / "sentinel1" / "ew_metadata_only.zip") as archive:
        archive.extractall(folder)
    (safe,) = Path(folder).glob("*.SAFE")
    (safe / "measurement").mkdir(exist_ok=True)
    for annotation in safe.glob("annotation/*.xml"):
        path = str(safe / "measurement" / f"{annotation.stem}.tiff")
        image = gdal.GetDriverByName("GTiff").Create(
            path, EW_WIDTH, EW_HEIGHT, 1, gdal.GDT_UInt16, list(options)
        )
        for top in range(0, EW_HEIGHT, 1024):
            rows = numbers(annotation.stem.split("-")[3], top, min(1024, EW_HEIGHT - top))
            image.GetRasterBand(1).WriteArray(rows, 0, top)
            image.FlushCache()
    return safe


def small_sentinel1(folder, stem, version, noise):
    """An EW product from before 2018, whose every number is 100, with a gain of 500 and a dn of 2."""
    tables = folder / "annotation" / "calibration"
    tables.mkdir(parents=True)
    (folder / "measurement").mkdir()
    image = gdal.GetDriverByName("GTiff").Create(
        str(folder / "measurement" / f"{stem}.tiff"), 40, 40, 1, gdal.GDT_UInt16
    )
    image.GetRasterBand(1).Fill(100)
    image.FlushCache()

    def tags(**values):
        return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())

    points = "".join(
        tags(
            geolocationGridPoint=tags(
                line=r,
                pixel=c,
                latitude=75 - r * 3.6e-4,
                longitude=c * 1.4e-3,
                incidenceAngle=20 + c,
            )
        )
        for r in (0, 20, 39)
        for c in (0, 20, 39)
    )
    facts = tags(productType="GRD", polarisation="HH", mode="EW", rangePixelSpacing=40)
    place = {"line": 0, "pixel": "0 39"}
    documents = {
        folder
        / "manifest.safe": f'<s:software xmlns:s="safe" name="Sentinel-1 IPF" version="{version}"/>',
        folder / "annotation" / f"{stem}.xml": facts + points,
        tables / f"calibration-{stem}.xml": tags(
            calibrationVector=tags(**place, sigmaNought="500 500", dn="2 2")
        ),
        tables / f"noise-{stem}.xml": tags(noiseVector=tags(**place, noiseLut=f"{noise} {noise}")),
    }
    for path, body in documents.items():
        path.write_text(tags(document=body))
    return folder


def radarsat(folder, mission, numbers, gains, poles=("HH", "HV")):
    """A descending product of 50 m pixels, written from the product specifications."""
    height, width = numbers.shape
    rcm = mission == "RCM"
    metadata = folder / "metadata" if rcm else folder
    tables = metadata / "calibration" if rcm else folder
    tables.mkdir(parents=True)
    for scale, pole in enumerate(poles, 1):
        image = gdal.GetDriverByName("GTiff").Create(
            str(metadata / f"{pole}.tif"), width, height, 1, gdal.GDT_UInt16
        )
        image.GetRasterBand(1).WriteArray(numbers // scale)
        image.FlushCache()
    listing = f"<pixelFirstLutValue>0</pixelFirstLutValue><stepSize>1</stepSize><numberOfValues>{width}</numberOfValues>"
    (tables / "lut.xml").write_text(
        f"<lut>{listing}<offset>100</offset><gains>{' '.join(map(str, gains))}</gains></lut>"
    )
    points = "".join(
        f"<imageTiePoint><imageCoordinate><line>{r}</line><pixel>{c}</pixel></imageCoordinate><geodeticCoordinate>"
        f"<latitude>{75 - r * 0.000448}</latitude><longitude>{-140 + c * 0.00173}</longitude><height>0</height>"
        "</geodeticCoordinate></imageTiePoint>"
        for r in np.linspace(0, height - 1, 3)
        for c in np.linspace(0, width - 1, 3)
    )
    geography = (
        "<geographicInformation><{0}><ellipsoidName>WGS 1984</ellipsoidName><semiMajorAxis>6378137</semiMajorAxis>"
        "<semiMinorAxis>6356752.314245</semiMinorAxis></{0}><geolocationGrid>{1}</geolocationGrid></geographicInformation>"
    ).format("ellipsoidParameters" if rcm else "referenceEllipsoidParameters", points)
    source = (
        f"<sourceAttributes><satellite>{mission}</satellite><rawDataStartTime>2021-03-04T05:06:07Z</rawDataStartTime>"
        f"<radarParameters><polarizations>{' '.join(poles)}</polarizations></radarParameters><orbitAndAttitude><orbitInformation>"
        "<passDirection>Descending</passDirection></orbitInformation></orbitAndAttitude></sourceAttributes>"
    )
    spacing = (
        "<sampledPixelSpacing>50</sampledPixelSpacing><sampledLineSpacing>50</sampledLineSpacing>"
    )
    if rcm:
        body = (
            "<imageGenerationParameters><generalProcessingInformation><productType>GRD</productType>"
            "</generalProcessingInformation><sarProcessingInformation/></imageGenerationParameters><imageReferenceAttributes>"
            + "".join(
                f'<lookupTableFileName sarCalibrationType="Sigma Nought" pole="{p}">lut.xml</lookupTableFileName>'
                for p in poles
            )
            + "<rasterAttributes><sampleType>Magnitude Detected</sampleType><dataType>Integer</dataType>"
            f"<bitsPerSample>16</bitsPerSample>{spacing}<pixelTimeOrdering>Decreasing</pixelTimeOrdering>"
            f"</rasterAttributes>{geography}</imageReferenceAttributes><sceneAttributes><numberOfEntries>1</numberOfEntries>"
            "<imageAttributes>"
            + "".join(f'<ipdf pole="{p}">{p}.tif</ipdf>' for p in poles)
            + f"<numLines>{height}</numLines>"
            f"<samplesPerLine>{width}</samplesPerLine><incAngNearRng>20</incAngNearRng>"
            "<incAngFarRng>40</incAngFarRng></imageAttributes></sceneAttributes>"
        )
    else:
        body = (
            "<imageGenerationParameters><generalProcessingInformation><productType>SGF</productType>"
            "</generalProcessingInformation><sarProcessingInformation><incidenceAngleNearRange>20</incidenceAngleNearRange>"
            "<incidenceAngleFarRange>40</incidenceAngleFarRange></sarProcessingInformation></imageGenerationParameters>"
            "<imageAttributes><rasterAttributes><dataType>Magnitude Detected</dataType><bitsPerSample>16</bitsPerSample>"
            f"<numberOfSamplesPerLine>{width}</numberOfSamplesPerLine><numberOfLines>{height}</numberOfLines>{spacing}"
            f'</rasterAttributes>{geography}<lookupTable incidenceAngleCorrection="Sigma Nought">lut.xml</lookupTable>'
            + "".join(
                f'<fullResolutionImageData pole="{p}">{p}.tif</fullResolutionImageData>'
                for p in poles
            )
            + "</imageAttributes>"
        )
    namespace = "rcmGsProductSchema" if rcm else "http://www.rsi.ca/rs2/prod/xml/schemas"
    schema = ' schemaLocation="../support/schemas/rcm_prod_product.xsd"' * rcm
    (metadata / "product.xml").write_text(
        f'<?xml version="1.0"?>\n<product xmlns="{namespace}"{schema}>{source}{body}</product>'
    )
    return folder

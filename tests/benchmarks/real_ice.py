"""Sentinel-1 scenes of sea ice through `mapfromchart`, with its defaults. Maps are kept."""

import numpy as np
from osgeo import gdal

from floewise.plugin.core.enums import Effort
from floewise.tests.arrays import near_edges, thin
from floewise.tests.benchmarks.fresh import fresh_install
from floewise.tests.benchmarks.report import table
from floewise.tests.paths import BUILD, REAL_DATA

FOLDER = BUILD / "bench" / "real_ice"
SEEDS = range(3)
STAGES = 1  # of TARGET
_LARGE = 1000  # pixels


def main():
    if REAL_DATA.exists():
        RealIce().report()


class RealIce:
    def __init__(self):
        self.install = fresh_install("real_ice_profile")
        FOLDER.mkdir(parents=True, exist_ok=True)

    def report(self):
        header = "Seed", "Agreement", "Thin ice", "Near edges"
        table("barents against its reference (%)", header, map(self.barents, SEEDS))
        header = "CT", "Pixels", *(f"Seed {seed}" for seed in SEEDS), "Held out, quick effort"
        table("greenland: mean probability of ice (%)", header, self.polygons())
        header = "Class", "Charted", *(f"Seed {seed}" for seed in SEEDS)
        table("greenland: share of the charted sea (%)", header, self.stages())

    def run(self, algorithm, name, output, scene, **options):
        """The file that `algorithm` writes to `output`."""
        path, folder = FOLDER / name, REAL_DATA / "seaice" / scene
        if not path.exists():
            given = {"RASTER": folder / "scene.tif", "CHART": folder / "chart.gpkg", output: path}
            self.install.succeed(algorithm, **{"OUTPUT": FOLDER / f"map_{name}"} | given | options)
        return str(path)

    def probability(self, scene, seed, target=0, suffix="", **options):
        name = f"{scene}_{target}_{seed}{suffix}.tif"
        options |= {"SEED": seed, "TARGET": target}
        path = self.run("mapfromchart", name, "PROBABILITY", scene, **options)
        return gdal.Open(path).ReadAsArray()

    def bags(self, target=0):
        """Greenland's: the bag of each pixel, and the bags' fields."""
        path = self.run("extractbags", f"bags_{target}.gpkg", "OUTPUT", "greenland", TARGET=target)
        layer, scene = gdal.OpenEx(path), str(REAL_DATA / "seaice/greenland/scene.tif")
        grid = gdal.Translate("", scene, format="MEM", bandList=[1])
        valid = np.isfinite(grid.ReadAsArray())
        grid.GetRasterBand(1).Fill(-1)
        gdal.Rasterize(grid, layer, attribute="polygon")
        rows = {row["polygon"]: row.items() for row in layer.GetLayer()}
        return np.where(valid, grid.ReadAsArray(), -1), rows

    def barents(self, seed):
        reference = gdal.Open(str(REAL_DATA / "seaice/barents/reference.tif")).ReadAsArray()
        right = 100.0 * ((self.probability("barents", seed) > 0.5) == reference)
        return seed, *(
            right[own].mean() for own in (..., thin(reference, 1), near_edges(reference))
        )

    def polygons(self):
        bag, rows = self.bags()
        maps = [self.probability("greenland", seed) for seed in SEEDS]
        for number, row in rows.items():
            own = bag == number
            if own.sum() > _LARGE:
                means = [100 * float(np.nanmean(each[own])) for each in maps]
                mixed = 0 < row["lo_1"] == row["hi_1"] < 1
                unseen = 100 * float(np.nanmean(self.held_out(number)[own])) if mixed else ""
                yield row["CT"], own.sum(), *means, unseen

    def held_out(self, number):
        """The map learnt and guided without one polygon."""
        chart, whole = FOLDER / f"chart_{number}.gpkg", REAL_DATA / "seaice/greenland/chart.gpkg"
        gdal.VectorTranslate(str(chart), str(whole), where=f"fid != {number}")
        options = {"CHART": chart, "OUTSIDE": True, "EFFORT": Effort.QUICK.value}
        return self.probability("greenland", 0, suffix=f"_without_{number}", **options)

    def stages(self):
        bag, rows = self.bags(STAGES)
        maps = [self.probability("greenland", seed, STAGES)[:, bag >= 0] for seed in SEEDS]
        sizes = [np.count_nonzero(bag == number) for number in rows]
        for k in range(len(maps[0])):
            charted = (
                np.average([row[f"{side}_{k}"] for row in rows.values()], weights=sizes)
                for side in ("lo", "hi")
            )
            mapped = (f"{100 * np.nanmean(each[k]):.2f}" for each in maps)
            yield k, " to ".join(f"{100 * share:.2f}" for share in charted), *mapped

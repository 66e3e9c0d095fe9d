"""How faithful a draft chart is: on greenland against DMI's, and on simulated ice edges."""

import numpy as np

from floewise.plugin.core.classes import STAGES
from floewise.plugin.core.simulation import simulate_ice_edge
from floewise.plugin.geo.raster.class_raster import ClassRaster
from floewise.tests.arrays import bag_means
from floewise.tests.benchmarks.fresh import headless_qgis
from floewise.tests.benchmarks.real_ice import FOLDER, SEEDS, RealIce
from floewise.tests.benchmarks.real_ice import STAGES as BY_STAGE
from floewise.tests.benchmarks.report import table
from floewise.tests.drafts import faithfulness, painted
from floewise.tests.gis import rows_of, write_raster
from floewise.tests.paths import REAL_DATA

HEADER = "", "1 to 8 tenths kept", "4 to 8 tenths as water", "Water as ice", "Old ice", "Polygons"


def main():
    with headless_qgis():
        real = RealIce()
        table("Drafts with default settings (%)", HEADER, [*simulated(real), *greenland(real)])


def drafted(real, path):
    draft = path.replace(".tif", "_draft.gpkg")
    real.install.succeed("draftchart", RASTER=path, OUTPUT=draft)
    return painted(draft, ClassRaster(path).grid), len(rows_of(draft))


def simulated(real):
    """The map is the truth, and the reference is its shares within an analyst's polygons."""
    scores = []
    for seed in range(10):
        scene = simulate_ice_edge(seed)
        path = write_raster(FOLDER / f"edge_{seed}.tif", scene.stages, classes=STAGES)
        shares = bag_means(
            scene.regions, np.eye(len(STAGES))[scene.stages], scene.regions.max() + 1
        )
        reference = np.stack([1 - shares[:, 0], shares[:, -1]])[:, scene.regions]
        own, count = drafted(real, path)
        scores.append([*faithfulness(own, reference), count])
    yield "Ten simulated ice edges", *np.mean(scores, 0).tolist()


def greenland(real):
    chart = REAL_DATA / "seaice" / "greenland" / "chart.gpkg"
    for target in (0, BY_STAGE) if REAL_DATA.exists() else ():
        for seed in SEEDS:
            real.probability("greenland", seed, target)
            path = str(FOLDER / f"map_greenland_{target}_{seed}.tif")
            own, count = drafted(real, path)
            *scores, old = faithfulness(own, painted(chart, ClassRaster(path).grid))
            title = f"greenland, {'stages' if target else 'ice and water'}, seed {seed}"
            yield title, *map(float, scores), float(old) if target else "", count

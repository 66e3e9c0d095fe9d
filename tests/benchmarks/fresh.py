"""A QGIS profile with the plugin's zip installed, for benchmarks through qgis_process."""

import shutil
from contextlib import contextmanager

from osgeo import gdal
from qgis.core import QgsApplication

from floewise.tests.installs import Install, plugin_zip
from floewise.tests.paths import BUILD

gdal.UseExceptions()


def fresh_install(name):
    folder = BUILD / "bench" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return Install(folder).add(plugin_zip(folder / "floewise.zip"))


@contextmanager
def headless_qgis():
    """It lets a benchmark read layers itself."""
    application = QgsApplication([], False)
    application.initQgis()
    yield

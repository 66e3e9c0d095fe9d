"""Ice charts, scenes, bags and maps, through QGIS and its GDAL."""

from osgeo import gdal

gdal.UseExceptions()  # as QGIS's own Processing does

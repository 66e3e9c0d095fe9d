"""All learning. It runs in a process of its own, and needs neither QGIS nor GDAL."""

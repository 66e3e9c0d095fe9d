"""What Floewise adds to QGIS's window."""

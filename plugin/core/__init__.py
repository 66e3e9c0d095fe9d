"""What QGIS's process and the engine's share. It needs numpy and nothing else."""

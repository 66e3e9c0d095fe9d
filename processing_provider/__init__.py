"""The Processing algorithms. Each imports what it needs as it runs, to keep QGIS's start quick."""

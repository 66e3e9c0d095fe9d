"""The Processing algorithms. They import what they run only when they run, to keep QGIS's start quick."""

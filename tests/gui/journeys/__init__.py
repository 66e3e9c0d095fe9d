"""Journeys through QGIS's real window, with mouse and key events.

Each module has a generator called `journey`. It yields a condition to wait for, while QGIS's event
loop runs.
"""

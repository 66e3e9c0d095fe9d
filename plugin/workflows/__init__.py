"""Whole steps of work, each joining `geo`, the engine and reports."""

"""Where the plugin keeps things."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RESOURCES = ROOT / "resources"
PROJECT_ENTRY = ("floewise", "labelling")  # where a project keeps the state of the dock
ICON = str(RESOURCES / "icon.svg")

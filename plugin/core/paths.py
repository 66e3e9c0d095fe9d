"""Where the plugin's own files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RESOURCES = ROOT / "resources"
ICON = str(RESOURCES / "icon.svg")

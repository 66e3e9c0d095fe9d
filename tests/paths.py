from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
REAL_DATA = ROOT.parent / "shared" / "data"
FLOOD_SCENES = ("india", "nigeria", "pakistan", "spain", "usa")
FIXTURES = ROOT / "tests" / "fixtures"

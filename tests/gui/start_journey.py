"""QGIS runs this file at start-up, as text that knows nothing of where it came from."""

import importlib
import json
import os
import sys

sys.path.append(os.path.join(json.loads(os.environ["JOURNEY"])["root"], "tests", "gui"))
importlib.import_module("journeys.driver").main()

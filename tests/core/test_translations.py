import ast
import json
from string import Formatter

import pytest

from floewise.plugin.core import i18n
from floewise.tests.paths import ROOT

CATALOGUES = sorted(ROOT.glob("i18n/*.json"))


def templates():
    """Every call of tr(), whose first argument must be a literal."""
    files = [*ROOT.glob("plugin/**/*.py"), *ROOT.glob("processing_provider/**/*.py")]
    nodes = (node for file in sorted(files) for node in ast.walk(ast.parse(file.read_bytes())))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [call.args[0].value for call in calls if getattr(call.func, "id", "") == "tr"]


def placeholders(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name}


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_a_translation_is_complete_and_current(path):
    catalogue = json.loads(path.read_bytes())
    assert set(catalogue) == set(templates())
    for english, translated in catalogue.items():
        assert placeholders(translated) == placeholders(english), english


def test_french_loads_and_other_languages_fall_back_to_english():
    try:
        i18n.set_language("fr_CA")
        assert i18n.tr("Ice chart") == "Carte des glaces"
        i18n.set_language("de")
        assert i18n.tr("Ice chart") == "Ice chart"
    finally:
        i18n.set_language("en")

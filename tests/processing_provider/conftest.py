import pytest


@pytest.fixture(autouse=True)
def loaded(plugin, qgis_new_project):
    """The provider, and an empty project."""

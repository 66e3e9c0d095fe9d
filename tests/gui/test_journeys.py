import shutil

import pytest

from floewise.tests.installs import Install, flavours


@pytest.mark.parametrize("flavour", flavours())
def test_labelling_from_an_empty_project_to_a_saved_map(flavour, example, archive, tmp_path):
    install = Install(tmp_path / "profil é", flavour).add(archive)
    scene = shutil.copy(example.scene, install.folder)
    shutil.copy(example.folder / "scene.qml", install.folder)
    verdict = install.journey("labelling", scene=scene, truth=example.truth)
    assert verdict == "ok", verdict
    assert not install.processes()


@pytest.mark.parametrize("flavour", flavours())
def test_a_new_user_from_the_zip_to_a_map_and_back_out(flavour, archive, tmp_path):
    install = Install(tmp_path / "profil é", flavour).enable("processing")
    verdict = install.journey("new_user", zip=archive)
    assert verdict == "ok", verdict
    assert not install.processes()

"""The dock's session, with the test in the engine's place."""

import shutil

import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsProcessingUtils, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QCoreApplication

from floewise.plugin.core.enums import Heuristic
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.protocol import Rationale, Suggestion
from floewise.plugin.geo.raster.scene import Scene
from floewise.plugin.geo.samples.label_layer import LabelLayer
from floewise.plugin.gui.labelling import validation
from floewise.plugin.gui.labelling.session import Session
from floewise.tests.gis import box, rows_of, speckle, write_raster
from floewise.tests.paths import FIXTURES

pytestmark = pytest.mark.usefixtures("qgis_new_project")


class Queue:
    """Holds the newest job on each topic, in place of the background thread."""

    def __init__(self):
        self.jobs = {}

    def submit(self, topic, work, then):
        self.jobs[topic] = work, then

    def finish(self, topic):
        work, then = self.jobs.pop(topic)
        then(work())

    def suggest(self, ids, changed=None):
        rationale = Rationale(Heuristic.MS, [], [0] * len(ids), 2, changed)
        self.jobs.pop("suggest")[1](Suggestion(ids, rationale))


@pytest.fixture
def scene(tmp_path):
    pixels = speckle(1, 20, 20)
    pixels[0, 0, 0] = np.nan
    scene = Scene(write_raster(tmp_path / "s.tif", pixels))
    yield scene
    scene.release()  # A dataset that outlives QGIS crashes it.


@pytest.fixture
def session(scene, tmp_path):
    session = Session(scene, LabelLayer.at(str(tmp_path / "labels.gpkg"), scene), None)
    session.background = Queue()
    session.add_classes(["water", "ice"])
    session.ask()
    session.background.suggest([11, 22, 33])
    return session


def saved(session):
    return [row["class"] for row in QgsVectorLayer(session.labels.layer.source()).getFeatures()]


def test_a_label_is_saved_at_once_and_the_next_candidate_follows(session):
    session.label(1)
    assert (saved(session), session.current, session.asking) == (["ice"], 22, False)
    assert session.advice().startswith("Pixel 2 of 3")


def test_the_end_of_a_batch_asks_for_another_without_the_skipped(session):
    session.label(0)
    session.skip()
    session.label(1)
    assert (session.asking, session.current) == (True, None)
    session.background.suggest([22, 11, 44], changed=0.25)
    assert (session.candidates, session.current, session.changes) == ([44], 44, [(2, 0.25)])


def test_undo_takes_back_labels_relabellings_and_skips_in_turn(session):
    session.label(0)
    session.select(11)
    session.label(1)
    session.skip()
    for current, classes in ((22, ["ice"]), (11, ["water"]), (11, [])):
        session.undo()
        assert (session.current, saved(session)) == (current, classes)
    assert not session.can_undo
    assert session.is_open(22)


def test_a_new_batch_does_not_snatch_the_pixel_in_hand(session):
    session.ask()
    session.background.suggest([55, 66])
    assert (session.current, session.candidates) == (11, [11, 55, 66])


def test_after_a_pixel_of_the_analysts_own_the_map_stays_put(session):
    session.select(77)
    session.label(1)
    session.background.suggest([55])
    assert session.current is None


def test_a_pixel_without_data_cannot_be_labelled(session):
    session.select(0)
    session.background.finish("chip")
    with pytest.raises(UserError, match="no data"):
        session.label(0)
    assert saved(session) == []


def test_renaming_and_removing_a_class_reach_its_labels(session):
    session.label(0)
    session.label(1)
    with pytest.raises(UserError, match="no other has"):
        session.rename("ice", " WATER")
    session.rename("ice", "none")
    assert saved(session) == ["water", "none"]
    session.remove_class("water")
    assert (saved(session), session.classes) == (["none"], ["none"])


def test_adopted_labels_join_the_classes_that_they_mean_and_replace_no_label(session):
    session.label(0)
    session.adopt({11: "ICE", 50: "open water", 60: "oil"})
    assert session.named() == {11: "water", 50: "water", 60: "oil"}


def test_a_region_is_saved_as_a_polygon_that_takes_no_other_labels_pixels(session):
    session.label(1)
    session.outline(QgsGeometry.fromWkt(box(10, -5, 14, 4)))
    session.label(0)
    session.reload()
    pixel, region = (label.shape.area() / 100**2 for label in session.labels.by_pixel.values())
    assert (pixel, region, saved(session)) == (1, 15, ["ice", "water"])
    assert not session.is_open(33)


def test_a_default_colour_follows_the_name_but_a_chosen_one_stays(session):
    session.recolour("water", "#123456")
    session.rename("water", "lead")
    session.rename("ice", "Multi-year ice")
    assert session.labels.colours == {"lead": "#123456", "Multi-year ice": "#b46432"}


def test_labels_of_version_1_open_whole_and_the_old_file_is_kept(tmp_path):
    folder = shutil.copytree(FIXTURES / "v1", tmp_path / "copy")
    scene, path = Scene(str(folder / "scene.tif")), str(folder / "labels.gpkg")
    before = {scene.grid.pixel_at(f.geometry().asPoint()): f["class"] for f in rows_of(path)}
    labels = LabelLayer.at(path, scene)
    assert {pixel: label.name for pixel, label in labels.by_pixel.items()} == before
    assert all(label.pixels == [pixel] for pixel, label in labels.by_pixel.items())
    assert len(before) == len(rows_of(folder / "labels.v1.gpkg")) == 40
    assert {row["version"] for row in rows_of(path)} == {2}
    scene.release()


def test_labels_of_version_2_open_whole(tmp_path):
    folder = shutil.copytree(FIXTURES / "v2", tmp_path / "copy")
    scene = Scene(str(folder / "scene.tif"))
    labels = LabelLayer.at(str(folder / "labels.gpkg"), scene).by_pixel.values()
    assert [(label.name, round(label.shape.area() / 200**2)) for label in labels] == [
        ("water", 1),
        ("ice", 6),
    ]
    scene.release()


def test_each_temporary_map_has_random_points_of_its_own(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "profile_folder", lambda: tmp_path)
    files = set()
    for split in (5, 15):
        path = QgsProcessingUtils.generateTempFilename("OUTPUT.tif")
        write_raster(path, np.uint8(np.indices((20, 20))[1] > split), classes=["water", "ice"])
        checking = validation.Validation(scene, QgsRasterLayer(path), 3, None)
        while checking.background.busy:
            QCoreApplication.processEvents()
        assert len(checking.labels.by_pixel) == 6
        assert checking.advice().startswith("Random point 1 of 6")
        files.add(checking.labels.layer.source())
        checking.close()
    assert len(files) == 2

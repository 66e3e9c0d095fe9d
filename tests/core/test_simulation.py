import numpy as np

from floewise.plugin.core.simulation import LAND, simulate, simulate_ice_edge


def test_a_seed_repeats_and_seeds_differ():
    assert np.array_equal(simulate(1, 128).image, simulate(1, 128).image)
    assert not np.array_equal(simulate(1, 128).image, simulate(2, 128).image)


def test_the_example_has_every_stage_and_a_coast():
    scene = simulate(0, 768, coast=True)
    assert set(np.unique(scene.stages)) == {0, 1, 2, 3, 4, 5, LAND}
    assert np.array_equal(scene.stages == LAND, scene.regions < 0)


def test_no_rule_on_single_pixels_solves_it():
    """Even a lookup table of both bands, filled in from the truth."""
    scene = simulate(0, 768, coast=True)
    hh, hv = scene.image
    ice, water = (
        np.histogram2d(hh[these], hv[these], 40, [(-35, 0), (-40, -10)])[0]
        for these in ((scene.stages > 0) & (scene.stages != LAND), scene.stages == 0)
    )
    assert np.maximum(ice, water).sum() / (ice + water).sum() < 0.85


def test_leads_are_open_water_and_few():
    scene = simulate(0)
    assert 0 < scene.leads.mean() < 0.03
    assert not scene.ice[scene.leads].any()


def test_an_ice_edge_has_mixed_pixels_in_narrow_polygons_between_huge_pure_ones():
    scene = simulate_ice_edge(0, 384)
    sizes = np.bincount(scene.regions.ravel())
    shares = np.bincount(scene.regions.ravel(), scene.ice.ravel()) / sizes
    huge = sizes > 0.2 * sizes.sum()
    assert sorted(shares[huge].round(2)) == [0, 1]
    assert np.count_nonzero((shares > 0.05) & (shares < 0.95)) >= 4
    assert (scene.ice[~huge[scene.regions]] % 1 > 0).mean() > 0.05
    assert np.array_equal(scene.stages > 0, scene.ice >= 0.5)

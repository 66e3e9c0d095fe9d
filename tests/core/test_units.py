import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floewise.plugin.core import bands, units


@given(st.integers(1, 30), st.floats(-30, 0))
def test_speckle_skew_tells_power_from_amplitude_at_any_level(looks, level):
    power = 10 ** (level / 10) * np.random.default_rng(looks).gamma(looks, 1 / looks, (64, 32, 32))
    skew, _ = units.speckle_skew(power)
    assert 0.6 < skew < 1.05
    assert units.speckle_skew(power**0.5)[0] == pytest.approx(2 * skew)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Amplitude_HH", units.AMPLITUDE),
        ("intensity", units.POWER),
        ("S1A_IW_DHP_RTC30_G_gauned_FD6A_HH.tif", units.AMPLITUDE),
        ("amplitude_to_power.tif", None),
        ("HH", None),
    ],
)
def test_units_that_are_stated(text, unit):
    assert units.unit_named(["", text]) == unit


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("Sigma0_HV_db", "HV"),
        ("cv", "CV"),
        ("localIncidenceAngle", bands.ANGLE),
        ("inc_map", bands.ANGLE),
        ("HH_angle_corrected", "HH"),
        ("incidence_HH", bands.ANGLE),
        ("ch1", None),
        ("zinc", None),
    ],
)
def test_roles_by_name(name, role):
    assert bands.role_named(name) == role

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floewise.plugin.core.chips import Bounds
from floewise.plugin.core.enums import ShareUnit, Target
from floewise.plugin.core.errors import UserError
from floewise.plugin.geo.charts import codes
from floewise.plugin.geo.charts.codes import Surface
from floewise.plugin.geo.charts.decoding import decoder_for
from floewise.plugin.geo.charts.shares import Undecodable
from floewise.plugin.geo.charts.sigrid import sigrid_codes


def decode(row, target=Target.ICE_AND_WATER, fields=(), unit=ShareUnit.AUTOMATIC, others=()):
    rows = [{name.upper(): value for name, value in each.items()} for each in (row, *others)]
    meaning = decoder_for(list(row), rows, target, list(fields), unit)(rows[0])
    return meaning if isinstance(meaning, Surface) else np.round(meaning.bounds, 6).tolist()


def stages(**row):
    return decode(row, Target.STAGES)


def exactly(*shares):
    return [[share, share] for share in shares]


@pytest.mark.parametrize(
    ("row", "ice"),
    [
        ({"CT": "00"}, [0, 0]),
        ({"CT": "98"}, [0, 0]),
        ({"CT": "1"}, [0, 0.1]),
        ({"CT": "02"}, [0, 0.1]),
        ({"CT": "10"}, [0.1, 0.1]),
        ({"CT": "46"}, [0.4, 0.6]),
        ({"CT": "81"}, [0.8, 1]),
        ({"CT": "91"}, [0.9, 1]),
        ({"CT": "92", "SA": "nonsense"}, [1, 1]),
        ({"POLY_TYPE": "W", "CT": "-9"}, [0, 0]),
        ({"SGD_CT": "70", "SGD_POLY_T": "I"}, [0.7, 0.7]),
        ({"POLY_TYPE": "I", "ICEACT": "01"}, [0, 0.1]),
        ({"iceact": 1}, [0, 0]),
        ({"iceact": 3}, [0, 0.1]),
        ({"E_CT": "10"}, [1, 1]),
        ({"E_CT": 1}, [0.1, 0.1]),
        ({"E_CT": "9+"}, [0.9, 1]),
        ({"E_CT": "", "PNT_TYPE": 107}, [0, 0.1]),
        ({"E_CT": None, "A_LEGEND": "Fast ice"}, [1, 1]),
        ({"N_CT": " 9.7"}, [0.9, 1]),
        ({"N_CT": "10.0"}, [1, 1]),
        ({"N_CT": 0.3}, [0, 0.1]),
        ({"ICECODE": "CT18"}, [0.1, 0.8]),
        ({"NIS_CLASS": "Very Open Drift Ice"}, [0.1, 0.4]),
        ({"ICE_TYPE": "open drift  ice"}, [0.4, 0.7]),
    ],
)
def test_total_concentration(row, ice):
    assert decode(row)[1] == ice


@pytest.mark.parametrize(
    ("row", "surface"),
    [
        ({"POLY_TYPE": "L", "CT": None}, Surface.LAND),
        ({"POLY_TYPE": "s", "CT": "92"}, Surface.LAND),
        ({"POLY_TYPE": "N", "CT": "00"}, Surface.NO_DATA),
        ({"PNT_TYPE": 900, "E_CT": ""}, Surface.LAND),
        ({"A_LEGEND": "No data", "N_CT": "0.0"}, Surface.NO_DATA),
    ],
)
def test_land_and_no_data(row, surface):
    assert decode(row) is surface


@given(
    st.sampled_from(sorted(codes.CONCENTRATION.keys() - {"99"})),
    st.sampled_from(["CT", "ct", "Ct"]),
)
def test_every_spelling_of_a_code_means_the_same(code, field):
    spellings = [code, code.zfill(2), f" {code} ", f"{code}.0", int(code), float(code)]
    assert all(decode({field: spelling}) == decode({"CT": code}) for spelling in spellings)


@pytest.mark.parametrize("blank", [None, "", " ", "-9", -9, -9.0, "-9.0", "9-", "99", float("nan")])
def test_a_blank_is_never_water(blank):
    with pytest.raises(Undecodable, match="no concentration"):
        decode({"POLY_TYPE": "I", "CT": blank})


@given(
    st.sampled_from(["CT", "ICEACT", "E_CT", "N_CT", "ICECODE", "NIS_CLASS"]),
    st.text("xyz#", min_size=2),
)
def test_an_unknown_code_is_named(field, text):
    with pytest.raises(Undecodable, match=f'{field} = "{text}"'):
        decode({field: text})


@given(
    st.dictionaries(
        st.sampled_from(["CA", "CB", "CC", "SA", "SB", "SC", "CN", "CD"]),
        st.sampled_from([*sorted(codes.CONCENTRATION), "81", "86", "87", "95", None]),
    ),
    st.sampled_from(sorted(codes.CONCENTRATION.keys() - {"99"})),
)
def test_any_egg_gives_bounds_that_some_shares_meet(parts, total):
    try:
        lower, upper = np.array(stages(CT=total, **parts)).T
    except Undecodable:
        return
    assert (lower <= upper).all()
    assert lower.sum() - 1e-5 <= 1 <= upper.sum() + 1e-5


@given(st.integers(0, 10**6))
def test_written_codes_read_back_to_within_rounding(seed):
    shares = np.random.default_rng(seed).dirichlet(np.full(6, 0.5))
    codes = sigrid_codes(np.append(shares, 0), ("", "81", "83", "87", "93", "95", "99"), 0.5)
    bounds = Bounds(*np.array(stages(**codes)).T[:, None])
    assert bounds.misfit(shares[None]) < 0.17
    assert bounds.lower[0, 0] - 0.0501 <= shares[0] <= bounds.upper[0, 0] + 0.0501


@given(st.integers(0, 10**6))
def test_a_drafts_codes_err_toward_ice_and_claim_no_thick_first_year(seed):
    shares = np.random.default_rng(seed).dirichlet(np.full(6, 0.5))
    codes = sigrid_codes(np.append(shares, 0))
    lower, upper = np.array(stages(**codes)).T
    assert lower[0] - 0.0251 <= shares[0] <= upper[0] + 0.0751
    assert shares[5] <= upper[5] + 0.035
    assert "93" not in codes.values()


THREE_TYPES = exactly(0.1, 0, 0.2, 0, 0.4, 0.3)


@pytest.mark.parametrize(
    "row",
    [
        {"CT": "90", "CA": "30", "SA": "95", "CB": "40", "SB": "91", "CC": "20", "SC": "84"},
        {"POLY_TYPE": "I", "ICEACT": "90", "ICEAPC": "304020", "ICESOD": "  959184  "},
        {"POLY_TYPE": "I", "ICEACT": 90, "ICEAPC": 304020, "ICESOD": "959184"},
        {"POLY_TYPE": "I", "CT": "90", "ICEAPC": "304020", "ICESOD": "__959184__"},
        {"iceact": 90, "iceapc": "[30, 40, 20]", "icesod": "[95, 91, 84]"},
        {
            "E_CT": "9",
            "E_CA": "3",
            "E_SA": "7.",
            "E_CB": "4",
            "E_SB": "1.",
            "E_CC": "2",
            "E_SC": "4",
        },
        {"ICECODE": "CT90CA309599CB409199CC208499"},
    ],
)
def test_dialects_agree_on_stages(row):
    assert stages(**row) == THREE_TYPES


def test_a_lone_stage_covers_the_whole_range():
    assert stages(CT="46", CA="-9", SA="87") == [
        [0.4, 0.6],
        [0, 0],
        [0, 0],
        [0.4, 0.6],
        [0, 0],
        [0, 0],
    ]


def test_the_fourth_stage_takes_the_remainder():
    row = {"CT": "90", "CA": "10", "SA": "95", "CB": "10", "SB": "91", "CC": "10", "SC": "84"}
    expected = exactly(0.1, 0.6, 0.1, 0, 0.1, 0.1)
    assert stages(**row, CD="81") == expected
    assert stages(POLY_TYPE="I", ICEACT="90", ICEAPC="101010", ICESOD="95918481") == expected


def test_stages_without_amounts_share_the_total_in_any_way():
    assert stages(CT="60", SA="95", SB="87") == [
        [0.4, 0.4],
        [0, 0],
        [0, 0],
        [0, 0.6],
        [0, 0],
        [0, 0.6],
    ]


def test_generic_first_year_ice_is_thin_or_thick():
    bounds = stages(CT="70", CA="50", SA="86", CB="20", SB="87")
    assert bounds[3:] == [[0.2, 0.7], [0, 0.5], [0, 0]]


def test_an_unknown_stage_bounds_only_the_total():
    assert stages(CT="92", SA="99") == [[0, 0], *[[0, 1]] * 5]


def test_nine_plus_keeps_its_range_when_partials_add_up_to_ten():
    bounds = stages(CT="91", CA="50", SA="95", CB="50", SB="87")
    assert (bounds[0], bounds[3], bounds[5]) == ([0, 0.1], [0.45, 0.5], [0.45, 0.5])


def test_a_trace_allows_a_tenth_and_icebergs_none():
    assert stages(CT="80", SA="87", CN="95")[5] == [0, 0.1]
    assert stages(CT="80", SA="87", CN="98") == stages(CT="80", SA="87")
    version_3 = {"POLY_TYPE": "I", "ICEACT": "80", "ICESOD": "9587", "ICEFLZ": "04"}
    assert stages(**version_3) == stages(CT="80", SA="87", CN="95")


@pytest.mark.parametrize(
    ("value", "largest"),
    [(0.4, 1), ("0,4", "1"), ("40%", "0,9"), (" 40 %", None), (40, 100), ("40", 95.5)],
)
def test_shares_as_people_type_them(value, largest):
    assert decode({"s": value}, Target.FIELDS, ["s"], others=[{"s": largest}]) == exactly(0.6, 0.4)


def test_tenths_or_percent_is_asked_not_guessed():
    with pytest.raises(UserError, match="tenths or percent"):
        decode({"s": 4}, Target.FIELDS, ["s"], others=[{"s": 10}, {"s": -9999}])
    assert decode({"s": 4}, Target.FIELDS, ["s"], ShareUnit.TENTHS)[1] == [0.4, 0.4]


def test_several_fields_leave_the_remainder_open():
    fields = ["a", "b", "c"]
    assert decode({"a": 50, "b": None, "c": 20}, Target.FIELDS, fields) == [
        [0.5, 0.5],
        [0, 0.3],
        [0.2, 0.2],
    ]
    assert decode({"a": 0.5, "b": 0, "c": 0.2}, Target.FIELDS, fields)[0] == [0.5, 0.8]
    with pytest.raises(Undecodable, match="more than the whole"):
        decode({"a": 0.9, "b": 0.9, "c": 0}, Target.FIELDS, fields)


def totals(values, fields=(), unit=ShareUnit.AUTOMATIC, name="CT", **more):
    rows = [{name: value, **more} for value in values]
    return [decode(row, fields=fields, unit=unit, others=rows)[1] for row in rows]


@pytest.mark.parametrize("fields", [(), ["CT"]])
@pytest.mark.parametrize(
    "values", [[0, 4, 10], ["0", "4", "10"], [0, 40, 100], [0.0, 0.4, 1.0], [98, 40, 92]]
)
def test_ct_in_any_unit(values, fields):
    assert totals(values, fields) == totals(values, fields, POLY_TYPE="I") == exactly(0, 0.4, 1)


def test_ct_as_analysts_write_an_egg():
    assert totals(["4-6", "9+", "3"]) == [[0.4, 0.6], [0.9, 1], [0.3, 0.3]]


@pytest.mark.parametrize("values", [[0, 10], [0, 1], [0, 25, 55, 75]])
def test_ct_that_could_be_codes_or_shares_is_asked_about(values):
    with pytest.raises(UserError, match=r"SIGRID-3 codes.* or plain shares"):
        totals(values)


def test_the_unit_answers_for_ct():
    assert totals([0, 50, 98], unit=ShareUnit.PERCENT) == exactly(0, 0.5, 0.98)
    assert totals([0, 10], unit=ShareUnit.TENTHS, POLY_TYPE="I") == exactly(0, 1)
    assert totals([0, 10], unit=ShareUnit.TENTHS) == exactly(0, 1)
    assert totals([0, 10], unit=ShareUnit.CODES) == totals(["00", "10"]) == exactly(0, 0.1)
    assert totals([98, 92], ["conc"], ShareUnit.CODES, "conc") == exactly(0, 1)


@pytest.mark.parametrize("values", [[0, 4, 10, 99], [0, 0.4, 1, 99], [0, 5, 10, 98]])
def test_one_code_does_not_make_a_field_percent(values):
    with pytest.raises(UserError, match="Unit of the shares"):
        totals(values, ["conc"], name="conc")


@pytest.mark.parametrize("name", ["open_water", "OW_pct", "WaterFrac", "ice_free_share"])
def test_a_share_of_water_is_not_a_share_of_ice(name):
    assert totals([0.3], [name], name=name) == exactly(0.7)


def test_old_and_new_fields_in_one_chart():
    old = stages(CT="90", CA="30", SA="95", CB="60", SB="91")
    assert stages(POLY_TYPE="I", CT="90", CA="30", CB="60", ICESOD="9591") == old
    assert decode({"POLY_TYPE": "I", "ICEACT": "03"})[1] == [0, 0.1]


def test_an_egg_with_stage_10_keeps_its_total():
    assert stages(E_CT="7", E_SA="10") == stages(E_CT="7", E_SA="X")

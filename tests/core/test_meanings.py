import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from floewise.plugin.core.classes import ICE_AND_WATER, STAGES
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.meanings import Matcher, class_key, meaning_of, numbered

TWO, SIX = dict(enumerate(ICE_AND_WATER)), dict(enumerate(STAGES))
USUAL = {
    "water": "Water|open_water|OpenWater|OW|sea|ocean|ice-free|non-ice|calm water|leads|eau libre",
    "ice": "ICE|sea ice|SeaIce|glace de mer|banquise|fast ice|land-fast ice|frozen water",
    "new ice": "new ice|nilas|grease ice|Nouvelle glace",
    "young ice": "young ice|grey-white ice|YI|jeune glace",
    "first-year ice": "FYI|first year ice|glace de première année",
    "thin first-year ice": "thin FYI|Thin first year",
    "thick first-year ice": "thick first-year ice|medium FYI",
    "old ice": "MYI|multi-year ice|multiyear|second year ice|vieille glace",
    "no data": "No data|Unclassified",
    "land": "land|terre|ice shelf|glacier",
    None: "0|old|rice|not water|melt pond|water on ice|ice/water|none|class 1|ice <10%|0% ice",
}


@pytest.mark.parametrize(("meaning", "names"), USUAL.items())
def test_the_usual_names(meaning, names):
    assert {name: meaning_of(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), meaning
    )


@given(st.text("aéÅçö -_1", min_size=1))
def test_case_accents_and_spacing_make_no_other_class(name):
    spellings = name.upper(), unicodedata.normalize("NFD", name), f"  {name} "
    assert {class_key(spelling) for spelling in spellings} == {class_key(name)}


def test_numbers_and_blanks():
    assert [class_key(v) for v in (1, 1.0, "01", "1.0", -1, 0, "none", None, " ")] == [
        *"1111",
        *("-1", "0", "none", "", ""),
    ]


@pytest.mark.parametrize(
    ("found", "known", "answers", "values"),
    [
        (["open water", "Sea ice"], TWO, [], [0, 1]),
        (["MYI", "nilas", "sea"], TWO, [], [1, 1, 0]),
        (["MYI", "nilas"], SIX, [], [5, 1]),
        (["1", "0"], TWO, [], [1, 0]),
        (["1", "2"], TWO, [1, "water", 2, "ice"], [0, 1]),
        (["1", "2"], {0: "0", 1: "1"}, [1, 0, 2, 1], [0, 1]),
        (["water", "ice"], {1: "1", 2: "2"}, [2, "water", 1, "ice"], [2, 1]),
        (["water", "ice"], {1: "1", 2: "2"}, ["water", 2, "ice", 1], [2, 1]),
        (["non flood", "flood"], {0: "not flood", 1: "flood"}, [], [0, 1]),
    ],
)
def test_matches(found, known, answers, values):
    assert Matcher.from_table(answers).require(found, known, "x") == dict(zip(found, values))


@pytest.mark.parametrize(
    ("found", "known", "asked"),
    [
        (["1", "2"], TWO, "1, 2, which cannot be matched with 0 water, 1 ice"),
        (["water", "ice"], {0: "0", 1: "1"}, "water, ice, which cannot be matched with 0, 1"),
        (["a", "b"], TWO, "a, b, which"),
        (["water", "ice"], SIX, "classes ice, which"),
    ],
)
def test_questions_list_both_sides(found, known, asked):
    with pytest.raises(UserError, match=asked):
        Matcher().require(found, known, "x")


def test_half_an_answer_is_refused():
    with pytest.raises(UserError, match="Each row"):
        Matcher.from_table(["a", "water", "b"])


@given(st.sets(st.integers(-3, 300), min_size=1, max_size=20))
def test_numbers_that_fit_a_byte_keep_their_values(numbers):
    classes = numbered(map(str, numbers), {})
    assert sorted(classes.values()) == sorted(map(str, numbers))
    assert all(classes[n] == str(n) for n in numbers if 0 <= n < 255)
    assert all(0 <= value < 255 for value in classes)


def test_ice_takes_its_usual_values_under_any_name():
    assert numbered(["ice", "land", "open water"], {}) == {0: "open water", 1: "ice", 2: "land"}
    assert numbered(["MYI", "Water"], {}) == {0: "water", 5: "MYI"}
    assert 0 not in numbered(["FYI", "land"], {})

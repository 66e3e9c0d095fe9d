"""The one rule by which maps, models, labels, truth and charts match their classes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .classes import ICE_AND_WATER, NO_DATA, STAGES
from .errors import UserError
from .i18n import listed, tr

WATER, ICE = ICE_AND_WATER
LAND, NO_CLASS = "land", "no data"
LEFT_OUT = (LAND, NO_CLASS)  # where the other side has no such class
_NEW, _YOUNG, _THIN, _THICK, _OLD = STAGES[1:]
FIRST_YEAR = "first-year ice"
_RENUMBERING_GAIN = 0.25

# Each pattern must match a whole key, once accents and the words for "ice" and "sea" are gone.
_STAGE_PATTERNS = {
    _NEW: r"new|ni|nilas|(dark|light) nilas|frazil|grease|slush|shuga|nouvelle",
    _YOUNG: r"young|yi|gr[ae]y( white)?|jeune|grise|blanchatre",
    _THIN: r"thin (first year|fyi?)|(first year|fyi?) thin|mince de premiere annee",
    _THICK: r"(thick|medium) (first year|fyi?)|(first year|fyi?) (thick|medium)"
    r"|(epaisse|moyenne) de premiere annee",
    _OLD: r"old|oi|(multi|second) ?year|myi?|syi?|perennial|vieille|pluriannuelle",
    FIRST_YEAR: r"first year|fyi?|de premiere annee",
}
# These may be said of anything, so they name a stage only with the word for ice.
_ADJECTIVES = r"new|young|old|gr[ae]y|perennial|my|ni|nouvelle|jeune|grise|vieille"
_ICE_WORDS = r"\b(sea ?ice|ice|glaces?( de mer)?)\b"
# The first pattern that is found in a key decides. None marks names that are too doubtful to read.
_OTHER_PATTERNS = (
    (WATER, r"^(ice ?free( water)?|(not|no|without) (sea ?)?ice|(libre de|sans) glaces?)$"),
    (NO_CLASS, r"^(no ?data|unclassified|unlabell?ed|masked)$"),
    (
        None,
        r"\b(0|zero|absent|under|below|less|not|no|free|or|and|ou|et|pond|ponds|melt|melted|on|icy|slushy)\b",
    ),
    (LAND, r"^(land|coast|terre|glacier|(land|shelf) ice|ice (shelf|sheet|cap))$"),
    (None, r"\b(water|eau)\b.*\b(ice|glace)\b|\b(ice|glace)\b.*\b(water|eau)\b"),
    (
        ICE,
        _ICE_WORDS
        + r"|\b(banquise|frozen|gelees?|floes?|icebergs?|pancakes?|brash)\b|^(eis|hielo|is|лед)$",
    ),
    (WATER, r"\b(open)?water\b|\b(eau|ocean)\b|^(ow|(open )?sea|mer|leads?|polynyas?)$"),
    (WATER, r"^(wasser|agua|vand|vann|vatten|вода)$"),
)


def class_name(value: object) -> str:
    """An attribute as the name of a class, or an empty string if it is blank."""
    name = " ".join(unicodedata.normalize("NFC", "" if value is None else str(value)).split())
    name = re.sub(r"^(-?)0*(\d+?)(\.0*)?$", r"\1\2", name)
    return "" if name in ("NULL", "nan") else name


def class_key(value: object) -> str:
    """The same for every way to spell a name or a number."""
    name = unicodedata.normalize("NFKC", class_name(value)).casefold()
    spaced = " ".join(re.sub(r"_|(?<=\w)-(?=\w)", " ", name).split()) or name
    return re.sub(r"^non ", "not ", spaced)


def meaning_of(name: str) -> str | None:
    """Give WATER, ICE, FIRST_YEAR, a stage or one of LEFT_OUT, for a usual name of that."""
    if re.search("[<≤]", name):  # Under a tenth of ice is open water.
        return None
    letters = unicodedata.normalize("NFD", class_key(name))
    key = " ".join(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))
    kind = " ".join(re.sub(_ICE_WORDS, "", key).split())
    for stage, pattern in _STAGE_PATTERNS.items():
        if re.fullmatch(pattern, kind) and (kind != key or not re.fullmatch(_ADJECTIVES, kind)):
            return stage
    return next((meaning for meaning, pattern in _OTHER_PATTERNS if re.search(pattern, key)), None)


def is_ice(meaning: str | None) -> bool:
    return meaning not in (None, WATER, *LEFT_OUT)


def is_number(name: str) -> bool:
    return bool(re.fullmatch(r"-?\d+", name))


def same_as(name: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that are spelt like `name` or, failing that, mean the same."""
    meaning = meaning_of(name)
    spelt = [k for k, other in enumerate(names) if class_key(other) == class_key(name)]
    return spelt or [k for k, other in enumerate(names) if meaning and meaning_of(other) == meaning]


@dataclass(frozen=True)
class Matcher:
    """Matches classes that were found, as in labels, with known ones, as in a model or a map."""

    answers: Mapping[str, str] = field(default_factory=dict)  # the user's, by key

    @classmethod
    def from_table(cls, cells: Sequence[object]) -> Matcher:
        """From the cells of a table of two columns, row by row."""
        names = [class_name(cell) for cell in cells] if any(map(class_name, cells)) else []
        rows = [row for row in zip(names[::2], names[1::2]) if any(row)]
        if len(names) % 2 or not all(map(all, rows)):
            raise UserError(tr("Each row of Matching classes needs a class and what it means."))
        return cls({class_key(found): meant for found, meant in rows})

    def is_answered(self, name: str) -> bool:
        return class_key(name) in self.answers

    def meant(self, name: str) -> str:
        return self.answers.get(class_key(name), name)

    def candidates(self, name: str, known: Mapping[int, str]) -> list[int]:
        """The values of the known classes that a name may stand for. The first rule to fit holds.

        1. The user has said so, either way round.
        2. It is spelt alike, or is another usual name for the same thing.
        3. It is a number, and the value of a known class.
        4. It is a kind of ice, and the known ice is of no kind.
        """
        values, own, meant = list(known), list(known.values()), self.meant(name)
        # A row is about the class that was found, unless only a known class has that name.
        renamed = own if self.is_answered(name) else [self.meant(other) for other in own]
        if is_number(meant) and not self.is_answered(name):
            renamed = own
        found = [values[k] for k in same_as(meant, renamed)]
        if not found and is_number(meant):
            return [int(meant)] if int(meant) in known else []
        if not found and is_ice(meaning_of(meant)):
            plain = [k for k, other in enumerate(renamed) if meaning_of(other) == ICE]
            kinds = [other for other in renamed if is_ice(meaning_of(other))]
            return [values[k] for k in plain] if len(kinds) == 1 else []
        return found

    def match(self, found: Iterable[str], known: Mapping[int, str]) -> dict[str, int]:
        """The known value of each name that has exactly one.

        Numbers count as values only if all do: 1 and 2 against 0 and 1 are another numbering.
        """
        options = {name: self.candidates(name, known) for name in found}
        spelt = set(map(class_key, known.values()))
        numbers = [n for n in options if is_number(n) and not (self.is_answered(n) or n in spelt)]
        doubtful = () if all(options[name] for name in numbers) else numbers
        return {n: own[0] for n, own in options.items() if len(own) == 1 and n not in doubtful}

    def require(
        self, found: Sequence[str], known: Mapping[int, str], source: str
    ) -> dict[str, int]:
        """As `match`, but asks about any name that is left over, unless it is one of LEFT_OUT."""
        matched = self.match(found, known)
        left = [n for n in found if n not in matched and meaning_of(self.meant(n)) not in LEFT_OUT]
        if left:
            raise question(source, left, known)
        return matched

    def answerable(self, classes: Mapping[int, str], source: str) -> dict[int, str]:
        """Replace a raster's class names by their values, where the user's answers give those."""
        if meaning_of(self.answers.get(str(NO_DATA), NO_CLASS)) not in LEFT_OUT:
            raise UserError(
                tr(
                    "In {source}, 255 always means no data. Give that class another value.",
                    source=source,
                )
            )
        return {v: str(v) if self.is_answered(str(v)) else name for v, name in classes.items()}

    def table(self, found: Mapping[int, str], known: Mapping[int, str], source: str) -> np.ndarray:
        """Give the known value, or NO_DATA, for each byte in a raster of the classes found."""
        names = self.answerable(found, source)
        matched = self.require(list(names.values()), known, source)
        values = [matched.get(names.get(value, ""), NO_DATA) for value in range(NO_DATA + 1)]
        return np.array(values, np.uint8)

    def one_to_one(self, found: Sequence[str], known: Sequence[str], source: str) -> list[int]:
        """For each known class, the position of the one found that is the same."""
        matched = list(self.match(found, dict(enumerate(known))).values())
        if len(found) != len(known) or len(set(matched)) != len(known):
            raise UserError(
                tr(
                    "{source} holds {found}, but {known} are needed. Extract the bags with the "
                    "same classes or, if only the names differ, pair them under Matching classes.",
                    source=source,
                    found=listed(found),
                    known=listed(known),
                )
            )
        return [matched.index(k) for k in range(len(known))]


def question(source: str, unmatched: Iterable[str], known: Mapping[int, str]) -> UserError:
    return UserError(
        tr(
            "{source} has the classes {unmatched}, which cannot be matched with {known}. Say what "
            "each means under Matching classes (CLASSES).",
            source=source,
            unmatched=listed(unmatched, 20),
            known=listed((n if n == str(v) else f"{v} {n}" for v, n in known.items()), 20),
        )
    )


def check_numbering(shared: np.ndarray, total: int, known: Mapping[int, str], source: str) -> None:
    """Numbers are taken for known values, unless the classes fit far better if paired otherwise.

    `shared` counts the pixels that each known value (rows) has in common with each number.
    """
    numbers = np.flatnonzero(shared.any(0))
    fitting = shared[:, numbers].argmax(0)
    gain = shared[fitting, numbers].sum() - np.trace(shared)
    if len(set(fitting)) == len(numbers) > 1 and gain > _RENUMBERING_GAIN * total:
        raise UserError(
            tr(
                "{source} seems to number its classes otherwise: {pairs}. Say what each number "
                "means under Matching classes (CLASSES).",
                source=source,
                pairs=listed(f"{n} → {known[k]}" for n, k in zip(numbers, fitting.tolist())),
            )
        )


def numbered(names: Iterable[str], known: Mapping[int, str]) -> dict[int, str]:
    """The known classes, and values for these new ones.

    Numbers from 0 to 254 keep theirs, and water and ice take their usual ones where those are free.
    """
    names, classes = sorted(names, key=class_key), dict(known)
    usual = {name: value for kind in (STAGES, ICE_AND_WATER) for value, name in enumerate(kind)}
    spellings = {class_key(name): name for name in usual}
    is_of_ice = any(is_ice(meaning_of(name)) for name in names)
    wishes = [(int(n), n) for n in names if n.isascii() and n.isdecimal() and int(n) < NO_DATA]
    wishes += [(usual[m], n) for n in names if is_of_ice and (m := meaning_of(n) or "") in usual]
    for value, name in wishes:
        classes.setdefault(value, spellings.get(class_key(name), name))
    placed = set(map(class_key, classes.values()))
    for name in names:
        if class_key(name) not in placed:
            # Counting on from the last leaves 0 to water, even where no label is of water.
            first = max(classes, default=0 if is_of_ice else -1) + 1
            free = (value for value in (first, *range(NO_DATA)) if value not in (*classes, NO_DATA))
            classes[next(free)] = name
    return dict(known) | dict(sorted(classes.items()))

"""The spellings of a hole, and where each is one."""

import re
from dataclasses import dataclass

import polars as pl

from sortal.files.options import ReadOptions

_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #error! #nv #wert! #bezug!"
_ANYWHERE = frozenset({"", "?", "n/a", "n.a.", "<na>", "(null)", "null", *_ERRORS.split()})
# Nan is a name, Nat another, and Na is sodium.
_IN_THIS_CASE = frozenset({"NA", "na", "NaN", "nan", "NAN", "NaT", r"\N"})
# These can be categories, but not amounts or dates.
_AMONG_NUMBERS = frozenset(
    {"na", "nan", "-nan", "nat", "none", "nil", "missing", "unknown", "n.d.", "0000-00-00"}
    | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "??"}
)
_PLACES = frozenset(
    re.findall(
        r"\w+",
        """AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ
        BR BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO
        DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU
        GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW
        KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU
        MV MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY
        QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG
        TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM
        ZW UK XK EU OC AN EMEA APAC APJ LATAM ANZ MEA ROW""",
    )
)


@dataclass(frozen=True)
class Holes:
    """The spellings that are holes in one column."""

    any_case: frozenset[str] = frozenset()
    exact: frozenset[str] = frozenset()
    numbers: bool = False
    """Some of them, such as -999, would pass for numbers or codes."""

    def among(self, text: pl.Series) -> pl.Series:
        """Which of these stripped cells are holes."""
        return text.str.to_lowercase().is_in(list(self.any_case)) | text.is_in(list(self.exact))

    def __contains__(self, text: str) -> bool:
        return text.lower() in self.any_case or text in self.exact


def holes_for(options: ReadOptions, *, numbers: bool, na_is_value: bool = False) -> Holes:
    kept = {word.strip().lower() for word in options.not_missing}
    any_case = (_ANYWHERE | _AMONG_NUMBERS) if numbers else _ANYWHERE
    if na_is_value:
        kept.add("na")
    return Holes(
        (any_case - kept) | {"", *(word.strip().lower() for word in options.missing)},
        frozenset(word for word in _IN_THIS_CASE if word.lower() not in kept),
        any(re.search(r"(?i)[0-9]|inf", word) for word in options.missing),
    )


def na_is_a_place(name: str, others: pl.Series) -> bool:
    """Whether NA, beside these other values, is Namibia or North America."""
    if others.is_empty():
        return bool(re.search(r"(?i)country|continent|region|\biso", name))
    return 10 * others.str.to_uppercase().is_in(list(_PLACES)).sum() >= 9 * len(others)

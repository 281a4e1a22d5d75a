"""Which field a header suggests, and the unit or codes that it gives."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from melgui.importers.text import folded, squashed
from melgui.records.fields import DAYS_A_MONTH, FIELDS, Field
from melgui.records.prefixes import PREFIX

# Each unit's size in the unit that its kind of field is kept in.
TIME_UNITS = {
    **dict.fromkeys(("days", "day", "dd", "d"), 1 / DAYS_A_MONTH),
    **dict.fromkeys(("weeks", "week", "wks", "wk"), 7 / DAYS_A_MONTH),
    **dict.fromkeys(("months", "month", "mths", "mth", "mos", "mon", "mo", "mm", "m"), 1.0),
    **dict.fromkeys(("years", "year", "yrs", "yr", "yy", "y"), 12.0),
}
UNITS = {
    "mm": {
        "mm": 1.0,
        "millimetres": 1.0,
        "millimeters": 1.0,
        "cm": 10.0,
        "μm": 0.001,
        "um": 0.001,
        "microns": 0.001,
        "hundredths": 0.01,
    },
    "years": {
        **{name: size / 12 for name, size in TIME_UNITS.items() if name not in ("mm", "m")},
        "years old": 1.0,
        "yo": 1.0,
    },
    "%": {"%": 1.0, "percent": 1.0, "pct": 1.0, "percentage": 1.0},
    "per mm²": dict.fromkeys(("/mm2", "/ mm2", "per mm2", "/mm^2", "permm2", "mm2", "/sq mm", "mitoses/mm2"), 1.0),
}
CODE = re.compile(r"(?<![\w.])(\d)\s*[=:]\s*([^\W\d][^,;/=:)\]]*?)(?=\s*(?:[,;/)\]]|\d\s*[=:]|$))")
CODE_AFTER = re.compile(r"[(\[,;/]\s*([^\W\d][^,;/=:(\[]*?)\s*=\s*(\d)")
EDITION = re.compile(r"[(\[,] ?(?:(?:ajcc|uicc) ?v?([5-8])(?:th)?|([5-8])th)(?: ?ed(?:ition|\.)?)?(?:[)\]]|$)")
ANSWER = "y|n|yes|no|0|1|m|f|male|female|present|absent|pos|neg|alive|dead|unknown"
# Bracketed remarks that say how a value is typed, or which years a registry's column covers.
REMARK = re.compile(
    r"[(\[](?!choice)[^)\]]*(?:=|\d:|yy|\d{4}[-+])[^)\]]*[)\]]|[(\[](?:text|date|ajcc)[)\]]"
    rf"|{EDITION.pattern}"
    rf"|[(\[](?:{ANSWER})(?:(?: ?[/,] ?| or | )(?:{ANSWER})){{1,2}}[)\]]"
)


@dataclass(frozen=True)
class Suggestion:
    field: str
    rank: int
    unit: str = ""


def units_of(field: Field) -> dict[str, float]:
    return TIME_UNITS if field.kind == "duration" else UNITS.get(field.unit, {})


@cache
def _synonyms() -> dict[str, list[tuple[Field, int]]]:
    table: dict[str, list[tuple[Field, int]]] = {}
    for field in FIELDS.values():
        for rank, spelling in enumerate(dict.fromkeys(map(squashed, (*field.headers, field.name, field.label)))):
            table.setdefault(spelling, []).append((field, rank))
    return table


@lru_cache(maxsize=4096)
def suggestions(header: str) -> list[Suggestion]:
    key = squashed(REMARK.sub("", folded(header)))
    found = [Suggestion(field.name, rank, unit_in(header, field)) for field, rank in _synonyms().get(key, ())]
    for unit in {*TIME_UNITS, *(name for units in UNITS.values() for name in units), "yn"}:
        rests = [key.removesuffix(unit), key.removesuffix(f"in{unit}")]
        if unit in ("days", "weeks", "months", "years"):
            rests.append(key.replace(unit, "", 1))
            if key == unit:
                found.append(Suggestion("time", 99, unit))
        for rest in {*rests} - {key}:
            for field, rank in _synonyms().get(rest, ()):
                if unit in units_of(field) or (unit == "yn" and field.dtype == "boolean"):
                    found.append(Suggestion(field.name, rank, unit if unit != "yn" else ""))
    found += [Suggestion(each.name, 50) for each in FIELDS.values() if each.pattern and re.fullmatch(each.pattern, key)]
    return sorted(found, key=lambda each: -len(each.unit))


def edition_in(header: str) -> str:
    """The AJCC edition that a header such as “T (AJCC 7)” names."""
    match = EDITION.search(folded(header))
    return match[1] or match[2] if match else ""


def prefix_in(header: str) -> str:
    """Return the TNM prefix that a header such as “ypN” or “Clinical T” gives to the categories under it."""
    words = squashed(REMARK.sub("", folded(header)))
    match = re.fullmatch(rf"(?:ajcc)?(clinical|{PREFIX})(?:tnm|t|n|m|stage)(?:stage|category|classification)?", words)
    if match is None:
        return ""
    return "c" if match[1] == "clinical" else match[1]


def unit_in(header: str, field: Field) -> str:
    """The unit that a header names as a word of its own."""
    words = re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)))
    return next(
        (word for word in reversed(words) if word in units_of(field) and (len(word) > 1 or word == words[-1])), ""
    )


def codes_in(header: str) -> dict[str, str]:
    """What a header such as “Status (1 = dead, 2 = alive)” says that its codes mean."""
    text = folded(header)
    return {code: word.strip() for code, word in CODE.findall(text)} or {
        code: word for word, code in CODE_AFTER.findall(text)
    }

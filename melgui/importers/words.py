"""Values that are words or categories."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from melgui.assets import load_toml
from melgui.importers.text import UNKNOWN, is_missing
from melgui.records.prefixes import PREFIX, is_restaged, prefix_of, without_prefix

SUFFIX = r"(?: ?\(?(?:m|sn|mi|nos|[0-9])\)?)*"
ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}
STAGES = {"0", "I/II", "I", "IA", "IB", "II", "IIA", "IIB", "IIC", "III", "IIIA", "IIIB", "IIIC", "IIID", "IV"}
# What a parser gives for a value that is well formed but says that nothing is known, such as NX.
UNASSESSED = ""


@cache
def _patterns(vocabulary: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(word, re.compile(pattern)) for word, pattern in load_toml("clinical_words")[vocabulary].items()]


def word_for(vocabulary: str, text: str) -> str | None:
    # Exports often put the code before its label, as in 1:DECEASED.
    text = re.sub(r"^\d ?[-:=,] ?(?=[a-z])", "", text).removesuffix(".")
    return next((word for word, pattern in _patterns(vocabulary) if pattern.fullmatch(text)), None)


def yes_or_no(text: str, field: str = "") -> bool | None:
    """A remark may follow the answer, unless it gives the other answer or casts doubt."""

    def word(part: str) -> str | None:
        return word_for("yes_no", part) or (word_for(field, part) if field in load_toml("clinical_words") else None)

    answer, *remarks = (part.strip() for part in re.split(r"[,;()]", text))
    found = word_for("yes_no", text) or word(answer)
    for remark in filter(None, remarks) if found and not word_for("yes_no", text) else ():
        if UNKNOWN.fullmatch(remark) or (not remark.isdigit() and word(remark) not in (None, found)):
            return None
    return None if found is None else found == "yes"


def is_excluded(text: str, column_says: Literal["omit", "include"]) -> bool:
    """In a column of exclusions, any mark or reason counts."""
    if column_says == "include":
        return yes_or_no(text) is False or word_for("quality", text) == "failed"
    return not is_missing(text) and yes_or_no(text) is not False and word_for("quality", text) != "passed"


def joined_prefixes(text: str) -> str:
    """Close up the ways of setting a prefix apart, so that "(y) pT2" and "yp T2" read as "ypt2"."""
    text = re.sub(r"(?<![a-z\d])\(?((?:y?r|r?y)?[pc])\)?[ :-]*(?=[tnm](?:[0-4x]|is))", r"\1", text)
    return re.sub(r"(?<![a-z\d])\(?([yr])\)?[ -]?(?=[pc]? ?[tnm]?(?:[0-4x]|is\b))", r"\1", text)


def with_prefix(category: str, prefix: str) -> str:
    """Give a category the prefix of its header or of its TNM cell, as far as it has none of its own."""
    own = prefix_of(category)
    occasion = own.rstrip("pc") or prefix.rstrip("pc")
    evidence = own.lstrip("yra") or prefix.lstrip("yra")
    return occasion + evidence + without_prefix(category)


def _kept(prefix: str, letter: str) -> str:
    """Drop a prefix that changes nothing: p alone, and c alone on M."""
    return "" if prefix == "p" or (prefix == "c" and letter == "m") else prefix


def _category(letter: str, pattern: str) -> Callable[..., str | None]:
    expression = re.compile(rf"({PREFIX}) ?(?:{letter} ?)?(x|88|{pattern}){SUFFIX}")

    def parse(text: str, header_prefix: str = "") -> str | None:
        match = expression.fullmatch(joined_prefixes(text).removesuffix(".0").removesuffix("."))
        if match is None or (match[2].isalpha() and letter not in text and len(text) > 3):
            return None
        prefix = with_prefix(match[1], header_prefix)
        if match[2] in ("x", "88"):
            # Even with no category, the cell says that the case was restaged.
            return f"{prefix}{letter.upper()}X" if is_restaged(match[1]) else UNASSESSED
        return f"{_kept(prefix, letter)}{letter.upper()}{match[2].replace(' ', '')}"

    return parse


def stage(text: str, header_prefix: str = "") -> str | None:
    """Read a stage group, with any prefix but p."""
    text = re.sub(r"stage|ajcc|nos|\(is\)|[ .]", "", text)
    prefix = with_prefix(prefix_of(text), header_prefix)
    if not re.fullmatch(PREFIX, prefix_of(text)):
        return None
    text = without_prefix(text).upper()
    text = re.sub(r"^[1-4]", lambda digit: ROMAN[digit[0]], {"0IS": "0", "IS": "0"}.get(text, text))
    text = "IV" if re.fullmatch(r"IV[A-D]", text) else text
    if text in STAGES:
        return _kept(prefix, "stage") + text
    return UNASSESSED if text in ("X", "UNK", "88", "99") else None


def edition(text: str) -> str | None:
    match = re.fullmatch(
        r"(?:ajcc|uicc|tnm)?[ -]?(?:v|version )?0?([1-9])(?:\.0)?(?:st|nd|rd|th|e)?(?: ?ed(?:ition|\.)?)?(?: \(\d+\))?",
        text,
    )
    return match[1] if match else {"sixth": "6", "seventh": "7", "eighth": "8"}.get(text.removesuffix(" edition"))


_node_category = _category("n", r"0|[1-3](?: ?[abc])?")
_metastasis_category = _category("m", r"0|1(?: ?[a-d])?")


def _metastasis(text: str, header_prefix: str = "") -> str | None:
    """Its site may follow, as in M1b (lung)."""
    return _metastasis_category(
        re.sub(r"(?<=m1)([a-d])?[ ,:(-]+(?!.*(?:\?|m0|suspect|possibl))[a-z]{3}.*", r"\1", text), header_prefix
    )


def _clinical_node_category(text: str, header_prefix: str = "") -> str | None:
    category = _node_category(text, header_prefix)
    return category and f"{prefix_of(category).rstrip('pc')}c{without_prefix(category)}"


# Each parser takes folded text and gives None for what does not fit. With it goes what was expected.
# Those of T, N, M and stage also take the prefix that the header gives.
PARSERS: dict[str, tuple[Callable[..., str | bool | None], str]] = {
    "yes_no": (yes_or_no, "yes or no"),
    "deep_margin_involved": (lambda text: yes_or_no(text, "deep_margin_involved"), "involved or clear"),
    "neoadjuvant": (lambda text: yes_or_no(text, "neoadjuvant"), "yes or no"),
    "sex": (lambda text: word_for("sex", text), "female or male"),
    "tissue": (lambda text: word_for("tissue", text), "primary, metastasis, nevus or normal"),
    "cause_of_death": (lambda text: word_for("cause_of_death", text), "melanoma or other"),
    "t": (_category("t", r"is|0|[1-4](?: ?[ab])?"), "a T category, such as T2a"),
    "n": (_node_category, "an N category, such as N1a"),
    "clinical_n": (_clinical_node_category, "an N category, such as cN0"),
    "m": (_metastasis, "M0 or M1"),
    "stage": (stage, "a stage group, such as IIB"),
    "ajcc_edition": (edition, "an edition, such as 8th"),
}

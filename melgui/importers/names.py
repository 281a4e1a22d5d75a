"""One name for each marker, compartment and miRNA, however it is spelt."""

import re
from functools import cache

from melgui.assets import load_toml
from melgui.importers.text import folded, plain, squashed

EDGE_BEFORE = r"(?<![^\W_])"
EDGE_AFTER = r"(?![^\W\d_])"
COMPARTMENT_WORDS = {
    "non-nuclear": r"(?:non|extra)[-_. ]?nuc(?:lear|l)?|cytoplasm(?:ic|atic)?|cyto?",
    "nuclear": r"nuc(?:lear|leus|lei|l)?",
    "total": r"total|(?:tumou?r[-_. ]?)?mask|(?:whole|entire)[-_. ]cell",
}
COMPARTMENTS = {
    name: re.compile(f"{EDGE_BEFORE}(?:{words}){EDGE_AFTER}", re.IGNORECASE)
    for name, words in COMPARTMENT_WORDS.items()
}
FILLER = re.compile(
    f"{EDGE_BEFORE}(?:aqua|(?<!h-)(?<!h )scores?|in|compartment|target|a\\.?u\\.?){EDGE_AFTER}", re.IGNORECASE
)
REPLICATE = re.compile(f"{EDGE_BEFORE}(?:core|spot|rep|replicate)[-_. #]*(\\d+|[a-d]){EDGE_AFTER}", re.IGNORECASE)
STATISTIC = re.compile(r"^cell\W+|(?:[\s_:]+(?:od|mean|avg|average|intensity))+$", re.IGNORECASE)
MIRNA = re.compile(
    r"(?:\d+_mir[ _-]+)?(?:(?:hsa|has)[-_. ]?)?(?P<family>mir|mirna|microrna|let)[-_. ]?(?P<number>\d+[a-z]{0,2}?"
    r"(?:[-_.]\d)??)"
    r"(?:[-_. ]?(?P<arm>[35]p)|(?P<star>[*#]))?(?:[-_ ]\(?\d{6,7}(?:_mir)?\)?)?"
)


@cache
def _markers() -> dict[str, str]:
    return {
        squashed(spelling): name
        for name, spellings in load_toml("names")["markers"].items()
        for spelling in (name, *spellings)
    }


def known_marker(text: str) -> str | None:
    return _markers().get(squashed(text))


def marker_name(text: str) -> str:
    """A name with a synonym in brackets, such as “p16 (CDKN2A)”, goes by either."""
    text = re.sub(r"(?i)\s*\((opal|alexa|cy\d|fitc)[^)]*\)", "", text)
    parts = {known_marker(part) for part in re.split(r"[(/]", text) if squashed(part)}
    return known_marker(text) or (parts.pop() if len(parts) == 1 else None) or plain(text)


def compartment_of(text: str) -> str | None:
    return next((name for name, words in COMPARTMENTS.items() if words.search(text)), None)


def is_compartment(text: str) -> bool:
    """Whether a header names a compartment and no marker."""
    return (
        len(text) < 40
        and compartment_of(text) is not None
        and "%" not in text
        and "mask" not in text.casefold()
        and not split_feature(text)[0]
    )


def split_feature(header: str) -> tuple[str, str | None, str]:
    """A score column's marker, compartment and replicate. Any of them may be absent."""
    text = plain(header)
    replicate = found[1].casefold() if (found := REPLICATE.search(text)) else ""
    text = REPLICATE.sub(" ", text)
    if compartment_of(text) is None:
        text = re.sub(r"(?<=[a-zA-Z\d])(?=(?:Non)?(?<!Non)(?:[Nn]uclear|Cytoplasm|Total))", " ", text)
    if compartment := compartment_of(text):
        before, after = COMPARTMENTS[compartment].split(text, maxsplit=1)
        if number := re.fullmatch(r"[\W_]*(\d|\b[A-D])\W*", after):
            replicate, after = number[1], ""
        text = f"{before} {after}"
    text = re.sub(r"\([\s_]*\)|\[[\s_]*\]", " ", FILLER.sub(" ", text)).strip(" -_.:,/")
    if known_marker(bare := STATISTIC.sub("", text)):
        text = bare
    if (numbered := re.fullmatch(r"(.+)[-_. ](\d)", text)) and not known_marker(text) and known_marker(numbered[1]):
        text, replicate = numbered.groups()
    return marker_name(text), compartment, replicate


def target_name(text: str) -> str:
    """A miRNA's current name. Any other target stays as it was typed."""
    match = MIRNA.fullmatch(folded(text))
    if not match:
        return plain(text)
    name = f"{'let' if match['family'] == 'let' else 'miR'}-{re.sub('[_.]', '-', match['number'])}"
    usual = load_toml("names")["usual_arms"].get(name)
    if match["star"]:
        return f"{name}-{'3p' if usual == '5p' else '5p'}" if usual else f"{name}*"
    arm = match["arm"] or usual
    # Without an arm, a species or an assay number, it may not be human at all.
    return f"{name}-{arm}" if arm else name if re.match(r"\d|hsa|has|\w+-", folded(text)) else plain(text)


def is_mirna(text: str) -> bool:
    return MIRNA.fullmatch(folded(text)) is not None

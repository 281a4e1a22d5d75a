"""How typed text is compared."""

import re
import unicodedata

LOOK_ALIKES = str.maketrans(
    {**dict.fromkeys("‐‑‒–—―−", "-"), "’": "'", **dict.fromkeys("\u200b\u200e\u200f\ufeff\xad")}
)
BLANKS = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "n.a",
        "nan",
        "null",
        "-",
        "--",
        "---",
        "'--",
        ".",
        "#n/a",
        "<na>",
        "blank(s)",
        "[not available]",
    ]
)
UNKNOWN = re.compile(
    r"\?+|\[[a-z ]+\]|unk|unkn?own|missing|n/?k|n/?r|pending|indeterminate|cannot be (assessed|determined)"
    r"|not (available|applicable|assessable|evaluable|known"
    r"|reported|recorded|assessed|evaluated|stated|specified|done|performed|measured)"
)


def plain(text: str) -> str:
    """Without the differences that nobody sees: spacing, full-width forms and kinds of dash."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(LOOK_ALIKES)
    return " ".join(text.split())


def folded(text: str) -> str:
    return plain(text).casefold()


def squashed(text: str) -> str:
    """A header with only its letters and digits."""
    return re.sub(r"[\W_]", "", folded(text).replace("tumor", "tumour").replace("#", "no"))


def is_missing(text: str) -> bool:
    """Of folded text."""
    return text in BLANKS or UNKNOWN.fullmatch(text) is not None


def is_rounded(text: str) -> bool:
    """Whether it is a long number as Excel writes it, such as 5.00002E+12, with its last digits lost."""
    return "+" in text and re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", text) is not None


def identifier(text: str) -> str | None:
    text = plain(text)
    if is_rounded(text):
        return None
    if text[-1:].isdigit():
        # A column of numbers that has passed through a statistics program comes back as 17.0.
        return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text
    return None if is_missing(text.casefold()) else text

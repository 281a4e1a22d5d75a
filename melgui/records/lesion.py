"""What a free-text diagnosis says about whom a model is for."""

import re
from functools import lru_cache
from typing import Literal

Lesion = Literal["melanoma", "in situ", "not cutaneous", "nevus", "not melanoma", "unknown"]

RULED_OUT = re.compile(
    r"\b(?:no|not|without|negative for|free of|non)\b[ -](?:(?:evidence|signs?|features) of |an? )?"
    r"(?:malignant |residual |invasive )?(?:melanoma|invasion|malignancy)"
)
MELANOMA = re.compile(r"melanom|\b(?:ssm|lmm|alm|nm|mm|mis)\b|lentigo maligna|\b87[2-8]\d/[23]")
IN_SITU = re.compile(r"in[ -]?situ|\bmis\b|lentigo maligna(?! melanom)|\b87[2-8]\d/2")
INVASIVE = re.compile(r"(?<!non-)(?<!non)invasi|metasta|nodular|\b(?:with|and)\b.*in[ -]?situ|component")
NOT_CUTANEOUS = re.compile(r"uvea|choroid|ciliary|ocular|conjunctiv|mucosa|sinonasal|anorectal")
NEVUS = re.compile(r"\bna?ev(?:us|i)\b|\bmole\b|\bbenign\b|\b87[2-8]\d/0")
OTHER = re.compile(r"carcinoma|keratosis|sarcoma|fibroma|lymphoma|\b[bs]cc\b|normal skin|solar lentigo|\bscar\b")


@lru_cache(maxsize=4096)
def lesion_of(diagnosis: str | None, subtype: str | None = None) -> Lesion:
    text = RULED_OUT.sub(" ", f"{diagnosis or ''}; {subtype or ''}".casefold())
    if MELANOMA.search(text):
        if NOT_CUTANEOUS.search(text):
            return "not cutaneous"
        return "in situ" if IN_SITU.search(text) and not INVASIVE.search(text) else "melanoma"
    if NEVUS.search(text):
        return "nevus"
    if OTHER.search(text):
        return "not melanoma"
    if NOT_CUTANEOUS.search(text):
        return "not cutaneous"
    return "in situ" if IN_SITU.search(text) and not INVASIVE.search(text) else "unknown"

"""The words that are known not to come from a lab's data: MelGUI's own, and a list of clinical terms."""

import pkgutil
import re
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType

import melgui
from melgui.assets import load_toml
from melgui.models.library import model_file, published_models
from melgui.records.fields import FIELDS

# A word or number. Inner punctuation joins, so that a date or an accession number is judged whole.
TOKEN = re.compile(r"\w+(?:(?:[-/.:'’]|(?<=\d),(?=\d{3}\b)|(?<=\de)[+−])\w+)*")
# MelGUI groups the thousands of a count, so four digits in a row may be a year, a postcode or a record number.
NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})*)(?:\.\d+)?(?:e[-+−]\d+)?")
STAGING_TERM = re.compile(r"[yr]?[cp]?(?:t(?:is|[0-4x])|n[0-3x]|m[01x])[a-d]?|(?:i{1,3}|iv)[a-d]?")
ICD_O_CODE = re.compile(r"c\d\d\.?\d?|[89]\d{3}/[0-69]")
# The packages that word results.
WRITERS = ("analyses", "errors", "listings", "models", "records", "results", "stats", "study")

Phrase = tuple[str, ...]


def phrase_of(text: str) -> Phrase:
    """Return a text's tokens, without letter case."""
    return tuple(TOKEN.findall(text.casefold()))


def is_known_word(token: str) -> bool:
    """Return whether MelGUI itself uses this word, which has no letter case here."""
    words = _known_words()
    if words.intersection((token, token.removesuffix("s"), re.sub("['’]s$", "", token))):
        return True
    if STAGING_TERM.fullmatch(token):
        return True
    # Such as 5-fold, or IIA/IIB.
    parts = re.split("[-/]", re.sub(r"^\d{1,2}(?:\.\d)?-(?=\D+$)", "", token))
    return parts != [token] and all(not part[:1].isdigit() and is_known_word(part) for part in parts)


def is_clinical_wording(text: str) -> bool:
    """Return whether a site, a diagnosis or the like is made wholly of clinical terms."""
    return all(
        ICD_O_CODE.fullmatch(token) or _clinical_terms().issuperset(re.split("[-/]", token))
        for token in phrase_of(text)
    )


def is_plain(text: str) -> bool:
    """Return whether a value says no more than yes or no does."""
    return text.casefold() in load_toml("coded_export")["plain_values"]


@cache
def _clinical_terms() -> frozenset[str]:
    return frozenset(load_toml("coded_export")["clinical_terms"].split())


@cache
def _known_words() -> frozenset[str]:
    """Collect the words of the program's own text, so that the list can never fall behind its sentences."""
    texts = [*_texts_of_modules(melgui.__path__, "melgui", WRITERS), *_clinical_terms()]
    texts.append(load_toml("coded_export")["header_terms"])
    texts += [word for words in load_toml("clinical_words").values() for word in words]
    texts += [f"{field.name} {field.title}" for field in FIELDS.values()]
    texts += [model_file(model).decode() for model in published_models().values()]
    texts += [model.identity for model in published_models().values()]
    tokens = {token for text in texts for token in phrase_of(text)}
    return frozenset(token for token in tokens if any(map(str.isalpha, token)))


def _texts_of_modules(paths: Iterable[str], package: str, names: Iterable[str] | None = None) -> Iterator[str]:
    """Yield the string constants of a package's modules, without running them."""
    for module in pkgutil.iter_modules(paths):
        if names is None or module.name in names:
            spec = module.module_finder.find_spec(f"{package}.{module.name}", None)
            assert spec is not None and spec.loader is not None and hasattr(spec.loader, "get_code")
            yield from _texts_in(spec.loader.get_code(spec.name))
            if spec.submodule_search_locations:
                yield from _texts_of_modules(spec.submodule_search_locations, spec.name)


def _texts_in(constant: object) -> Iterator[str]:
    if isinstance(constant, str):
        yield constant
    elif isinstance(constant, CodeType):
        yield from _texts_in(constant.co_consts)
    elif isinstance(constant, tuple | frozenset):
        for item in constant:
            yield from _texts_in(item)

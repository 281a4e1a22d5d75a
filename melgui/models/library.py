"""The model file: reading it, checking its hash, and finding the published ones."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from melgui.assets import RESOURCES
from melgui.errors import InputError
from melgui.models.base import FORMAT_VERSION, Model
from melgui.models.ratios import RatiosModel
from melgui.models.rules import RulesModel
from melgui.models.tnm import TnmModel

PUBLISHED = ("ajcc8", "risk-grade", "five-marker", "mirna-ratios")
LARGEST_FILE = 100_000_000
KINDS: TypeAdapter[Model] = TypeAdapter(Annotated[TnmModel | RulesModel | RatiosModel, Field(discriminator="kind")])


def hash_of(content: dict[str, Any]) -> str:
    """Of everything but the hash itself, so that spacing and the order of keys do not matter."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def parse_model(data: bytes, name: str) -> Model:
    remedy = "Export it again from the study that made it."
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not a MelGUI model file, or is damaged. {remedy}") from None
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f"{name} is not a MelGUI model file.")
    if content["format"] > FORMAT_VERSION:
        raise InputError(f"{name} was made by a newer version of MelGUI. Update MelGUI to use it.")
    if content.get("sha256") != hash_of(content):
        raise InputError(f"{name} has been edited or damaged: its contents do not match its hash. {remedy}")
    try:
        return KINDS.validate_python(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{name} is not a usable model: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


@cache
def published_models() -> dict[str, Model]:
    return {name: parse_model((RESOURCES / "models" / f"{name}.json").read_bytes(), name) for name in PUBLISHED}


def find_model(name: str) -> Model:
    """By a published model's name, or the path of a model file."""
    if name.casefold() in published_models():
        return published_models()[name.casefold()]
    path = Path(name)
    if not path.is_file():
        raise InputError(f"There is no model “{name}”. Give a model file, or one of: {', '.join(PUBLISHED)}.")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is too large to be a model file.")
    return parse_model(path.read_bytes(), path.name)

"""The model file: reading it, checking its hash, and finding the published ones."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field, TypeAdapter, ValidationError

from melgui.assets import RESOURCES
from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.groups import GroupsModel
from melgui.models.linear import LinearModel
from melgui.models.ratio_classifier import RatioClassifier
from melgui.models.ratios import RatiosModel
from melgui.models.rules import RulesModel
from melgui.models.tnm import TnmModel

FORMAT_VERSION = 1
PUBLISHED = ("ajcc8", "risk-grade", "five-marker", "mirna-ratios", "node-burden-19")
Kind = TypeVar("Kind", bound=Model)
LARGEST_FILE = 100_000_000
KINDS: TypeAdapter[Model] = TypeAdapter(
    Annotated[
        TnmModel | RulesModel | RatiosModel | RatioClassifier | GroupsModel | LinearModel, Field(discriminator="kind")
    ]
)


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
        model = KINDS.validate_python(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{name} is not a usable model: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
    model._file = data
    return model


@cache
def published_models() -> dict[str, Model]:
    return {name: parse_model((RESOURCES / "models" / f"{name}.json").read_bytes(), name) for name in PUBLISHED}


def model_file(model: Model) -> bytes:
    """The very bytes that it was read from, so that its hash holds in any later version."""
    return model._file


def _content(model: Model) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_defaults=True)


def _readable(content: dict[str, Any]) -> bytes:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(content, indent=1, ensure_ascii=False)
    return (re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: "".join(numbers[0].split()), text) + "\n").encode()


def sealed(kind: type[Kind], /, **fields: Any) -> Kind:
    """A new model, with its hash."""
    content = _content(kind(**{"format": FORMAT_VERSION, **fields, "sha256": ""}))
    return cast(Kind, parse_model(_readable(content | {"sha256": hash_of(content)}), "The model"))


def revised(model: Kind, **changes: Any) -> Kind:
    return sealed(type(model), **{**dict(model), **changes})


def load_model(path: Path) -> Model:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path.name} is too large to be a model file.")
        return parse_model(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}.") from None


def find_model(name: str, own: Sequence[Model] = ()) -> Model:
    """By a published or own model's name, or the path of a model file."""
    known = {**published_models(), **{key.casefold(): model for model in own for key in (model.title, model.name)}}
    if name.casefold() in known:
        return known[name.casefold()]
    if not Path(name).is_file():
        raise InputError(
            f"There is no model “{name}”. Give a model file, or one of: "
            f"{', '.join([*PUBLISHED, *(model.name for model in own)])}."
        )
    return load_model(Path(name))

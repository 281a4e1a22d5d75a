"""What a form offers for a setting that depends on the study."""

from collections.abc import Sequence
from typing import Any

from melgui.models.base import Model
from melgui.records.endpoints import ENDPOINT_TITLES
from melgui.records.snapshot import Records


def offered(kind: str, records: Records, models: Sequence[Model]) -> dict[Any, str]:
    """Each value with its label."""
    if kind == "models":
        return {model: model.title for model in models if model.predicts}
    return {None: "Automatic", **{name: ENDPOINT_TITLES[name] for name in records.endpoints.tables}}

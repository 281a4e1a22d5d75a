"""A model is validated only on patients whom it never saw, and its card then says so."""

from collections.abc import Mapping
from datetime import date

from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.history import Validation
from melgui.models.library import model_file, revised
from melgui.models.outcomes import ClassOutcome, Outcome
from melgui.records.snapshot import Records


def all_seen(model: Model) -> InputError:
    return InputError(
        f"{model.title} was trained on these patients, so they cannot validate it. Import a second cohort."
    )


def with_validation(
    model: Model,
    records: Records,
    text: str,
    beats_chance: bool,
    outcomes: Mapping[str, Outcome | ClassOutcome],
    platform: str = "",
) -> bytes:
    """The model's next version, or nothing for a published model or a validation that it already holds."""
    if (
        model.training is None
        or text in [each.text for each in model.validations]
        or (records.simulated and not model.simulated)
    ):
        return b""
    validations = (
        *model.validations,
        Validation(date=date.today().isoformat(), text=text, beats_chance=beats_chance, platform=platform),
    )
    complete = outcomes.keys() >= model.outcomes.keys()
    return model_file(
        revised(
            model,
            validations=validations,
            version=f"1.{len(validations)}",
            outcomes=outcomes if complete else model.outcomes,
        )
    )

"""Whether a validation cohort is independent of a model's training, and the validation on the model's card."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.history import Validation
from melgui.models.library import model_file, revised
from melgui.models.outcomes import ClassOutcome, Outcome
from melgui.models.seen import knows_every_training_case
from melgui.models.sharing import cleaned
from melgui.records.snapshot import Records

NOT_VERIFIED = "Independence from the training cohort could not be verified."


@dataclass(frozen=True)
class Independence:
    """Whether the patients left after `unseen` are known not to have trained a model, and a note that says how."""

    verified: bool
    note: str

    def caveat(self, model: Model) -> str:
        """Return what a verdict on a lab's own model must add, with a leading space, or nothing."""
        return "" if self.verified or model.training is None else f" {NOT_VERIFIED}"


def check_independence(records: Records, model: Model) -> Independence:
    """Return whether a validation on these records may say that the model never saw its patients."""
    if model.training is None:
        return Independence(False, f"{NOT_VERIFIED} A published model does not identify its training patients.")
    if knows_every_training_case(records, model):
        return Independence(True, "The model's training patients are known here, and none is in the validation cohort.")
    if model.training.digests or model.training.seen:
        limit = (
            "Outside the study that trained it, the model recognises its patients only by unchanged files and "
            "assay values. Any that it recognised were excluded."
        )
    else:
        limit = "This model file holds nothing by which to recognise its training patients."
    return Independence(False, f"{NOT_VERIFIED} {limit} Confirm that none of these patients was used in training.")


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
    if model.training is None or (records.simulated and not model.simulated):
        return b""
    if any(validation.text in (text, f"{text} {NOT_VERIFIED}") for validation in model.validations):
        return b""
    if not check_independence(records, model).verified:
        text = f"{text} {NOT_VERIFIED}"
    validations = (
        *model.validations,
        Validation(date=date.today().isoformat(), text=text, beats_chance=beats_chance, platform=platform),
    )
    complete = outcomes.keys() >= model.outcomes.keys()
    return model_file(
        revised(
            cleaned(model, records),
            validations=validations,
            version=f"1.{len(validations)}",
            outcomes=outcomes if complete else model.outcomes,
        )
    )

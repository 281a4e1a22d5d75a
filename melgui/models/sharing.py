"""A lab's own model as it may leave the study, and what the study keeps back."""

from collections.abc import Collection

from melgui.models.base import Model
from melgui.models.digests import make_digests
from melgui.models.disclosure import without_rare_values
from melgui.models.history import TrainingPatients
from melgui.models.library import Kind, known_patients, model_file, revised, with_patients
from melgui.models.seen import describe_cases, is_every_training_case, training_cases
from melgui.records.snapshot import Records


def sealed_with_cases(model: Kind, records: Records, cases: Collection[str]) -> Kind:
    """Seal a newly trained model: its file gets the digests of its training cases, and the study their list."""
    assert model.training is not None
    digests = make_digests(records, cases, model.name)
    training = model.training.model_copy(update={"digests": digests, "distinct_cases": len(cases)})
    return revised(model, training=training.with_patients(TrainingPatients(describe_cases(records, cases))))


def with_patients_found(model: Kind, records: Records) -> Kind:
    """Return the model with a list of its training cases, if it lacks one and these records hold them all."""
    known = known_patients(model)
    if model.training is None or (known is not None and not known.cases.empty):
        return model
    cases = training_cases(records, model)
    if not is_every_training_case(model.training, cases):
        return model
    patients = TrainingPatients(describe_cases(records, cases), known.format_1_digests if known else "")
    return with_patients(model, patients)


def cleaned(model: Kind, records: Records) -> Kind:
    """Return a trained model of format 1 in the present format, and any other model as it is.

    The old digests cannot be converted, so new ones are made for those training cases that are in these records.
    """
    if model.training is None or (model.format > 1 and not model.training.seen):
        return model
    cases = training_cases(records, model)
    model = with_patients_found(model, records)
    assert model.training is not None
    if is_every_training_case(model.training, cases):
        model = without_rare_values(model, records, cases)
    assert model.training is not None
    digests = make_digests(records, cases, model.name)
    return revised(model, training=model.training.model_copy(update={"digests": digests}))


def shareable_file(model: Model, records: Records, lock: bool = False) -> bytes:
    """Return the file of a model for export, which holds no patient data. With `lock`, the model in it is locked."""
    model = cleaned(model, records)
    if lock and not model.locked:
        model = revised(model, locked=True)
    return bytes(model_file(model))

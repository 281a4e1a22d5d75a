"""Changes to the study's own models."""

from dataclasses import dataclass, replace

from melgui.errors import InputError
from melgui.models.base import Model
from melgui.models.library import (
    is_same_model,
    is_same_version,
    known_patients,
    published_models,
    revised,
    with_patients,
)
from melgui.models.sharing import cleaned, with_patients_found
from melgui.study.study import Entry, Study


def _own(study: Study, name: str) -> Model | None:
    return next((model for model in study.own_models if model.name == name), None)


def is_kept(study: Study, model: Model) -> bool:
    """Return whether the study has this version of a model, as it is or as it was before it was cleaned."""
    return model in study.models or any(is_same_version(kept, model) for kept in study.own_models)


def _put(study: Study, name: str, model: Model | None) -> Study:
    models = {each.name: each for each in study.own_models} | {name: model}
    return replace(study, own_models=tuple(filter(None, models.values())))


@dataclass(frozen=True)
class AddModel:
    """A later version of a model, with the same parameters, takes the earlier one's place."""

    model: Model

    def apply(self, study: Study) -> Study:
        model, earlier = self.model, _own(study, self.model.name)
        if is_kept(study, model):
            return study
        if model.name in published_models():
            raise InputError(f"“{model.name}” is the name of a published model, but this is not that model.")
        if earlier is not None:
            if not is_same_model(earlier, model) or len(earlier.validations) > len(model.validations):
                raise InputError(f"The study already has another model called “{model.name}”.")
            model = with_patients(model, known_patients(earlier))
            if earlier.locked and not model.locked:
                model = revised(cleaned(model, study.records), locked=True)
        return _put(study, model.name, with_patients_found(model, study.records))

    def describe(self, study: Study) -> Entry:
        earlier = _own(study, self.model.name)
        return Entry(
            f"{'Update' if earlier else 'Add'} the model {self.model.title}",
            earlier.identity if earlier else "",
            self.model.identity,
        )


@dataclass(frozen=True)
class LockModel:
    name: str
    title: str

    def _locked(self, study: Study) -> Model:
        model = _own(study, self.name)
        if model is None or model.locked:
            raise InputError(f"“{self.name}” is not one of this study's unlocked models.")
        return revised(cleaned(model, study.records), locked=True, title=self.title)

    def apply(self, study: Study) -> Study:
        return _put(study, self.name, self._locked(study))

    def describe(self, study: Study) -> Entry:
        return Entry(f"Lock the model {self.title}", new=self._locked(study).identity)


@dataclass(frozen=True)
class RemoveModel:
    name: str

    def apply(self, study: Study) -> Study:
        if any(self.name in report.models for report in study.issued):
            raise InputError("That model made an issued report, so it stays in the study.")
        return _put(study, self.name, None)

    def describe(self, study: Study) -> Entry:
        model = _own(study, self.name)
        assert model is not None
        return Entry(f"Remove the model {model.title}", model.identity)

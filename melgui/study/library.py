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
from melgui.models.seen import lists_its_training_cases
from melgui.models.sharing import cleaned, with_patients_found
from melgui.records.snapshot import Records
from melgui.study.entries import Entry
from melgui.study.scope import EVERYTHING, Scope
from melgui.study.snapshot import Snapshot


def _own(snapshot: Snapshot, name: str) -> Model | None:
    return next((model for model in snapshot.own_models if model.name == name), None)


def is_kept(snapshot: Snapshot, model: Model) -> bool:
    """Return whether the study has this version of a model, as it is or as it was before it was cleaned."""
    return model in snapshot.models or any(is_same_version(kept, model) for kept in snapshot.own_models)


def _put(snapshot: Snapshot, name: str, model: Model | None) -> Snapshot:
    models = {each.name: each for each in snapshot.own_models} | {name: model}
    return replace(snapshot, own_models=tuple(filter(None, models.values())))


@dataclass(frozen=True)
class AddModel:
    """A later version of a model, with the same parameters, takes the earlier one's place."""

    model: Model

    def scope(self) -> Scope:
        return Scope() if lists_its_training_cases(self.model) else EVERYTHING

    def apply(self, snapshot: Snapshot) -> Snapshot:
        model, earlier = self.model, _own(snapshot, self.model.name)
        if is_kept(snapshot, model):
            return snapshot
        if model.name in published_models():
            raise InputError(f"“{model.name}” is the name of a published model, but this is not that model.")
        if earlier is not None:
            if not is_same_model(earlier, model) or len(earlier.validations) > len(model.validations):
                raise InputError(f"The study already has another model called “{model.name}”.")
            model = with_patients(model, known_patients(earlier))
            if earlier.locked and not model.locked:
                model = revised(cleaned(model, snapshot.records), locked=True)
        return _put(snapshot, model.name, with_patients_found(model, snapshot.records))

    def describe(self, snapshot: Snapshot) -> Entry:
        earlier = _own(snapshot, self.model.name)
        return Entry(
            f"{'Update' if earlier else 'Add'} the model {self.model.title}",
            earlier.identity if earlier else "",
            self.model.identity,
        )


@dataclass(frozen=True)
class LockModel:
    """Only a model from an earlier release `needs_records`, to be cleared of patient data."""

    name: str
    title: str
    needs_records: bool = True

    @classmethod
    def of(cls, model: Model, title: str) -> "LockModel":
        """Return the change for this model, which loads the study only if it must."""
        return cls(model.name, title, needs_records=cleaned(model, Records()) is not model)

    def scope(self) -> Scope:
        return EVERYTHING if self.needs_records else Scope()

    def _locked(self, snapshot: Snapshot) -> Model:
        model = _own(snapshot, self.name)
        if model is None or model.locked:
            raise InputError(f"“{self.name}” is not one of this study's unlocked models.")
        return revised(cleaned(model, snapshot.records), locked=True, title=self.title)

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return _put(snapshot, self.name, self._locked(snapshot))

    def describe(self, snapshot: Snapshot) -> Entry:
        return Entry(f"Lock the model {self.title}", new=self._locked(snapshot).identity)


@dataclass(frozen=True)
class RemoveModel:
    name: str

    def scope(self) -> Scope:
        return Scope()

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return _put(snapshot, self.name, None)

    def describe(self, snapshot: Snapshot) -> Entry:
        model = _own(snapshot, self.name)
        if model is None:
            raise InputError(f"The study has no model “{self.name}” of its own.")
        return Entry(f"Remove the model {model.title}", model.identity)

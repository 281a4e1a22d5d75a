"""What a validation can be told."""

from typing import Annotated

from melgui.analyses.base import Horizon, ModelSetting, Names, Shown
from melgui.analyses.common.classifiers import Prevalence
from melgui.analyses.common.settings import SurvivalSettings


class ValidateSettings(SurvivalSettings):
    model: Annotated[ModelSetting, Shown("Model", "The model to test on these patients.", "models")]
    label: Annotated[
        str | None,
        Shown("Class label", "For a model of two classes. With none, the one it was trained on.", "categories", True),
    ] = None
    positive: Annotated[str | None, Shown("Positive class", offers="levels", advanced=True, of="label")] = None
    prevalence: Prevalence = None
    horizon: Horizon = 5.0
    adjust: Annotated[
        Names,
        Shown(
            "Adjust for",
            "With none, thickness, ulceration, age and sex where the model does not use them.",
            "variables",
            advanced=True,
        ),
    ] = ()

"""What a validation can be told."""

from typing import Annotated

from melgui.analyses.base import Horizon, ModelSetting, Names, Shown
from melgui.analyses.cohort import SurvivalSettings


class ValidateSettings(SurvivalSettings):
    model: Annotated[ModelSetting, Shown("Model", "The model to test on these patients.", "models")]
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

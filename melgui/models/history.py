"""How a lab's own model was trained and validated."""

from melgui.models.part import Part


class Training(Part):
    """How a lab made the model. `seen` holds digests of the training cases, which only their data can match."""

    date: str
    cases: int
    seed: int | None = None
    methods: str
    beats_chance: bool
    simulated: bool = False
    seen: str = ""


class Validation(Part):
    """A test on patients whom the model never saw."""

    date: str
    text: str
    beats_chance: bool
    platform: str = ""

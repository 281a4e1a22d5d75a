"""Small models whose answers can be worked out by hand."""

from melgui.models.library import sealed
from melgui.models.population import Population


def model_of(model_class, kind, **fields):
    """Seal a model that is for every case."""
    names = {"name": "small", "version": "1.0", "title": "Small", "source": "Simulated"}
    return sealed(model_class, kind=kind, population=Population(text="every case"), **names, **fields)

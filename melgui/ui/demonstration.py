"""The demonstration lab as a study."""

from melgui.demo import ON_PANEL_SCALE, demo_files
from melgui.importers import read
from melgui.importers.questions import Answers
from melgui.models.library import published_models
from melgui.models.rules import RulesModel
from melgui.progress import Progress
from melgui.study.changes import AddBatch, Change, DeclareScale


def demo_changes(progress: Progress) -> list[Change]:
    panel = published_models()["five-marker"]
    assert isinstance(panel, RulesModel) and panel.marker_scale
    batches = {
        file.source.name: read(file.kind, file.source, Answers(), part).require()
        for file, part in progress.parts(demo_files())
    }
    return [
        *map(AddBatch, batches.values()),
        *(DeclareScale(batches[name].key, panel.marker_scale.name) for name in ON_PANEL_SCALE),
    ]

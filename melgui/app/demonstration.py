"""The demonstration lab as a study."""

from melgui.demo import DISCOVERY_ARRAY, VALIDATION_ARRAY, demo_files, registry_file
from melgui.importers import read
from melgui.importers.questions import Answers
from melgui.models.library import published_models
from melgui.models.rules import RulesModel
from melgui.progress import Progress
from melgui.records.bridging import BridgeRule
from melgui.study.changes import AddBatch, Change
from melgui.study.decisions import DeclareScale, SetBridge


def demo_changes(registry: bool, progress: Progress) -> list[Change]:
    if registry:
        return [AddBatch(read("clinical", registry_file().source, Answers(), progress).require())]
    panel = published_models()["five-marker"]
    assert isinstance(panel, RulesModel) and panel.marker_scale
    batches = {
        file.source.name: read(file.kind, file.source, Answers(), part).require()
        for file, part in progress.parts(demo_files())
    }
    first = batches[DISCOVERY_ARRAY].key
    second = batches[VALIDATION_ARRAY].key
    return [
        *map(AddBatch, batches.values()),
        DeclareScale(first, panel.marker_scale.name),
        SetBridge(second, BridgeRule(first)),
    ]

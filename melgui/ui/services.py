"""What a page or panel may use."""

from dataclasses import dataclass

from melgui.ui.exporting import Exporter
from melgui.ui.importing import Importer
from melgui.ui.pages.page import Page
from melgui.ui.reporting import Reporter
from melgui.ui.workspace import Workspace


@dataclass(frozen=True)
class Services:
    workspace: Workspace
    importer: Importer
    exporter: Exporter
    reporter: Reporter


class StudyPage(Page):
    """A page that follows the open study."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workspace = services.workspace
        self.importer = services.importer
        self.exporter = services.exporter
        self.reporter = services.reporter
        self.workspace.changed.connect(self.invalidate)

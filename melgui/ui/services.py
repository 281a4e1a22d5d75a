"""What a page or panel may use."""

from dataclasses import dataclass

from melgui.ui.exporting import Exporter
from melgui.ui.importing import Importer
from melgui.ui.reporting import Reporter
from melgui.ui.workspace import Workspace


@dataclass(frozen=True)
class Services:
    workspace: Workspace
    importer: Importer
    exporter: Exporter
    reporter: Reporter

"""Expression matrices and gene sets."""

from melgui.listings.records import gene_sets_table, matrix_table, samples_table
from melgui.records.batch import Batch
from melgui.records.expression import UNITS
from melgui.results.result import Table
from melgui.ui.panels.panel import DataPanel
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, Item, column, framed, label, row
from melgui.ui.widgets.tables import TableView


class ExpressionPanel(DataPanel):
    kind = "expression"
    icon = "dna"
    heading = "Drop expression matrices or gene sets here"
    hint = "Genes by samples or the other way round; GCT, featureCounts, STAR or GEO; gene sets as GMT or a plain list."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.tabs.setTabText(0, "Samples")
        self.assay = Choice()
        self.unit = label(role="muted", wrap=False)
        self.matrix = TableView()
        self.gene_sets = TableView()
        self.assay.setMinimumContentsLength(32)
        self.assay.currentIndexChanged.connect(self._show_matrix)
        self.add_tab("Matrix", framed(column(row(self.assay, self.unit, None), self.matrix)), self._fill_matrix, 1)
        self.add_tab("Gene sets", self.gene_sets, lambda: self.gene_sets.set_table(gene_sets_table(self.records)), 2)

    def listing(self) -> Table:
        return samples_table(self.records)

    def file_details(self, batch: Batch) -> tuple[list[str], list[Item]]:
        return [UNITS[batch.matrix.unit]] if batch.matrix else [], []

    def _fill_matrix(self) -> None:
        self.assay.offer(
            {index: assay.title for index, assay in enumerate(self.records.expression.assays)}, self.assay.value
        )
        self._show_matrix()

    def _show_matrix(self) -> None:
        self.matrix.setVisible(self.assay.value is not None)
        self.unit.setText("No matrix has been imported.")
        if self.assay.value is not None:
            assay = self.records.expression.assays[self.assay.value]
            self.unit.setText(
                f"{UNITS[assay.unit]}. If that is wrong, import the file again and change it in the preview."
            )
            self.matrix.set_table(matrix_table(assay))

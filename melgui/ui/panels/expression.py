"""Expression matrices and gene sets."""

from collections.abc import Sequence
from dataclasses import replace

from melgui.app.data_view import DataView
from melgui.app.study import Study
from melgui.listings.records import gene_sets_table, matrix_table, samples_table
from melgui.records.batch import Batch
from melgui.records.expression import UNITS, Assay
from melgui.results.result import Table
from melgui.ui.panels.file_list import FileEntry
from melgui.ui.panels.panel import DataPanel, offer_if_changed
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, column, framed, label, row
from melgui.ui.widgets.live_table import LiveTable, Rows


def _assays_shown(view: DataView) -> list[Assay]:
    """Return the assays that measure the view's specimens, with only those."""
    if view.has_all_files:
        return view.records.expression.assays
    assays = []
    for assay in view.records.expression.assays:
        if (is_shown := assay.values.index.isin(view.specimens)).any():
            assays.append(replace(assay, values=assay.values[is_shown]))
    return assays


class ExpressionPanel(DataPanel):
    """A row a sample, with the matrices and the gene sets beside it."""

    kind = "expression"
    icon = "dna"
    heading = "Drop expression matrices or gene sets here"
    hint = "Genes by samples or the other way round; GCT, featureCounts, STAR or GEO; gene sets as GMT or a plain list."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.tabs.setTabText(0, "Samples")
        self.assay = Choice()
        self.unit = label(role="muted", wrap=False)
        self.matrix = LiveTable()
        self.gene_sets = LiveTable()
        self.assay.setMinimumContentsLength(32)
        self.assay.currentIndexChanged.connect(self._fill_matrix)
        self.add_tab("Matrix", framed(column(row(self.assay, self.unit, None), self.matrix)), self._fill_matrix, 1)
        self.add_tab("Gene sets", self.gene_sets, self._fill_gene_sets, 2)

    def listing(self, view: DataView) -> Table:
        """Return the samples."""
        table = samples_table(view.records)
        return replace(table, frame=view.measurements(table.frame))

    def file_entries(self, study: Study, view: DataView, batches: Sequence[Batch]) -> list[FileEntry]:
        """Add each matrix's unit."""
        entries = super().file_entries(study, view, batches)
        for entry, batch in zip(entries, batches, strict=True):
            if batch.matrix is not None:
                entry.details.insert(1, UNITS[batch.matrix.unit])
        return entries

    def _fill_gene_sets(self) -> None:
        records = self.view.records
        self.load(lambda *_: Rows.of(gene_sets_table(records), ["gene_set"]), self.gene_sets.show_rows)

    def _fill_matrix(self) -> None:
        view, wanted = self.view, self.assay.value

        def work(*_: object) -> tuple[list[Assay], int, Rows | None]:
            assays = _assays_shown(view)
            chosen = wanted if wanted in range(len(assays)) else 0
            return assays, chosen, Rows.of(matrix_table(assays[chosen]), ["gene"]) if assays else None

        self.load(work, lambda loaded: self._show_matrix(*loaded))

    def _show_matrix(self, assays: list[Assay], chosen: int, rows: Rows | None) -> None:
        offer_if_changed(self.assay, {index: assay.title for index, assay in enumerate(assays)}, chosen)
        self.matrix.setVisible(rows is not None)
        if rows is None:
            self.unit.setText("No matrix has been imported." if self.view.has_all_files else "No sample is shown.")
            return
        unit = UNITS[assays[chosen].unit]
        self.unit.setText(f"{unit}. If that is wrong, import the file again and change it in the preview.")
        self.matrix.show_rows(rows)

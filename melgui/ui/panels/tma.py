"""TMA scores, their arrays, their scales and their bridges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from melgui.app.data_view import DataView
from melgui.app.decisions import same_scale
from melgui.app.study import Study
from melgui.listings.bridges import bridge_chart, bridges_table
from melgui.listings.maps import array_map
from melgui.listings.records import cores_table
from melgui.listings.scores import quartiles_table
from melgui.models.rules import RulesModel
from melgui.models.scales import undeclared_batches
from melgui.progress import Progress
from melgui.records.batch import Batch
from melgui.results.figures import Chart, HeatMap
from melgui.results.result import Table
from melgui.store.listings import FileSummary
from melgui.study.changes import Change
from melgui.study.decisions import DeclareScale, SetBridge
from melgui.study.scope import Scope
from melgui.ui.dialogs.bridge import BridgeDialog
from melgui.ui.dialogs.declare_scale import DeclareScaleDialog
from melgui.ui.panels.file_list import Action, FileEntry
from melgui.ui.panels.panel import Alert, DataPanel, offer_if_changed
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, Scroller, button, column, framed, label, row
from melgui.ui.widgets.live_table import LiveTable, Rows

DIALOG_JOB = "TMA dialog"


@dataclass(frozen=True, eq=False)
class _Array:
    """The map of one `feature` on the batch with this `key`, and the `features` that the batch has."""

    key: str | None = None
    features: Sequence[str] = ()
    feature: str | None = None
    figure: HeatMap | None = None


def _array(view: DataView, key: str | None, feature: str | None) -> _Array:
    """Map a feature on a batch or, where the view lacks either, its first."""
    if not view.batches:
        return _Array()
    chosen = key if key is not None and key in view.file_keys else view.file_keys[0]
    cores = view.records.tma.cores
    features = cores["feature"][cores["batch"] == chosen].unique().tolist()
    mapped = feature if feature is not None and feature in features else features[0]
    return _Array(chosen, features, mapped, array_map(view.records, chosen, mapped))


def _bridges(view: DataView) -> tuple[Rows, list[Chart]]:
    """Return the bridges from and to the files that are shown, and the plot of each."""
    records, keys = view.records, set(view.file_keys)
    shown = {
        position: bridge
        for position, bridge in enumerate(records.tma.bridges)
        if not keys.isdisjoint((bridge.batch, records.bridges[bridge.batch].to))
    }
    table = bridges_table(records)
    frame = table.frame.iloc[list(shown)].assign(batch=[bridge.batch for bridge in shown.values()])
    marks = {(position, "state"): bridge.fault for position, bridge in enumerate(shown.values()) if bridge.fault}
    charts = [bridge_chart(records, bridge) for bridge in shown.values()]
    return Rows.of(replace(table, frame=frame), ["batch", "feature"], marks), charts


def _same_scale(first: str, other: str, study: Study, progress: Progress) -> list[Change]:
    return same_scale(study.snapshot(Scope(files=(first,)), progress).records, first, other)


class TmaPanel(DataPanel):
    """A row a score, with the arrays and the bridges beside it."""

    kind = "tma"
    icon = "dots-grid"
    heading = "Drop AQUA or TMA scores here"
    hint = (
        "A sheet with a column for each marker, such as “ATF2 nuclear”; a sector map; "
        "or a QuPath, inForm or HALO summary."
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.batch = Choice()
        self.feature = Choice()
        self.array = Scroller()
        for choice in (self.batch, self.feature):
            choice.setMinimumContentsLength(24)
        self.batch.currentIndexChanged.connect(self._fill_arrays)
        self.feature.currentIndexChanged.connect(self._fill_arrays)
        pickers = row(label("Batch", "muted", False), self.batch, label("Marker", "muted", False), self.feature, None)
        self.add_tab("Array", framed(column(pickers, self.array)), self._fill_arrays, 2)
        self._bridge_charts: list[Chart] = []
        self.bridges = LiveTable(whole_rows=True)
        self.bridge_plot = Scroller()
        self.bridge_plot.setFixedWidth(450)
        self.bridges.selectionModel().selectionChanged.connect(self._draw_bridge)
        self.new_bridge = button("Bridge a batch…", self._bridge, "bridge")
        about = label("A bridge moves one batch onto another's scale, by the samples in both.", "muted", wrap=False)
        self.add_tab(
            "Bridges",
            framed(row(column(row(about, None, self.new_bridge), self.bridges), self.bridge_plot)),
            self._fill_bridges,
            3,
        )

    def listing(self, view: DataView) -> Table:
        """Return the scores, with those that QC dropped."""
        table = cores_table(view.records, with_dropped=True)
        return replace(table, frame=view.measurements(table.frame))

    def alerts(self, view: DataView) -> list[Alert]:
        """Add each file that gets no result from a model for want of its scale."""
        alerts, keys = super().alerts(view), set(view.file_keys)
        for model in view.status.models:
            if not isinstance(model, RulesModel) or not model.marker_scale:
                continue
            inputs = [condition.input for condition in model.conditions]
            for batch in undeclared_batches(view.records, inputs, model.marker_scale):
                if batch.key in keys:
                    actions = [Action("Check the scale…", partial(self._check_scale, batch, model))]
                    if view.status.files["tma"] > 1:
                        actions.append(Action("Bridge…", self._bridge))
                    text = f"{batch.name} gets no call from {model.title} until it is on that model's scale."
                    alerts.append(Alert(text, actions))
        return alerts

    def file_entries(self, study: Study, view: DataView, batches: Sequence[Batch]) -> list[FileEntry]:
        """Add each file's platform, bridge and scale, with the means to change them."""
        entries, records = super().file_entries(study, view, batches), view.records
        oldest = [file.key for file in study.file_list(["tma"])[-1:]]
        for entry, batch in zip(entries, batches, strict=True):
            details, actions = [batch.platform], []
            if rule := records.bridges.get(batch.key):
                details.append(f"bridged to {records.batch(rule.to).name}")
                unbridge = partial(self.save, "Removing the bridge", [SetBridge(batch.key, None)])
                actions.append(Action("Remove the bridge", unbridge))
            if scales := records.declared_scales.get(batch.key):
                details.append(f"declared to be on the scale of {', '.join(scales)}")
                withdraw = partial(self.save, "Withdrawing the scale", [DeclareScale(batch.key, None)])
                actions.append(Action("Withdraw the scale", withdraw))
            elif not rule and oldest and batch.key not in oldest:
                join = partial(self.save, "Declaring the scale", partial(_same_scale, oldest[0], batch.key))
                actions.append(
                    Action("Same scale as the first", join, "For blocks that were stained and scored together")
                )
            entry.details[1:1] = details
            entry.actions[:0] = actions
        return entries

    def _check_scale(self, batch: Batch, model: RulesModel) -> None:
        records, since = self.view.records, self.revision

        def ask(quartiles: Table) -> None:
            DeclareScaleDialog(self, self.workspace, batch, model, quartiles, since).open()

        self.workspace.run(
            "Reading the scores", lambda *_: quartiles_table(records, model, [batch.key]), ask, DIALOG_JOB
        )

    def _bridge(self) -> None:
        shown, since = self.view.file_keys, self.revision

        def ask(files: list[FileSummary]) -> None:
            names = {file.key: file.name for file in reversed(files)}
            dialog = BridgeDialog(self, self.workspace, names, shown[-1] if shown else "", since)
            dialog.accepted.connect(lambda: self.tabs.setCurrentIndex(3))
            dialog.open()

        self.workspace.run("Listing the files", lambda study, _: study.file_list(["tma"]), ask, DIALOG_JOB)

    def _fill_arrays(self) -> None:
        view, key, feature = self.view, self.batch.value, self.feature.value
        self.load(lambda *_: _array(view, key, feature), self._show_array)

    def _show_array(self, array: _Array) -> None:
        offer_if_changed(self.batch, {batch.key: batch.name for batch in self.view.batches}, array.key)
        offer_if_changed(self.feature, {name: name for name in array.features}, array.feature)
        self.show_figure(self.array, array.figure)

    def _fill_bridges(self) -> None:
        view = self.view
        self.new_bridge.setEnabled(view.status.files["tma"] > 1)
        self.load(lambda *_: _bridges(view), lambda loaded: self._show_bridges(*loaded))

    def _show_bridges(self, rows: Rows, charts: list[Chart]) -> None:
        self._bridge_charts = charts
        self.bridges.show_rows(rows)
        self.bridges.setColumnHidden(0, self.view.has_all_files and rows.table.frame["batch"].nunique() < 2)
        self.bridge_plot.setVisible(bool(charts))
        if not len(self.bridges.selected_positions()):
            self.bridges.go_to(0)

    def _draw_bridge(self) -> None:
        for position in self.bridges.selected_positions()[:1]:
            self.show_figure(self.bridge_plot, self._bridge_charts[position])

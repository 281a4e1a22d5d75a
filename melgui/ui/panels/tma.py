"""TMA scores, their arrays, their scales and their bridges."""

from functools import partial

from melgui.listings.bridges import bridge_chart, bridges_table
from melgui.listings.maps import array_map
from melgui.listings.records import cores_table
from melgui.models.rules import RulesModel
from melgui.models.scales import undeclared_batches
from melgui.records.batch import Batch
from melgui.records.markers import OWN_SCALE
from melgui.results.result import Table
from melgui.study.decisions import DeclareScale, SetBridge
from melgui.ui.dialogs.bridge import BridgeDialog
from melgui.ui.dialogs.declare_scale import DeclareScaleDialog
from melgui.ui.panels.panel import DataPanel
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, Item, Notice, Scroller, button, column, framed, label, row
from melgui.ui.widgets.figure_card import FigureCard
from melgui.ui.widgets.tables import TableView


class TmaPanel(DataPanel):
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
        self.batch.currentIndexChanged.connect(self._offer_features)
        self.feature.currentIndexChanged.connect(self._draw_array)
        pickers = row(label("Batch", "muted", False), self.batch, label("Marker", "muted", False), self.feature, None)
        self.add_tab("Array", framed(column(pickers, self.array)), self._fill_arrays, 2)
        self.bridges = TableView(whole_rows=True)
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

    def listing(self) -> Table:
        return cores_table(self.records, with_dropped=True)

    def warnings(self) -> list[Notice]:
        notices, records = super().warnings(), self.records
        for model in self.workspace.study.models:
            if isinstance(model, RulesModel) and model.marker_scale:
                for batch in undeclared_batches(records, [each.input for each in model.conditions], model.marker_scale):
                    actions = [button("Check the scale…", partial(self._check_scale, batch.key, model))]
                    actions += [button("Bridge…", self._bridge)] if len(records.of_kind("tma")) > 1 else []
                    notices.append(
                        Notice(
                            f"{batch.name} gets no call from {model.title} until it is on that model's scale.",
                            "warning",
                            *actions,
                        )
                    )
        return notices

    def file_details(self, batch: Batch) -> tuple[list[str], list[Item]]:
        records, about = self.records, [batch.platform]
        actions: list[Item] = []
        if rule := records.bridges.get(batch.key):
            about.append(f"bridged to {records.batch(rule.to).name}")
            actions.append(
                button(
                    "Remove the bridge",
                    partial(self.workspace.change, "Scoring", SetBridge(batch.key, None)),
                    role="flat",
                )
            )
        if scales := records.declared_scales.get(batch.key):
            about.append(f"declared to be on the scale of {', '.join(scales)}")
            actions.append(
                button(
                    "Withdraw the scale",
                    partial(self.workspace.change, "Scoring", DeclareScale(batch.key, None)),
                    role="flat",
                )
            )
        elif not rule and batch is not records.of_kind("tma")[0]:
            actions.append(
                button(
                    "Same scale as the first",
                    partial(self._join_scale, batch),
                    role="flat",
                    help="For blocks that were stained and scored together",
                )
            )
        return about, actions

    def _join_scale(self, batch: Batch) -> None:
        first = self.records.of_kind("tma")[0]
        scale = self.records.declared_scales.get(first.key, (OWN_SCALE,))[0]
        self.workspace.change("Scoring", lambda *_: [DeclareScale(each.key, scale) for each in (first, batch)])

    def _check_scale(self, key: str, model: RulesModel) -> None:
        DeclareScaleDialog(self, self.workspace, key, model).open()

    def _bridge(self) -> None:
        dialog = BridgeDialog(self, self.workspace)
        dialog.accepted.connect(lambda: self.tabs.setCurrentIndex(3))
        dialog.open()

    def _fill_arrays(self) -> None:
        self.batch.offer({batch.key: batch.name for batch in self.records.of_kind("tma")}, self.batch.value)
        self._offer_features()

    def _offer_features(self) -> None:
        cores = self.records.tma.cores
        self.feature.offer(
            {name: name for name in cores["feature"][cores["batch"] == self.batch.value].unique()}, self.feature.value
        )
        self._draw_array()

    def _draw_array(self) -> None:
        card = FigureCard(array_map(self.records, self.batch.value, self.feature.value), self.exporter)
        card.view.cases_clicked.connect(self.cases_clicked)
        self.array.show_only(column(card, None))

    def _fill_bridges(self) -> None:
        self.new_bridge.setEnabled(len(self.records.of_kind("tma")) > 1)
        bridges = self.records.tma.bridges
        self.bridges.set_table(
            bridges_table(self.records),
            {(index, "state"): each.fault for index, each in enumerate(bridges) if each.fault},
        )
        self.bridges.setColumnHidden(0, len(self.records.bridges) < 2)
        self.bridge_plot.setVisible(bool(bridges))
        self.bridges.go_to(0)

    def _draw_bridge(self) -> None:
        for position in self.bridges.selected_positions()[:1]:
            self.bridge_plot.show_only(
                column(FigureCard(bridge_chart(self.records, self.records.tma.bridges[position]), self.exporter), None)
            )

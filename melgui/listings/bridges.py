"""The table and plot by which a bridge is checked."""

import math

import numpy as np

from melgui.records.bridging import Bridge
from melgui.records.snapshot import Records
from melgui.results.figures import Axis, Chart, Series
from melgui.results.formatting import show
from melgui.results.result import Column, Table


def bridges_table(records: Records) -> Table:
    columns = [
        Column("file", "Batch"),
        Column("feature", "Marker"),
        Column("pairs", "Pairs", "count"),
        Column("slope", "Slope", "index"),
        Column("intercept", "Intercept", "number"),
        Column("r2", "R²", "index"),
        Column("state", "Bridge"),
    ]
    rows = [
        (
            records.batch(each.batch).name,
            each.feature,
            len(each.pairs),
            each.slope,
            each.intercept,
            each.r2,
            f"Failed: {each.fault}" if each.fault else "Used",
        )
        for each in records.tma.bridges
    ]
    return Table.of_rows("bridges", "Bridges", columns, rows)


def bridge_chart(records: Records, bridge: Bridge) -> Chart:
    own, other = (bridge.pairs[name].to_numpy() for name in ("own", "other"))
    series = [Series("Samples in both", own, other, "points", {"Case": bridge.pairs.index.to_numpy()})]
    caption = f"n = {len(own)}."
    if not math.isnan(bridge.slope):
        ends = np.array([own.min(), own.max()])
        series += [
            Series("Same score", ends, ends, "guide"),
            Series("Least squares", ends, ends * bridge.slope + bridge.intercept),
        ]
        caption = (
            f"Slope {show(bridge.slope, 'index')}, intercept {show(bridge.intercept, 'number')}, n = {len(own)}, R² "
            f"= {show(bridge.r2, 'index')}."
        )
    names = [records.batch(key).name for key in (bridge.batch, records.bridges[bridge.batch].to)]
    return Chart(
        "bridge",
        f"Bridge for {bridge.feature}",
        Axis(names[0]),
        Axis(names[1]),
        series,
        caption + (f" Not used: {bridge.fault}." if bridge.fault else ""),
        square=True,
    )

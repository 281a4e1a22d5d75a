"""One model's call for every case, as a result."""

import pandas as pd

from melgui.listings.bridges import bridge_chart, bridges_table
from melgui.models.rules import RulesModel
from melgui.models.scales import features_behind
from melgui.models.scoring import Scores
from melgui.records.snapshot import Records
from melgui.records.tma import average_cores
from melgui.results.calls import NOT_CALLED
from melgui.results.formatting import capitalised
from melgui.results.provenance import traced
from melgui.results.result import Column, Result, Table, Value

QUARTILES = {"lowest": 0.0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "highest": 1.0}


def scores_result(records: Records, scores: Scores) -> Result:
    model, table = scores.model, scores_table(records, scores)
    counts = table.frame["call"].value_counts()
    order = [*model.calls, *(call for call in counts.index if call not in (*model.calls, *NOT_CALLED)), *NOT_CALLED]
    summary = [(call, counts[call], counts[call] / counts.sum()) for call in order if call in counts]
    columns = [Column("call", "Call"), Column("cases", "Cases", "count"), Column("share", "Share", "percent")]
    tables = [Table.of_rows("calls", "Calls", columns, summary), table]
    figures = []
    if isinstance(model, RulesModel) and model.marker_scale:
        tables += [
            quartiles_table(records, model, [batch.key for batch in records.of_kind("tma")]),
            bridges_table(records),
        ]
        read = [part for each in model.conditions for part in features_behind(each.input)]
        figures = [bridge_chart(records, bridge) for bridge in records.tma.bridges if bridge.feature in read]
    notes = [
        *model.remarks(records),
        *dict.fromkeys(note for call in scores.calls if model.scores_specimens and model.calls for note in call.notes),
        *model.limits,
    ]
    values = [
        Value("cases", "Cases", len(table.frame), "count"),
        Value("called", "With a call", int(table.frame["made"].sum()), "count"),
    ]
    return traced(
        Result(model.title, values=values, tables=tables, figures=figures, notes=notes),
        records,
        {"Model": model.identity},
    )


def scores_table(records: Records, scores: Scores) -> Table:
    model = scores.model
    frame = scores.frame().assign(case_id=records.specimens["case_id"], specimen=records.specimens.index)
    for column in model.measures():
        frame[column.name] = scores.spread([call.measures.get(column.name) for call in scores.calls])
    frame["notes"] = scores.spread([" ".join((*call.notes, *call.doubts)) or None for call in scores.calls], "str")
    several = model.scores_specimens and len(frame) > len(records.cases)
    if several:
        # Of a case's specimens, those that were not tested add nothing.
        frame = frame[
            frame["tested"] | (~frame.groupby("case_id")["tested"].transform("any") & ~frame.duplicated("case_id"))
        ]
    else:
        frame = frame.drop_duplicates("case_id")
    columns = [Column("case_id", "Case"), *([Column("specimen", "Specimen")] if several else [])]
    columns += [Column("score", "Score"), Column("call", "Call"), Column("reason", "Reason"), *model.measures()]
    return Table("scores", model.title, [*columns, Column("notes", "Notes", missing="")], frame, listing=True)


def quartiles_table(records: Records, model: RulesModel, batch_keys: list[str]) -> Table:
    """Each batch's quartiles beside the model's own, to judge whether they are on one scale."""
    cores, rows = records.tma.usable, []
    means = {
        key: average_cores(
            cores[
                (cores["batch"] == key)
                & cores["feature"].isin([part for each in model.conditions for part in features_behind(each.input)])
            ]
        )
        for key in batch_keys
    }
    for condition in model.conditions:
        if condition.seen:
            rows.append(
                (
                    capitalised(condition.label),
                    "The model's cohort",
                    *(getattr(condition.seen, name) for name in QUARTILES),
                )
            )
        for key, values in means.items():
            if condition.input in values:
                rows.append(
                    (
                        capitalised(condition.label),
                        records.batch(key).name,
                        *pd.Series(values[condition.input]).quantile(list(QUARTILES.values())),
                    )
                )
    columns = [
        Column("input", "Input"),
        Column("source", "Scores of"),
        *(Column(name, name.replace("_", " ").capitalize(), "number") for name in QUARTILES),
    ]
    return Table.of_rows("quartiles", "Quartiles beside the model's", columns, rows)

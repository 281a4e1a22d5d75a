"""An export in which codes stand for identifiers, and nothing else says who a patient is."""

import hmac
from dataclasses import replace

import pandas as pd

from melgui.records.fields import EXTRA, FIELDS
from melgui.records.snapshot import Records
from melgui.results.figures import Chart, HeatMap
from melgui.results.result import Column, Result, Table

IDENTIFIERS = ("case_id", "patient_id", "accession", "block", "specimen", "sample", "run", "Case")
# These hold names, dates, file names or what a user typed.
REMOVED = ("name", "file", "sheet", "notes", "state", *(name for name, field in FIELDS.items() if field.kind == "date"))
REMOVED_TABLES = ("problems", "audit", "reports", "trace")
NOTE = (
    "Codes stand for the identifiers, and for the categories in your own columns. "
    "Names, dates, file names and free text are left out, as is any of your own columns "
    "that could tell patients apart. Check what remains before you share it."
)
FEWEST_SHARING = 3
PLAIN_WORDS = ("yes", "no", "true", "false", "positive", "negative", "present", "absent", "high", "low", "unknown")


class Coder:
    """The same identifier gets the same code in every export of one study."""

    def __init__(self, secret: str) -> None:
        self._secret, self.codes = secret.encode(), dict[str, str]()

    def code(self, name: str) -> str:
        if name not in self.codes:
            # A simulated case stays marked as one.
            self.codes[name] = (
                ("SIM-" if name.startswith("SIM-") else "")
                + "X"
                + hmac.digest(self._secret, name.encode(), "sha256").hex()[:11].upper()
            )
        return self.codes[name]

    def key(self) -> Result:
        table = Table.of_rows(
            "key",
            "Key",
            [Column("code", "Code"), Column("identifier", "Identifier")],
            [pair[::-1] for pair in self.codes.items()],
        )
        return Result("The key to a coded export", "Keep this file in the lab.", tables=[table])

    def coded(self, result: Result, records: Records) -> Result:
        def scrubbed(text: str) -> str:
            for number, batch in enumerate(records.batches, 1):
                text = text.replace(batch.name, f"file {number}")
            return text

        tables = [
            self._table(table, records)
            for table in result.tables
            if table.name not in REMOVED_TABLES and "source" not in table.frame
        ]
        figures = [
            self._chart(each) if isinstance(each, Chart) else each
            for each in result.figures
            if not isinstance(each, HeatMap) and each.name != "bridge"
        ]
        provenance = {
            name: text.rpartition(", ")[2] if name.startswith("File ") else scrubbed(text)
            for name, text in result.provenance.items()
        }
        return replace(
            result,
            verdict=self._verdict(result.verdict, records),
            tables=tables,
            figures=figures,
            notes=[NOTE, *map(scrubbed, result.notes)],
            provenance=provenance,
        )

    def _verdict(self, verdict: str, records: Records) -> str:
        about = next((name for name in records.specimens.index if verdict.startswith(f"{name}: ")), None)
        return verdict if about is None else self.code(about) + verdict.removeprefix(about)

    def _chart(self, chart: Chart) -> Chart:
        def details(series: dict) -> dict:
            return {
                name: pd.Series(values).map(self.code).to_numpy() if name in IDENTIFIERS else values
                for name, values in series.items()
            }

        return replace(chart, series=[replace(each, details=details(dict(each.details))) for each in chart.series])

    def _table(self, table: Table, records: Records) -> Table:
        frame, columns = table.frame, list(table.columns)
        if table.name == "clinical":
            frame, columns = _with_times_for_dates(frame, columns, records)
        columns = [column for column in columns if _is_safe(column.name, frame[column.name])]
        coded = {
            column.name: frame[column.name].astype("str").map(self.code, na_action="ignore")
            for column in columns
            if column.name in IDENTIFIERS or (column.name.startswith(EXTRA) and _may_name(frame[column.name]))
        }
        return replace(table, columns=columns, frame=frame[[column.name for column in columns]].assign(**coded))


def _is_measured(values: pd.Series) -> bool:
    """Large whole numbers may be dates or record numbers."""
    return values.dtype == float and (bool((values % 1 > 0).any()) or values.abs().max() < 3000)


def _may_name(values: pd.Series) -> bool:
    """A category that many share can still be a surgeon, a relative or a day."""
    return not _is_measured(values) and not values.dropna().astype("str").str.casefold().isin(PLAIN_WORDS).all()


def _is_safe(name: str, values: pd.Series) -> bool:
    if name not in ("diagnosis", "site", "subtype", "cohort") and not name.startswith(EXTRA):
        return name not in REMOVED
    known = values.dropna()
    return (
        _is_measured(known)
        or (len(known) > 0 and known.value_counts().min() >= FEWEST_SHARING)
        or known.nunique() <= min(20, len(known) / 10)
    )


def _with_times_for_dates(
    frame: pd.DataFrame, columns: list[Column], records: Records
) -> tuple[pd.DataFrame, list[Column]]:
    """So that follow-up survives the loss of the dates."""
    times = {"recorded": "time", "overall": "time", "recurrence-free": "recurrence_time"}
    for endpoint, name in times.items():
        if endpoint in records.endpoints.tables and "diagnosis_date" in frame:
            values = records.endpoints.tables[endpoint].reindex(frame["case_id"]).set_axis(frame.index)
            derived = {name: values["months"]}
            if endpoint != "recorded":
                event = (
                    values["event"].map({True: "dead", False: "alive"}) if endpoint == "overall" else values["event"]
                )
                status = "status" if endpoint == "overall" else "recurrence"
                derived[status] = frame[status].fillna(event) if status in frame else event
            columns += [Column(each, FIELDS[each].title, missing="") for each in derived if each not in frame]
            frame = frame.assign(**derived)
    return frame, columns

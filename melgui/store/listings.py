"""The long lists of a study, read a page at a time: its cases, reports, audit trail and files."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from sqlalchemy import ColumnElement, Connection, Row, Select, case, false, func, or_, select

from melgui.models.base import Model
from melgui.records.identifiers import token_of
from melgui.results.reports import Report
from melgui.results.result import Column, Table
from melgui.store.blobs import unpacked
from melgui.store.reports import report_of, report_subject
from melgui.store.rows import is_among, is_intact, rows_among, storable
from melgui.store.schema import audit, blobs, cases, files, outdated_reports, reports, specimen_results, specimens

Standing = Literal["current", "outdated", "replaced", "damaged"]
REPORT_COLUMNS = {
    "number": "Report",
    "specimen": "Case",
    "status": "Status",
    "standing": "Standing",
    "made": "Made",
    "issued_by": "Issued by",
    "calls": "Calls",
}
AUDIT_COLUMNS = {
    "entry": "No.",
    "when": "When",
    "who": "Who",
    "what": "What",
    "old": "Old value",
    "new": "New value",
    "reason": "Reason",
}


@dataclass(frozen=True)
class Query:
    """Which rows of a list are wanted, and in what order.

    `sort` is a column's name. `cases` narrows the list of cases to those identifiers.
    """

    search: str = ""
    sort: str = ""
    descending: bool = False
    cases: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Page:
    """The rows of a list from the place `start` on. The query matched `matching` rows of the `total`."""

    table: Table
    start: int
    matching: int
    total: int


def _count(connection: Connection, rows: Select) -> int:
    return connection.scalar(select(func.count()).select_from(rows.order_by(None).subquery())) or 0


def _ordered(rows: Select, query: Query, by: ColumnElement | None, *usual: ColumnElement) -> Select:
    if by is None:
        return rows.order_by(*usual)
    return rows.order_by((by.desc() if query.descending else by.asc()).nulls_last(), *usual)


def _containing(search: str, *columns: ColumnElement) -> ColumnElement[bool]:
    return or_(*(column.icontains(storable(search.strip()), autoescape=True) for column in columns))


class CaseList:
    """The rows of the Cases page: a row a specimen, and a column for each model that has a result for any."""

    def __init__(self, connection: Connection, models: Sequence[Model], query: Query) -> None:
        self._connection = connection
        # However many cases there are, they share a few combinations of results.
        self._calls = {
            text: json.loads(text) for text in connection.scalars(select(specimen_results.c.calls).distinct())
        }
        used = {name for calls in self._calls.values() for name in calls}
        # A lab that has a model of its own looks for that result first.
        ordered = sorted(models, key=lambda model: model.training is None)
        self._models = [model for model in ordered if model.name in used]
        rows = select(specimen_results.c.id).join(specimens, specimens.c.id == specimen_results.c.id)
        self._matching = rows.where(*self._conditions(query))
        self._is_narrowed = bool(query.search.strip()) or query.cases is not None
        self._rows = _ordered(self._matching, query, self._sort_key(query.sort), specimen_results.c.id)

    def _conditions(self, query: Query) -> list[ColumnElement[bool]]:
        conditions = []
        if search := storable(query.search.strip().casefold()):
            in_text = specimen_results.c.search.contains(search, autoescape=True)
            conditions.append(or_(in_text, self._with_call(search)))
        if query.cases is not None:
            wanted = set(map(storable, query.cases))
            found = rows_among(self._connection, select(cases), cases.c.token, set(map(token_of, query.cases)))
            conditions.append(is_among(specimens.c.case_id, [row.id for row in found if row.identifier in wanted]))
        return conditions

    def _with_call(self, search: str) -> ColumnElement[bool]:
        texts = set()
        for model in self._models:
            labels = {text: calls.get(model.name, "").casefold() for text, calls in self._calls.items()}
            # A search for IIA means that stage, and not IIIA as well.
            whole = search in labels.values()
            texts |= {text for text, label in labels.items() if (search == label if whole else search in label)}
        return specimen_results.c.calls.in_(texts) if texts else false()

    def _sort_key(self, name: str) -> ColumnElement | None:
        if name == "specimen":
            return specimens.c.label
        if name == "name":
            return func.nullif(specimen_results.c.name, "")
        labels = {text: calls[name] for text, calls in self._calls.items() if name in calls}
        ranks = {label: rank for rank, label in enumerate(sorted(set(labels.values())))}
        return (
            case({text: ranks[label] for text, label in labels.items()}, value=specimen_results.c.calls)
            if labels
            else None
        )

    def page(self, start: int, count: int | None) -> Page:
        """Return some rows. The frame is indexed by specimen, and also has each one's `case_id`."""
        keys = self._connection.scalars(self._rows.offset(start).limit(count)).all()
        details = select(specimen_results, specimens.c.label, cases.c.identifier).select_from(specimen_results)
        details = details.join(specimens, specimens.c.id == specimen_results.c.id).join(cases)
        by_key = {row.id: row for row in rows_among(self._connection, details, specimen_results.c.id, keys)}
        rows = [by_key[key] for key in keys]
        values = {
            "specimen": [row.label for row in rows],
            "case_id": [row.identifier for row in rows],
            "name": [row.name or None for row in rows],
            **{model.name: [self._calls[row.calls].get(model.name) for row in rows] for model in self._models},
        }
        columns = [Column("specimen", "Case")]
        if self._connection.scalar(select(specimen_results.c.id).where(specimen_results.c.name != "").limit(1)):
            columns.append(Column("name", "Name", missing=""))
        columns += [Column(model.name, model.title) for model in self._models]
        frame = pd.DataFrame(values, index=values["specimen"], dtype="str")
        total = _count(self._connection, select(specimen_results.c.id))
        matching = _count(self._connection, self._matching) if self._is_narrowed else total
        return Page(Table("calls", "Calls", columns, frame, listing=True), start, matching, total)

    def specimens(self) -> list[tuple[str, str]]:
        """Return the case and the name of every matching specimen, in order."""
        names = self._rows.join(cases).with_only_columns(cases.c.identifier, specimens.c.label)
        return [tuple(row) for row in self._connection.execute(names)]


@dataclass(frozen=True)
class ListedReport:
    """A report with its standing. `report` is None if its own row is damaged."""

    report: Report | None
    standing: Standing
    replaced_by: str = ""

    @property
    def standing_text(self) -> str:
        """The standing, as the Reports page words it."""
        if self.standing == "outdated":
            return "Data have changed: " + ("amend it" if self.report and self.report.number else "make it again")
        return {
            "current": "Up to date",
            "replaced": f"Replaced by {self.replaced_by}",
            "damaged": "Damaged: not as it was issued",
        }[self.standing]


def report_page(connection: Connection, query: Query, start: int, count: int | None) -> Page:
    """Return some reports, the latest first and then the drafts. The frame's column `listed` has each in full.

    Each issued PDF is checked against its hash.
    """
    is_outdated = reports.c.id.in_(select(outdated_reports.c.id))
    later = reports.alias("later")
    replaced_by = select(func.max(later.c.number)).where(later.c.amends == reports.c.number).scalar_subquery()
    rows = select(reports, is_outdated.label("outdated"), replaced_by.label("replaced_by"))
    matching = select(reports.c.id)
    if query.search.strip():
        found = _containing(query.search, reports.c.number, reports.c.specimen, reports.c.issued_by, reports.c.calls)
        rows, matching = rows.where(found), matching.where(found)
    sort_keys: dict[str, ColumnElement] = {
        "status": case((reports.c.number.is_(None), 1), (reports.c.amends != "", 0), else_=2),
        "standing": case((replaced_by.is_not(None), 1), (is_outdated, 0), else_=2),
        **{name: reports.c[name] for name in ("number", "specimen", "made", "issued_by", "calls")},
    }
    rows = _ordered(rows, query, sort_keys.get(query.sort), reports.c.number.is_(None), reports.c.id.desc())
    cells = []
    for row in connection.execute(rows.offset(start).limit(count)).all():
        listed = _listed(connection, row)
        status = listed.report.status if listed.report else ""
        cells.append(
            (
                row.number or "",
                row.specimen,
                status,
                listed.standing_text,
                row.made[:16],
                row.issued_by,
                row.calls,
                listed,
            )
        )
    frame = pd.DataFrame(cells, columns=[*REPORT_COLUMNS, "listed"])
    table = Table("reports", "Reports", [Column(*pair) for pair in REPORT_COLUMNS.items()], frame)
    return Page(table, start, _count(connection, matching), _count(connection, select(reports.c.id)))


def _listed(connection: Connection, row: Row) -> ListedReport:
    if not is_intact(reports, row):
        return ListedReport(None, "damaged")
    report = report_of(row)
    if report.number:
        stored = connection.scalar(select(blobs.c.data).where(blobs.c.sha256 == report.pdf))
        entry = select(audit.c.id).where(audit.c.subject == report_subject(report.number, report.pdf))
        if unpacked(report.pdf, stored) is None or connection.scalar(entry.limit(1)) is None:
            return ListedReport(report, "damaged")
    if row.replaced_by:
        return ListedReport(report, "replaced", row.replaced_by)
    return ListedReport(report, "outdated" if row.outdated else "current")


def audit_page(connection: Connection, query: Query, start: int, count: int | None) -> Page:
    """Return some entries of the audit trail, the oldest first."""
    columns = {"entry": audit.c.id, "when": audit.c.time} | {name: audit.c[name] for name in list(AUDIT_COLUMNS)[2:]}
    rows = select(*columns.values())
    if query.search.strip():
        rows = rows.where(_containing(query.search, *list(columns.values())[1:]))
    ordered = _ordered(rows, query, columns.get(query.sort), audit.c.id)
    cells = [tuple(row) for row in connection.execute(ordered.offset(start).limit(count))]
    frame = pd.DataFrame(cells, columns=list(AUDIT_COLUMNS))
    table = Table("audit", "Audit trail", [Column(*pair) for pair in AUDIT_COLUMNS.items()], frame, listing=True)
    total = _count(connection, select(audit.c.id))
    return Page(table, start, _count(connection, rows) if query.search.strip() else total, total)


@dataclass(frozen=True)
class FileSummary:
    """An imported file as a list shows it. `identifiers` counts those that it holds."""

    key: str
    kind: str
    name: str
    imported: str
    identifiers: int
    simulated: bool


def file_summaries(
    connection: Connection, kinds: Collection[str] = (), search: str = "", count: int | None = None
) -> list[FileSummary]:
    """Return the study's files of these kinds or of any, the latest first."""
    names = ("key", "kind", "name", "imported", "identifiers", "simulated")
    rows = select(*(files.c[name] for name in names)).where(files.c.active).order_by(files.c.id.desc()).limit(count)
    if kinds:
        rows = rows.where(files.c.kind.in_(kinds))
    if search.strip():
        rows = rows.where(_containing(search, files.c.name))
    return [FileSummary(*row) for row in connection.execute(rows)]

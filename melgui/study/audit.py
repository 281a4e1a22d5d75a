"""The audit trail as a table."""

from dataclasses import replace

from melgui.results.result import Column, Table
from melgui.study.study import Study


def audit_table(study: Study) -> Table:
    names = {"when": "When", "who": "Who", "what": "What", "old": "Old value", "new": "New value", "reason": "Reason"}
    rows = [(number, *(getattr(entry, name) for name in names)) for number, entry in enumerate(study.audit, 1)]
    table = Table.of_rows(
        "audit", "Audit trail", [Column("entry", "No."), *(Column(*pair) for pair in names.items())], rows
    )
    return replace(table, listing=True)

"""MelGUI's own Excel export, which imports again unchanged."""

from melgui.importers.sheets import Sheet
from melgui.records.problems import Kind

SHEETS: dict[Kind, str] = {"clinical": "Clinical records", "tma": "TMA scores", "qpcr": "qPCR wells"}


def provenance(sheets: list[Sheet]) -> dict[str, str]:
    """Empty for any other file."""
    rows: list[list[str]] = next(
        (sheet.cells[:, :2].tolist() for sheet in sheets if sheet.name == "Provenance" and sheet.cells.shape[1] > 1), []
    )
    return dict(rows) if dict(rows).get("Software", "").startswith("MelGUI") else {}


def sheet_for(kind: Kind, sheets: list[Sheet]) -> str | None:
    return (
        next((sheet.name for sheet in sheets if sheet.name == SHEETS.get(kind)), None) if provenance(sheets) else None
    )

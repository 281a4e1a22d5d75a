"""One case: each model's call, and each input beside its threshold."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLayout, QWidget

from melgui.results.calls import CaseCard, Finding, ScoreScale
from melgui.ui.widgets.basics import Item, Notice, button, card, column, label, row, rule


def case_card(
    case: CaseCard,
    on_report: list[str],
    choose: Callable[[str, bool], None],
    trace: Callable[[Finding], None],
    notices: Sequence[QWidget],
    confirm_site: Callable[[str], None] | None = None,
) -> QLayout:
    """`choose` hears whether a model is to be on the report, and `confirm_site` that the case's site is skin."""
    about = " · ".join(f"{name} {value}" for name, value in case.details)
    heading = row(
        label(case.specimen, "heading"), *([label("Simulated", "badge", wrap=False)] if case.simulated else [])
    )
    heading.setStretch(0, 1)
    cards: list[QWidget] = [card(heading, *([label(about, "muted")] if about else []), spacing=4)]
    cards += notices
    site = next((finding.call.unconfirmed_site for finding in case.findings if finding.call.unconfirmed_site), "")
    if site and confirm_site is not None:
        text = f"The site “{site}” is not recognised. Confirming it holds for every case with this wording."
        cards.append(Notice(text, "warning", button("It is skin", partial(confirm_site, site))))
    cards += [
        _finding(finding, finding.model in on_report, partial(choose, finding.model), partial(trace, finding))
        for finding in case.findings
    ]
    if not case.findings:
        cards.append(
            card(
                label(
                    "No model has data for this case yet. Import its thickness and stage, TMA scores or qPCR wells.",
                    "muted",
                )
            )
        )
    return column(*cards, None)


def _finding(finding: Finding, on_report: bool, choose: Callable[[bool], None], trace: Callable[[], None]) -> QFrame:
    call, box = finding.call, QCheckBox("On the report")
    box.setChecked(on_report)
    box.setEnabled(not finding.withheld)
    sources = button("Sources", trace, role="flat", help="The file and cell behind each input")
    sources.setEnabled(bool(call.evidence))
    box.toggled.connect(choose)
    items: list[Item] = [
        row(label(finding.title, "accent"), None, sources, box),
        label(finding.headline, "title"),
        label(call.reason),
    ]
    if finding.scale is not None:
        items.append(_scale(finding.scale))
    if call.evidence:
        items += [rule(), _evidence(finding)]
    if call.qc:
        items.append(label(call.qc, "muted"))
    items += [label(note, "caution") for note in (*call.notes, *call.doubts, finding.withheld) if note]
    if finding.outcome:
        items.append(label(f"How this group fared: {finding.outcome}", "muted"))
    return card(*items, spacing=6)


def _scale(scale: ScoreScale) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(2)
    for index, step in enumerate(scale.steps):
        cell = label(step, "this step" if index == scale.position else "step", wrap=False)
        cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
        grid.addWidget(cell, 0, index)
        grid.setColumnStretch(index, 1)
    start = 0
    for call, steps in groupby(scale.calls):
        width = len(list(steps))
        name = label(call, "muted", wrap=False)
        name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        grid.addLayout(column(rule(), name, spacing=0), 1, start, 1, width)
        start += width
    return grid


def _evidence(finding: Finding) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(4)
    lines = [
        finding.columns,
        *((line.label, line.value, line.threshold, line.effect) for line in finding.call.evidence),
    ]
    wide = 0 if finding.columns[2] else 1
    for number, line in enumerate(lines):
        for index, text in enumerate(line):
            if finding.columns[index]:
                role = "muted" if not number else "strong" if index == 3 and finding.ends_in_result else ""
                grid.addWidget(label(text, role, wrap=index == wide), number, index)
    grid.setColumnStretch(wide, 1)
    return grid

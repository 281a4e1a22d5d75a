"""The form for any analysis, made from its settings class."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from melgui.analyses.base import Settings, Shown
from melgui.analyses.offers import offered
from melgui.results.formatting import capitalised, show
from melgui.study.study import Study
from melgui.ui.widgets.basics import Choice, button, column, framed, label, literal, tip


class SettingsForm(QWidget):
    submitted = Signal()

    def __init__(self, settings: type[Settings], study: Study, earlier: dict[str, Any]) -> None:
        """`earlier` are values to start from, where they still can be chosen."""
        super().__init__()
        self.study = study
        self.editors: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        basic, advanced = column(spacing=12), column(spacing=12)
        for name, shown in settings.shown().items():
            field = settings.model_fields[name]
            editor = self._editor(
                name, shown, field.annotation, earlier.get(name, None if field.is_required() else field.default)
            )
            editor.setToolTip(tip(shown.help))
            editor.setAccessibleName(shown.label)
            self.editors[name] = editor
            title = [] if isinstance(editor, QCheckBox) else [label(shown.label, "muted")]
            (advanced if shown.advanced else basic).addLayout(column(*title, editor, spacing=4))
        self.setLayout(basic)
        if advanced.count():
            more, toggle = framed(advanced), button("Advanced", icon="tune-variant", role="flat")
            toggle.setCheckable(True)
            toggle.toggled.connect(more.setVisible)
            basic.addWidget(toggle)
            basic.addWidget(more)
            more.hide()

    def values(self) -> dict[str, Any]:
        """A setting that is left blank takes its default."""
        return {name: value for name, read in self._readers.items() if (value := read()) not in (None, "")}

    def _editor(self, name: str, shown: Shown, annotation: Any, value: Any) -> QWidget:
        if shown.offers or get_origin(annotation) is Literal:
            if shown.offers:
                choices = offered(shown.offers, self.study.records, self.study.models)
            else:
                choices = {each: (shown.labels or {}).get(each, capitalised(each)) for each in get_args(annotation)}
            choice = Choice(choices, value)
            self._readers[name] = lambda: choice.value
            return choice
        if annotation is bool:
            box = QCheckBox(literal(shown.label))
            box.setChecked(bool(value))
            self._readers[name] = box.isChecked
            return box
        line = QLineEdit(show(value, missing="").replace("−", "-"))
        line.returnPressed.connect(self.submitted)
        self._readers[name] = lambda: (
            line.text().strip().replace(",", ".") if annotation is float else line.text().strip()
        )
        return line

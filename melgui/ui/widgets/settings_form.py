"""The form for any analysis, made from its settings class."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from melgui.analyses.base import Settings, Shown
from melgui.analyses.offers import Offers
from melgui.results.formatting import capitalised
from melgui.ui.widgets.basics import Choice, button, column, framed, label, literal, tip
from melgui.ui.widgets.pickers import OneName, SeveralNames

BLANKS = {"subgroups": "All cases", "endpoints": "Automatic", "levels": "Automatic"}


class SettingsForm(QWidget):
    submitted = Signal()

    def __init__(self, settings: type[Settings], offers: Offers, earlier: Mapping[str, Any]) -> None:
        """`earlier` are values to start from, where they still can be chosen."""
        super().__init__()
        self.offers = offers
        self.editors: dict[str, Any] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        basic, advanced = column(spacing=10), column(spacing=10)
        for name, shown in settings.shown().items():
            field = settings.model_fields[name]
            editor = self.editors[name] = self._editor(
                name, shown, field, earlier.get(name, None if field.is_required() else field.default)
            )
            editor.setAccessibleName(shown.label)
            title = editor if isinstance(editor, QCheckBox) else label(shown.label, "muted")
            for widget in (title, editor):
                widget.setToolTip(widget.toolTip() or tip(shown.help))
            (advanced if shown.advanced else basic).addLayout(column(*dict.fromkeys([title, editor]), spacing=2))
        self.setLayout(basic)
        if advanced.count():
            more = framed(advanced)
            toggle = button("Advanced", icon="tune-variant", role="flat")
            toggle.setCheckable(True)
            toggle.toggled.connect(more.setVisible)
            basic.addWidget(toggle)
            basic.addWidget(more)
            more.hide()

    def values(self) -> dict[str, Any]:
        """A setting that is left blank takes its default."""
        return {name: value for name, read in self._readers.items() if (value := read()) not in (None, "", ())}

    def _editor(self, name: str, shown: Shown, field: FieldInfo, value: Any) -> QWidget:
        annotation = field.annotation
        if shown.offers or get_origin(annotation) is Literal:
            picker = self._picker(shown, field, value)
            self._readers[name] = lambda: picker.value
            return picker
        if annotation is bool:
            box = QCheckBox(literal(shown.label))
            box.setChecked(bool(value))
            self._readers[name] = box.isChecked
            return box
        parts = value if isinstance(value, tuple) else () if value is None else (value,)
        line = QLineEdit(", ".join(f"{each:.10g}" if isinstance(each, float) else str(each) for each in parts))
        line.setPlaceholderText(shown.help)
        line.returnPressed.connect(self.submitted)
        one_number = get_origin(annotation) is not tuple and float in (annotation, *get_args(annotation))
        self._readers[name] = lambda: line.text().strip().replace(",", ".") if one_number else line.text().strip()
        return line

    def _picker(self, shown: Shown, field: FieldInfo, value: Any) -> Choice | SeveralNames:
        if not shown.offers:
            return Choice(
                {each: (shown.labels or {}).get(each) or capitalised(each) for each in get_args(field.annotation)},
                value,
            )
        choices = self.offers.lists.get(shown.offers, {})
        blank = "Choose…" if field.is_required() else BLANKS.get(shown.offers, "None")
        if get_origin(field.annotation) is tuple:
            return SeveralNames(shown.label, choices, value or (), "Choose…" if field.is_required() else "Default")
        if shown.offers in ("models", "endpoints"):
            return Choice(choices if field.is_required() else {None: blank, **choices}, value)
        picker = OneName(choices, value, blank)
        if shown.of:
            source = self.editors[shown.of]

            def offer_levels() -> None:
                levels = self.offers.levels.get(source.value, [])
                chosen = picker.value
                picker.offer({level: level for level in levels})
                picker.set_value(chosen if chosen in levels else None)

            source.currentTextChanged.connect(offer_levels)
            offer_levels()
        return picker

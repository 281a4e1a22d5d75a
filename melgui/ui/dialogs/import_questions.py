"""An import's questions, each with its answers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout

from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.ui.widgets.basics import Choice, Item, clear, column, label, literal, row, set_role


class QuestionsPanel(QFrame):
    answered = Signal(str, tuple)

    def __init__(self) -> None:
        super().__init__()
        self.lines = column(margin=12)
        self.editors: dict[str, Choice | dict[str, QCheckBox]] = {}
        self.setLayout(self.lines)
        self.hide()

    def show_questions(self, reading: Reading) -> None:
        set_role(self, "warning" if reading.open_questions else "notice")
        self.setVisible(bool(reading.asked))
        # Rebuilding the same questions would take the keyboard's focus away mid-answer.
        if list(reading.asked) != list(self.editors):
            clear(self.lines)
            self.editors = {}
            for question in reading.asked.values():
                line = row(label(question.text), self._editor(question, reading), spacing=16)
                line.setStretch(0, 3)
                line.setStretch(1, 2)
                self.lines.addLayout(line)

    def _editor(self, question: Question, reading: Reading) -> Item:
        given = reading.answers.replies_to(question.topic, question.column)
        if not question.several:
            unanswered = {None: "Choose…"} if question in reading.open_questions else {}
            choice = self.editors[question.key] = Choice({**unanswered, **question.choices}, next(iter(given), None))
            choice.setAccessibleName(question.text)
            choice.currentIndexChanged.connect(
                lambda: self.answered.emit(question.key, tuple(filter(None, [choice.value])))
            )
            return choice
        grid = QGridLayout()
        boxes = self.editors[question.key] = {
            value: QCheckBox(literal(text[:40])) for value, text in question.choices.items()
        }
        for index, (value, box) in enumerate(boxes.items()):
            box.setChecked(value in given)
            box.toggled.connect(partial(self._ticked, question.key, boxes))
            grid.addWidget(box, *divmod(index, 4))
        return grid

    def _ticked(self, key: str, boxes: dict[str, QCheckBox], _: bool) -> None:
        self.answered.emit(key, tuple(value for value, box in boxes.items() if box.isChecked()))

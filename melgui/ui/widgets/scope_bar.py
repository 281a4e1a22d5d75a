"""The line that says which part of a large study a panel shows, with the controls that choose another."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from melgui.app.data_view import DataFilter, DataView, is_large
from melgui.results.formatting import counted
from melgui.ui.widgets.basics import button, label, row

TYPING_PAUSE_MS = 300
MAX_QUOTED_CHARACTERS = 48


def _shortened(text: str) -> str:
    half = MAX_QUOTED_CHARACTERS // 2
    return text if len(text) <= MAX_QUOTED_CHARACTERS else f"{text[:half]}…{text[-half:]}"


def describe(view: DataView) -> str:
    """Return a sentence that says what a view holds."""
    if view.extent == "search":
        return _describe_search(view)
    cases, total = counted(view.case_count, "case"), view.status.files[view.kind]
    name = _shortened(view.batches[0].name) if view.batches else ""
    if view.has_all_files:
        files = {1: name, 2: "both files"}.get(total, f"all {total:,} files")
        return f"Showing {files}: {cases}."
    if len(view.batches) > 1:
        return f"Showing {len(view.batches):,} of {total:,} files, imported together: {cases}."
    return f"Showing {name}, {'the latest' if view.has_latest_file else 'one'} of {counted(total, 'file')}: {cases}."


def _describe_search(view: DataView) -> str:
    search, count = f"“{_shortened(view.search)}”", view.case_count
    if not count:
        return f"No case matches {search}."
    if view.has_more_matches:
        return f"Showing only the first {counted(count, 'case')} matching {search}. Type more to narrow the search."
    if not view.batches:
        return f"Found {counted(count, 'case')} matching {search}, with no data of this kind."
    return f"Showing {counted(count, 'case')} matching {search}, from {counted(len(view.batches), 'file')}."


class ScopeBar(QFrame):
    """Hidden while the study is small enough to be shown whole."""

    filter_wanted = Signal(object)
    file_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = label()
        self.search = QLineEdit(placeholderText="Find a case", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a case")
        self.search.setFixedWidth(180)
        self.latest = button("Latest file", lambda: self.ask_for(DataFilter()))
        self.choose = button("Choose a file…", self.file_wanted.emit)
        self.all_files = button(
            "All files", lambda: self.ask_for(DataFilter(all_files=True)), help="Slow in a study of many files"
        )
        layout = row(self.text, self.latest, self.choose, self.all_files, self.search)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._find)
        self.search.textEdited.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self._find)

    def ask_for(self, wanted: DataFilter) -> None:
        """End any search, and ask for some files instead."""
        self.clear_search()
        self.filter_wanted.emit(wanted)

    def clear_search(self) -> None:
        """Empty the search box, without asking for anything."""
        self._pause.stop()
        self.search.clear()

    def _find(self) -> None:
        self._pause.stop()
        self.filter_wanted.emit(DataFilter(search=self.search.text().strip()))

    def show_view(self, view: DataView) -> None:
        """Say what is shown, and offer what is not."""
        has_several_files = view.status.files[view.kind] > 1
        shows_latest = view.extent == "files" and view.has_latest_file
        self.setVisible(is_large(view.status) or not view.has_all_files)
        self.text.setText(describe(view))
        self.latest.setVisible(has_several_files and is_large(view.status, view.kind) and not shows_latest)
        self.choose.setVisible(has_several_files)
        self.all_files.setVisible(not view.has_all_files)

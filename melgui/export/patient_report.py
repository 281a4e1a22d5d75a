"""A case's card on paper."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

from melgui.errors import InputError
from melgui.export.files import distinct_stems, write_whole
from melgui.export.pdf import typeset
from melgui.progress import Progress
from melgui.results.calls import CaseCard
from melgui.results.formatting import in_words


@dataclass(frozen=True)
class Written:
    """`failures` say why each of the other reports could not be made."""

    paths: list[Path]
    failures: list[str]


def patient_report(card: CaseCard) -> bytes:
    lacking = ["a second patient identifier"] * (not card.second_identifier) + ["the lab's name and address"]
    data = {
        **asdict(card),
        "date": date.today().isoformat(),
        "status": "Draft",
        "number": "not issued",
        "lacks": f"This draft lacks {in_words(lacking)}.",
    }
    return typeset("patient", data, f"The report for {card.specimen}")


def write_reports(
    specimens: list[str], card_of: Callable[[str], CaseCard], folder: Path, progress: Progress
) -> Written:
    written = Written([], [])
    for specimen, stem in progress.each(list(zip(specimens, distinct_stems(specimens), strict=True)), "Making reports"):
        try:
            data = patient_report(card_of(specimen))
        except InputError as error:
            written.failures.append(str(error))
            continue
        write_whole(folder / f"{stem}.pdf", data)
        written.paths.append(folder / f"{stem}.pdf")
    return written

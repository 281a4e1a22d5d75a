"""Known-answer checks of an installation, from a file's bytes to the figure that is printed."""

import math
import platform
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from melgui import __version__
from melgui.analyses import analyses
from melgui.assets import load_toml
from melgui.importers import read
from melgui.importers.questions import Answers
from melgui.models.library import published_models
from melgui.models.rules import RulesModel
from melgui.models.scoring import score
from melgui.progress import Progress
from melgui.records.batch import Source
from melgui.records.problems import Kind
from melgui.records.snapshot import Records
from melgui.results.formatting import show
from melgui.results.result import Column, Result, Table, Value

TOLERANCE = 1e-4
LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn")


def cohort_files() -> dict[Kind, pd.DataFrame]:
    """Sixty simulated cases, by arithmetic alone.

    Ulceration, p21 and one gene agree exactly, as do class and miRNAs.
    """
    number = np.arange(60)
    case = [f"SIM-{each:02}" for each in number]
    months = 3 + number * 37 % 60 // 2 * 4
    malignant = number % 2
    ulcerated = np.argsort(np.argsort(months + 31 * (number * 7 % 4), kind="stable")) < 30
    status = np.select([number % 3 == 0, number % 5 == 0], ["alive", "dead of other cause"], "dead of disease")
    clinical = {"case": case, "months": months, "status": status, "age": 40 + number * 11 % 45}
    clinical |= {"ulceration": np.where(ulcerated, "yes", "no"), "class": np.where(malignant, "yes", "no")}
    clinical |= {"Breslow": 1 + number * 13 % 31 / 5 + 2 * ulcerated, "N": np.where(number % 4, "N0", "N1a"), "M": "M0"}
    clinical |= {"extranodal extension": np.where(number % 7 < 3, "yes", "no")}
    markers = {"case": case, "p21 nuclear": 20 - 10 * ulcerated, "FN1 total": 20 + number * 13 % 31 + months / 4}
    markers |= {
        "CTNNB1 total": 50,
        "ATF2 nuclear": 30,
        "ATF2 non-nuclear": 40,
        "p16 nuclear": 20,
        "p16 non-nuclear": 19,
    }
    targets = ("miR-31-5p", "miR-21-5p", "miR-211-5p", "miR-125a-5p", "miR-125b-5p", "miR-100-5p")
    wells = [
        (case[each], target, 22 + place + 3 * malignant[each] * (place > 1) + each // 2 * place % 5 / 10)
        for each in number
        for place, target in enumerate(targets)
    ]
    counts = np.arange(1, 41)[:, None] * 100 + np.outer(np.arange(40), number // 2 + 3) * 7 % 23
    counts[:3] = [10 + 8000 * malignant, 9000 - 8980 * malignant, 30 + 20_000 * ulcerated]
    paper = published_models()["node-burden-19"].tables()[0].frame["identifier"][:19]
    return {
        "clinical": pd.DataFrame(clinical),
        "tma": pd.DataFrame(markers),
        "qpcr": pd.DataFrame(wells, columns=["Sample", "Target", "Ct"]),
        "expression": pd.DataFrame(counts, [*(f"miR-{each}-3p" for each in range(1, 22)), *paper], case).reset_index(
            names="gene"
        ),
    }


def _records() -> Records:
    sources = {
        kind: Source(f"{kind}.csv", table.to_csv(index=False).encode()) for kind, table in cohort_files().items()
    }
    batches = tuple(read(kind, source, Answers(), Progress()).require() for kind, source in sources.items())
    panel = published_models()["five-marker"]
    assert isinstance(panel, RulesModel) and panel.marker_scale is not None
    return Records(batches, {batch.key: (panel.marker_scale.name,) for batch in batches if batch.kind == "tma"})


def _found(records: Records, check: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """Its values by name, and its tables' cells as table/first cell/column."""
    if "model" in check:
        call = score(published_models()[check["model"]], records, progress).of(check["case"])
        return {"call": call.call, "score": call.score, **call.measures}
    analysis = analyses()[check["analysis"]]
    result = analysis.run(records, analysis.settings_from(check.get("settings", {})), progress)
    found = {name: number for value in result.values for name, number in value.named_numbers().items()}
    for table in (table.flattened() for table in result.tables if len(table.frame) < 100):
        for row in reversed(table.frame.to_dict("records")):
            found |= {f"{table.name}/{next(iter(row.values()))}/{column}": cell for column, cell in row.items()}
    return found


def _agrees(found: Any, expected: Any) -> bool:
    if isinstance(expected, str) or not isinstance(found, int | float | np.number):
        return bool(found == expected)
    return math.isclose(found, expected, rel_tol=TOLERANCE)


def self_check(progress: Progress) -> Result:
    records, rows = _records(), []
    for check, part in progress.parts(load_toml("self_check")["checks"]):
        found = _found(records, check, part)
        for name, (what, expected, source) in check["answers"].items():
            texts = (f"{each:.6g}" if isinstance(each, float) else show(each) for each in (expected, found.get(name)))
            rows.append((what, *texts, source, "passed" if _agrees(found.get(name), expected) else "FAILED"))
    failed = sum(row[-1] != "passed" for row in rows)
    verdict = (
        f"{failed} of {len(rows)} checks FAILED. Do not use this installation; install it again."
        if failed
        else f"All {len(rows)} checks passed."
    )
    columns = [Column(name.lower(), name) for name in ("Check", "Expected", "Found", "Source", "Result")]
    return Result(
        "Installation self-check",
        verdict,
        [Value("checks", "Checks", len(rows), "count"), Value("failed", "Failed", failed, "count")],
        [Table.of_rows("checks", "Known answers", columns, rows)],
        methods=(
            "Sixty simulated cases were imported and analysed as a lab's files are. "
            "Numbers must agree to 1 part in 10,000."
        ),
        provenance={
            "Software": f"MelGUI {__version__}",
            "Computer": f"{platform.node()}, {platform.system()} {platform.release()}, {platform.machine()}",
            "Libraries": ", ".join(
                [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in LIBRARIES)]
            ),
            **{model.title: model.identity for model in published_models().values()},
        },
        simulated=True,
    )

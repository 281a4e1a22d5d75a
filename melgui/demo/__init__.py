"""The demonstration lab: simulated patients, written as the files that a lab would have."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

from melgui.demo.arrays import simulate_array, simulate_tumours
from melgui.demo.patients import DISCOVERY, VALIDATION, simulate_patients
from melgui.demo.plates import simulate_lesions, simulate_plate
from melgui.records.batch import Source
from melgui.records.problems import Kind

SEED = 2009
TITLE = "Simulated data from the MelGUI demonstration lab. No real patient is described here."
DISCOVERY_ARRAY, VALIDATION_ARRAY = "tma_discovery.csv", "tma_validation.csv"
ON_PANEL_SCALE = (DISCOVERY_ARRAY, VALIDATION_ARRAY)
SAMPLES_A_PLATE = 28


@dataclass(frozen=True)
class DemoFile:
    kind: Kind
    source: Source
    about: str


def demo_files(seed: int = SEED) -> list[DemoFile]:
    random = np.random.default_rng(seed)
    first_tumours, first_score = simulate_tumours(random, DISCOVERY.size)
    second_tumours, second_score = simulate_tumours(random, VALIDATION.size)
    first, second = (
        simulate_patients(random, DISCOVERY, first_score),
        simulate_patients(random, VALIDATION, second_score),
    )
    lesions, cts = simulate_lesions(random, "SIM-L", "Lesions", 82)
    files = [
        _file("clinical", "clinical_discovery.xlsx", first, "192 primary melanomas with long follow-up"),
        _file("clinical", "clinical_validation.xlsx", second, "246 later primary melanomas"),
        _file("clinical", "clinical_lesions.xlsx", lesions, "41 melanomas and 41 nevi"),
        _file(
            "tma",
            DISCOVERY_ARRAY,
            simulate_array(random, first["Case ID"], first_tumours),
            "AQUA scores on the five-marker panel's scale",
        ),
        _file(
            "tma",
            VALIDATION_ARRAY,
            simulate_array(random, second["Case ID"], second_tumours),
            "AQUA scores of the later melanomas",
        ),
    ]
    for number, start in enumerate(range(0, len(cts), SAMPLES_A_PLATE), 1):
        plate = simulate_plate(random, cts.iloc[start : start + SAMPLES_A_PLATE])
        files.append(
            _file("qpcr", f"qpcr_plate_{number}.txt", plate, "six miRNAs in duplicate, for the melanomas and nevi")
        )
    return files


def read_me(files: list[DemoFile]) -> str:
    return "\n".join([TITLE, "", *(f"{file.source.name}  (--{file.kind})  {file.about}" for file in files), ""])


def _file(kind: Kind, name: str, table: pd.DataFrame, about: str) -> DemoFile:
    if name.endswith(".xlsx"):
        data = io.BytesIO()
        with pd.ExcelWriter(data, engine="openpyxl") as writer:
            table.to_excel(writer, sheet_name="Cases", startrow=2, index=False, freeze_panes=(3, 1))
            sheet = writer.sheets["Cases"]
            sheet["A1"] = TITLE
            for cell in sheet[3]:
                sheet.column_dimensions[cell.column_letter].width = max(len(cell.value) + 3, 13)
        return DemoFile(kind, Source(name, data.getvalue()), about)
    text = table.to_csv(sep="\t" if name.endswith(".txt") else ",", index=False, lineterminator="\n")
    return DemoFile(kind, Source(name, f"{TITLE}\n\n{text}".encode()), about)

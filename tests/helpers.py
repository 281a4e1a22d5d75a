import io
import json
import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook
from pypdf import PdfReader

from melgui.analyses import analyses
from melgui.app.demonstration import demo_changes
from melgui.importers import read
from melgui.importers.files import load_source
from melgui.importers.questions import Answers
from melgui.models.library import published_models
from melgui.models.scoring import score
from melgui.progress import Progress
from melgui.records.batch import Source
from melgui.records.snapshot import Records
from melgui.study.changes import apply_changes
from melgui.study.snapshot import Snapshot

SHARED = Path(__file__).parents[2] / "shared"
BIOTAB = "data/tcga-skcm/clinical_biotab.txt"
DANISH = "data/cohorts/danish_melanoma.csv"


def shared(name):
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("../shared is absent")
    return SHARED / name


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text())


def workbook(**sheets):
    book, data = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name.replace("_", " "))
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def reading(kind, content, name="file.csv", replies=None, **answers):
    """`content` is text, bytes or a path. A reply's name has _ for -."""
    if isinstance(content, Path):
        source = load_source(content)
    else:
        source = Source(name, content.encode() if isinstance(content, str) else content)
    replies = {topic.replace("_", "-"): tuple(value.split(",")) for topic, value in (replies or {}).items()}
    return read(kind, source, Answers(replies=replies, **answers), Progress())


def batch(kind, content, **options):
    return reading(kind, content, **options).require()


def records(clinical=None, tma=None, qpcr=None, expression=None, declared=True, **options):
    contents = {"clinical": clinical, "tma": tma, "qpcr": qpcr, "expression": expression}
    batches = tuple(batch(kind, content, **options) for kind, content in contents.items() if content is not None)
    scale = published_models()["five-marker"].marker_scale.name
    return Records(batches, {each.key: (scale,) for each in batches if each.kind == "tma" and declared})


def csv(*rows):
    return pd.DataFrame(rows, dtype=object).to_csv(index=False)


def call(model, study, case="A"):
    return score(published_models().get(model, model), study, Progress()).of(case)


def plain(values):
    return [None if pd.isna(value) else value for value in values]


def pdf_text(source):
    pages = PdfReader(io.BytesIO(source) if isinstance(source, bytes) else source).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def run(analysis, study, **settings):
    chosen = analyses()[analysis]
    return chosen.run(study, chosen.settings_from(settings), Progress())


@cache
def demo_study(registry=False):
    return apply_changes(Snapshot(), demo_changes(registry, Progress()))[0]


def lines(*rows):
    return "\n".join(rows) + "\n"

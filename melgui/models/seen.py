"""Which patients a model was trained on, as digests that say nothing to anyone who lacks their data."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from melgui.models.base import Model
from melgui.records.batch import Batch
from melgui.records.fields import FIELDS
from melgui.records.linking import link_keys
from melgui.records.snapshot import Records

DIGEST_BYTES = 5
# One case's values could be guessed, so its digest also rests on those of the cases just before it.
NEIGHBOURS = 7
# Unlike follow-up, these stay the same in a later export of a growing database.
AT_DIAGNOSIS = ("breslow_mm", "birth_date", "diagnosis_date")


def _by_file(batch: Batch, names: pd.Index) -> np.ndarray:
    """These match the same bytes, however they are read."""
    # The file's published hash must not be enough to test a guessed identifier.
    salt = hashlib.sha256(b"training" + batch.source.data).digest()
    digests = (hashlib.blake2s(name.encode(), key=salt, digest_size=DIGEST_BYTES).digest() for name in names)
    return np.fromiter(map(int.from_bytes, digests), np.uint64, len(names))


def _by_values(batch: Batch) -> pd.Series:
    """These match the same values in any format, order or longer list. They are by the file's own identifier."""
    table = batch.table
    if batch.matrix is not None:
        values = pd.DataFrame({"sum": np.nansum(batch.matrix.values.round(4), axis=1).round(2)})
    elif batch.kind == "clinical":
        settled = [name for name in AT_DIAGNOSIS if name in table]
        values = table[settled or sorted(table.columns.intersection(list(FIELDS)).difference(["case_id"]))]
    else:
        values = table[["score" if batch.kind == "tma" else "ct"]]
    names = table["case_id" if batch.kind == "clinical" else "sample"]
    rows = pd.util.hash_pandas_object(values.round(4).assign(identifier=names), index=False)
    own = rows.groupby(names).sum()
    digests = own.to_numpy()
    for distance in range(1, NEIGHBOURS + 1):
        # The first few have none before them, and take those after.
        places = np.arange(len(own)) - distance
        places = np.where(places < 0, NEIGHBOURS + 1 + places, places) % max(len(own), 1)
        digests = pd.util.hash_array(digests + own.to_numpy()[places])
    return pd.Series(digests >> np.uint64(64 - 8 * DIGEST_BYTES), own.index)


def _digests(records: Records) -> Iterator[tuple[pd.Index, np.ndarray]]:
    """Cases, each with a digest."""
    for batch in (batch for batch in records.batches if len(batch.table)):
        names = pd.Index(records.cases_in(batch).unique())
        yield names, _by_file(batch, names)
        by_values = _by_values(batch)
        if batch.kind == "clinical":
            rows = records.clinical.rows
            rows = rows.loc[rows["batch"] == batch.key, ["index", "case_id"]]
            cases = rows["case_id"]
            identifiers = batch.table["case_id"].take(rows["index"])
        else:
            cases = link_keys(batch.table).map(records.roster.links).map(records.specimens["case_id"]).dropna()
            identifiers = batch.table["sample"].loc[cases.index]
        yield pd.Index(cases), by_values.loc[identifiers].to_numpy()


def seen_text(records: Records, cases: pd.Index) -> str:
    """For the model file."""
    found = np.unique(np.concatenate([digests[names.isin(cases)] for names, digests in _digests(records)]))
    return found.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -DIGEST_BYTES:].tobytes().hex(" ", DIGEST_BYTES)


def unseen(records: Records, model: Model) -> pd.Series:
    """By specimen. Any case of a training patient counts as seen."""
    table = records.by_specimen
    if model.training is None:
        return pd.Series(True, table.index)
    stored = np.frombuffer(bytes.fromhex(model.training.seen), np.uint8).reshape(-1, DIGEST_BYTES)
    known = np.pad(stored, ((0, 0), (8 - DIGEST_BYTES, 0))).view(">u8").ravel().astype(np.uint64)
    seen = pd.Series(False, table.index)
    for names, digests in _digests(records):
        seen |= table["case_id"].isin(names[np.isin(digests, known)])
    return ~records.patients.isin(records.patients[seen])

"""Which patients a model was trained on, as digests that say nothing to anyone who lacks their data."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from melgui.models.base import Model
from melgui.models.history import Training
from melgui.records.batch import Batch
from melgui.records.fields import FIELDS
from melgui.records.linking import link_keys
from melgui.records.snapshot import Records

DIGEST_BYTES = 5
# One case's values could be guessed, so its digest also rests on those of the cases just before it.
NEIGHBOURS = 7
# Unlike follow-up, these stay the same in a later export of a growing database.
AT_DIAGNOSIS = ("breslow_mm", "birth_date", "diagnosis_date")
# Cases, each with a digest.
Digests = tuple[pd.Index, np.ndarray]


def _by_file(batch: Batch, names: pd.Index) -> np.ndarray:
    """These match the same bytes, however they are read."""
    # The file's published hash must not be enough to test a guessed identifier.
    salt = hashlib.sha256(b"training" + batch.source.data).digest()
    digests = (hashlib.blake2s(name.encode(), key=salt, digest_size=DIGEST_BYTES).digest() for name in names)
    return np.fromiter(map(int.from_bytes, digests), np.uint64, len(names))


def _telling_values(batch: Batch) -> list[pd.DataFrame]:
    """Each is enough to know a case by."""
    table = batch.table
    if batch.matrix is not None:
        return [pd.DataFrame({"sum": np.nansum(batch.matrix.values.round(4), axis=1).round(2)})]
    if batch.kind != "clinical":
        return [table[["score" if batch.kind == "tma" else "ct"]]]
    settled = [table[[name]] for name in AT_DIAGNOSIS if name in table and table[name].nunique() > 10]
    return settled or [table[sorted(table.columns.intersection(list(FIELDS)).difference(["case_id"]))]]


def _by_values(values: pd.DataFrame, names: pd.Series) -> pd.Series:
    """These match the same values in any format, order or longer list. They are by the file's own identifier."""
    rows = pd.util.hash_pandas_object(values.round(4).assign(identifier=names), index=False)
    own = rows.groupby(names).sum()
    digests = own.to_numpy()
    for distance in range(1, NEIGHBOURS + 1):
        # The first few have none before them, and take those after.
        places = np.arange(len(own)) - distance
        places = np.where(places < 0, NEIGHBOURS + 1 + places, places) % max(len(own), 1)
        digests = pd.util.hash_array(digests + own.to_numpy()[places])
    return pd.Series(digests >> np.uint64(64 - 8 * DIGEST_BYTES), own.index)


def _file_digests(records: Records) -> Iterator[Digests]:
    for batch in records.batches:
        names = pd.Index(records.cases_in(batch).unique())
        yield names, _by_file(batch, names)


def _value_digests(records: Records) -> Iterator[Digests]:
    for batch in (batch for batch in records.batches if len(batch.table)):
        if batch.kind == "clinical":
            rows = records.clinical.rows
            rows = rows.loc[rows["batch"] == batch.key, ["index", "case_id"]]
            names, cases = batch.table["case_id"], rows["case_id"].set_axis(rows["index"])
        else:
            names = batch.table["sample"]
            cases = link_keys(batch.table).map(records.roster.links).map(records.specimens["case_id"]).dropna()
        for values in _telling_values(batch):
            yield pd.Index(cases), _by_values(values, names).loc[names.loc[cases.index]].to_numpy()


def seen_text(records: Records, cases: pd.Index) -> str:
    """For the model file."""
    every = chain(_file_digests(records), _value_digests(records))
    found = np.unique(np.concatenate([digests[names.isin(cases)] for names, digests in every]))
    return found.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -DIGEST_BYTES:].tobytes().hex(" ", DIGEST_BYTES)


def _matched(records: Records, training: Training, digests: Iterable[Digests]) -> pd.Series:
    stored = np.frombuffer(bytes.fromhex(training.seen), np.uint8).reshape(-1, DIGEST_BYTES)
    known = np.pad(stored, ((0, 0), (8 - DIGEST_BYTES, 0))).view(">u8").ravel().astype(np.uint64)
    cases = records.specimens["case_id"]
    matched = pd.Series(False, cases.index)
    for names, each in digests:
        matched |= cases.isin(names[np.isin(each, known)])
    return matched


def unseen(records: Records, model: Model) -> pd.Series:
    """By specimen. Any case of a training patient counts as seen."""
    if model.training is None:
        return pd.Series(True, records.specimens.index)
    seen = _matched(records, model.training, chain(_file_digests(records), _value_digests(records)))
    return ~records.patients.isin(records.patients[seen])


def holds_an_edited_copy(records: Records, model: Model) -> bool:
    """Whether some training cases are here in another file, which has changed too much to tell the rest."""
    if model.training is None:
        return False
    by_file = _matched(records, model.training, _file_digests(records))
    by_values = _matched(records, model.training, _value_digests(records))
    return bool((by_values & ~by_file).any() and (by_values | by_file).sum() < model.training.cases)

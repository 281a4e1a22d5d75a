"""Which patients a model was trained on."""

import hashlib

import pandas as pd

from melgui.models.base import Model
from melgui.records.snapshot import Records


def digests(records: Records, cases: pd.Index) -> pd.Series:
    """One for each of these cases in each file that has it. Without that file, it says nothing of the case."""
    parts = []
    for batch in records.batches:
        names = records.cases_in(batch).drop_duplicates()
        # The file's published hash must not be enough to test a guessed identifier.
        salt = hashlib.sha256(b"training" + batch.source.data).digest()
        names = names[names.isin(cases)].tolist()
        parts.append(
            pd.Series(
                [hashlib.blake2s(name.encode(), key=salt, digest_size=5).hexdigest() for name in names],
                names,
                dtype="str",
            )
        )
    return pd.concat(parts)


def unseen(records: Records, model: Model) -> pd.Series:
    """By specimen. Any case of a training patient counts as seen."""
    table = records.by_specimen
    if model.training is None:
        return pd.Series(True, table.index)
    found = digests(records, records.cases.index)
    patients = records.patients
    return ~patients.isin(patients[table["case_id"].isin(found.index[found.isin(model.training.seen.split())])])

"""A study's objects as JSON and raw arrays. Only the classes named here can be made from a file.

The names of these classes and of their fields are the file format. A new field needs a default. Any other change needs
a migration in `store.py`.
"""

import json
import struct
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from melgui.models.base import Model
from melgui.models.history import TrainingPatients
from melgui.models.library import ModelFile, model_file, parse_model
from melgui.records.batch import Batch, Matrix, Source
from melgui.records.bridging import BridgeRule
from melgui.records.corrections import Correction
from melgui.records.problems import Place, Problem
from melgui.records.snapshot import Records
from melgui.results import figures
from melgui.results.reports import LabProfile, Report, Stored
from melgui.results.result import Column, Result, Table, Value
from melgui.stats.estimate import Estimate
from melgui.stats.followup import FollowUp
from melgui.study.study import PastResult, Step, Study

CLASSES: dict[str, Any] = {
    each.__name__: each
    for each in (
        *(Study, Step, PastResult, LabProfile, Report, Records, Batch, Matrix, Source, Place, Problem, BridgeRule),
        *(Correction, Result, Table, Column, Value, Estimate, FollowUp, TrainingPatients, *figures.PARTS),
    )
}
# Each of these is kept once, under its hash, however many snapshots hold it.
KEPT_APART = (Records, Batch, Source, Result, Model, Stored, LabProfile)
LENGTH = struct.Struct("<Q")


def encode(root: Any, keep: Callable[[Any], str]) -> bytes:
    """`keep` stores a part that is kept apart, and gives its hash."""
    buffers: list[bytes] = []

    def buffer(data: bytes) -> int:
        buffers.append(data)
        return len(buffers) - 1

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if value is pd.NA:
            return None
        if isinstance(value, KEPT_APART) and value is not root:
            return {"stored" if isinstance(value, Stored) else "part": keep(value)}
        if isinstance(value, Model):
            file = model_file(value)
            return {"trained_model": plain(file)} if isinstance(file, ModelFile) else {"model": buffer(file)}
        if isinstance(value, ModelFile):
            return {"model_file": [buffer(value), plain(value.patients)]}
        if isinstance(value, bytes):
            return {"bytes": buffer(value)}
        if isinstance(value, list | tuple):
            return (
                [plain(each) for each in value]
                if isinstance(value, list)
                else {"tuple": [plain(each) for each in value]}
            )
        if isinstance(value, Mapping):
            return {"pairs": [[plain(key), plain(each)] for key, each in value.items()]}
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                return {"objects": plain(value.tolist())}
            return {"array": [buffer(value.tobytes()), value.dtype.str, value.shape]}
        if isinstance(value, pd.DataFrame):
            return {"frame": [len(value), [[name, *column(series)] for name, series in value.items()]]}
        assert CLASSES[type(value).__name__] is type(value)
        return {
            "class": [type(value).__name__, {each.name: plain(getattr(value, each.name)) for each in fields(value)}]
        }

    def column(series: pd.Series) -> list[Any]:
        if isinstance(series.dtype, np.dtype):
            return [str(series.dtype), plain(series.to_numpy()), None]
        codes, distinct = pd.factorize(series)
        return [str(series.dtype), plain(codes.astype("<i4")), distinct.tolist()]

    head = json.dumps([plain(root), [len(data) for data in buffers]]).encode()
    return b"".join([LENGTH.pack(len(head)), head, *buffers])


def decode(data: bytes, fetch: Callable[[str], Any]) -> Any:
    """`fetch` gives a part that was kept apart, by its hash."""
    start = LENGTH.size + LENGTH.unpack_from(data)[0]
    root, sizes = json.loads(data[LENGTH.size : start])
    ends = np.cumsum([start, *sizes]).tolist()

    def buffer(index: int) -> memoryview:
        return memoryview(data)[ends[index] : ends[index + 1]]

    def column(dtype: str, values: Any, distinct: list | None) -> pd.Series:
        if distinct is None:
            return pd.Series(made(values), dtype=dtype)
        return pd.Series(pd.array(distinct, dtype=dtype).take(made(values), allow_fill=True))

    makers: dict[str, Callable[[Any], Any]] = {
        "part": fetch,
        "stored": Stored,
        "model": lambda index: parse_model(bytes(buffer(index)), "A model in the study"),
        "trained_model": lambda file: parse_model(made(file), "A model in the study"),
        "model_file": lambda parts: ModelFile.of(bytes(buffer(parts[0])), made(parts[1])),
        "bytes": lambda index: bytes(buffer(index)),
        "tuple": lambda items: tuple(made(items)),
        "pairs": lambda pairs: dict(made(pairs)),
        "objects": lambda items: np.array(made(items), dtype=object),
        "array": lambda parts: np.frombuffer(buffer(parts[0]), parts[1]).reshape(parts[2]).copy(),
        "frame": lambda parts: pd.DataFrame(
            {name: column(*rest) for name, *rest in parts[1]}, index=range(parts[0]), copy=False
        ),
        "class": lambda parts: CLASSES[parts[0]](**{name: made(each) for name, each in parts[1].items()}),
    }

    def made(value: Any) -> Any:
        if isinstance(value, dict):
            ((kind, content),) = value.items()
            return makers[kind](content)
        return [made(each) for each in value] if isinstance(value, list) else value

    return made(root)

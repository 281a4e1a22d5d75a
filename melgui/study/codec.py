"""Objects as JSON followed by raw arrays. Only those that have a schema can be made from a study's bytes."""

import json
import struct
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from melgui.models.base import Model
from melgui.models.library import ModelFile, model_file, parse_model
from melgui.records.batch import Source
from melgui.study.schemas import SCHEMA_NAMES, SCHEMAS

LENGTH = struct.Struct("<Q")
Json = Any


class _Encoder:
    def __init__(self) -> None:
        self.buffers: list[bytes] = []

    def _buffer(self, data: bytes) -> int:
        self.buffers.append(data)
        return len(self.buffers) - 1

    def plain(self, value: Any) -> Json:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if value is pd.NA:
            return None
        if isinstance(value, Model):
            return {"model": self.plain(model_file(value))}
        if isinstance(value, ModelFile):
            return {"model_file": [self._buffer(value), self.plain(value.patients)]}
        if isinstance(value, bytes):
            return {"bytes": self._buffer(value)}
        if isinstance(value, list):
            return [self.plain(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": [self.plain(item) for item in value]}
        if isinstance(value, Mapping):
            return {"pairs": [[self.plain(key), self.plain(item)] for key, item in value.items()]}
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                return {"objects": self.plain(value.tolist())}
            return {"array": [self._buffer(value.tobytes()), value.dtype.str, value.shape]}
        if isinstance(value, pd.DataFrame):
            return {"frame": [len(value), [[name, *self._column(series)] for name, series in value.items()]]}
        name = SCHEMA_NAMES[type(value)]
        return {"object": [name, {field: self.plain(item) for field, item in SCHEMAS[name].dump(value).items()}]}

    def _column(self, series: pd.Series) -> list[Json]:
        if isinstance(series.dtype, np.dtype):
            return [str(series.dtype), self.plain(series.to_numpy()), None]
        codes, distinct = pd.factorize(series)
        return [str(series.dtype), self.plain(codes.astype("<i4")), distinct.tolist()]


def encode(root: Any) -> bytes:
    """Return the bytes of an object, or of a list, tuple or mapping of them."""
    encoder = _Encoder()
    content = encoder.plain(root)
    head = json.dumps([content, [len(data) for data in encoder.buffers]]).encode()
    return b"".join([LENGTH.pack(len(head)), head, *encoder.buffers])


class Decoder:
    """Reads encoded bytes. `makers` turn each kind of content into its value. A batch is given the `source`."""

    def __init__(self, data: bytes, source: Source | None = None) -> None:
        start = LENGTH.size + LENGTH.unpack_from(data)[0]
        self.root, sizes = json.loads(data[LENGTH.size : start])
        self._data = memoryview(data)
        self._ends = np.cumsum([start, *sizes]).tolist()
        self._source = source
        self.makers: dict[str, Callable[[Json], Any]] = {
            "model": lambda file: parse_model(self.made(file), "A model in the study"),
            "model_file": lambda parts: ModelFile.of(bytes(self.buffer(parts[0])), self.made(parts[1])),
            "bytes": lambda index: bytes(self.buffer(index)),
            "tuple": lambda items: tuple(self.made(items)),
            "pairs": lambda pairs: dict(self.made(pairs)),
            "objects": lambda items: np.array(self.made(items), dtype=object),
            "array": lambda parts: np.frombuffer(self.buffer(parts[0]), parts[1]).reshape(parts[2]).copy(),
            "frame": self._frame,
            "object": self._object,
        }

    def buffer(self, index: int) -> memoryview:
        """Return one of the raw buffers that follow the JSON."""
        return self._data[self._ends[index] : self._ends[index + 1]]

    def made(self, content: Json) -> Any:
        """Return the value that some of the JSON stands for."""
        if isinstance(content, dict):
            ((kind, parts),) = content.items()
            return self.makers[kind](parts)
        return [self.made(item) for item in content] if isinstance(content, list) else content

    def _object(self, parts: Json) -> Any:
        name, stored = parts
        given = {"source": self._source} if name == "batch" else {}
        return SCHEMAS[name].load({field: self.made(item) for field, item in stored.items()}, **given)

    def _frame(self, parts: Json) -> pd.DataFrame:
        length, columns = parts
        return pd.DataFrame({name: self._column(*rest) for name, *rest in columns}, index=range(length), copy=False)

    def _column(self, dtype: str, values: Json, distinct: list | None) -> Any:
        if distinct is not None:
            return pd.array(distinct, dtype=dtype).take(self.made(values), allow_fill=True)
        # A frame would take a bare array of text for a column of strings.
        return pd.Series(self.made(values), dtype=dtype) if dtype == "object" else self.made(values)


def decode(data: bytes, source: Source | None = None) -> Any:
    """Return what was encoded. A batch is given its `source`."""
    decoder = Decoder(data, source)
    return decoder.made(decoder.root)

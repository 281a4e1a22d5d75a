"""The objects of format 1, which are stored under the names that their classes and fields had in release 0.2.0.

Every such name is mapped here, or read by a string literal, so today's classes can be renamed freely.
"""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from melgui.errors import InputError
from melgui.models.library import parse_model
from melgui.records.batch import Source
from melgui.store.blobs import unpacked
from melgui.store.format_1.tables import StoredPart
from melgui.study.codec import LENGTH, Decoder, Json
from melgui.study.schemas import SCHEMAS

# A class of format 1: its schema in format 2, where its fields are stored under the same names.
SCHEMA_OF_CLASS = {
    "Axis": "axis",
    "Batch": "batch",
    "Chart": "chart",
    "Column": "column",
    "Estimate": "estimate",
    "FollowUp": "follow-up",
    "Handle": "handle",
    "HeatMap": "heat map",
    "LabProfile": "lab profile",
    "Matrix": "matrix",
    "Place": "place",
    "Problem": "problem",
    "Result": "result",
    "Series": "series",
    "SurvivalFigure": "survival figure",
    "SurvivalGroup": "survival group",
    "Table": "table",
    "TrainingPatients": "training patients",
    "Value": "value",
}
# These became rows in format 2, and are read as a `SavedObject`.
CLASSES_WITHOUT_SCHEMA = ("BridgeRule", "Correction", "PastResult", "Records", "Report", "Step", "Study")
# How the JSON of each kind of part begins.
OPENINGS = {
    "batch": (b'[{"class": ["Batch"',),
    "model": (b'[{"model"', b'[{"trained_model"'),
    "profile": (b'[{"class": ["LabProfile"',),
    "records": (b'[{"class": ["Records"',),
}
OPENING_LENGTH = 40
DECODING_ERRORS = (ValueError, LookupError, TypeError, AttributeError, struct.error, zlib.error, InputError)


class Unreadable(Exception):
    """A part is missing, has been altered, or is not what it should be."""


@dataclass(frozen=True)
class Reference:
    """Stands for a part that is stored apart, under its hash."""

    sha256: str


@dataclass(frozen=True, repr=False)
class SavedObject:
    """An object's fields, by their names in format 1."""

    class_name: str
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __repr__(self) -> str:
        """Return what Python printed for the object, which the fingerprint of the records hashes."""
        fields = ", ".join(f"{name}={value!r}" for name, value in self.fields.items())
        return f"{self.class_name}({fields})"


class _Format1Decoder(Decoder):
    """Format 2 kept the layout of the bytes, and the encoding of lists, arrays and tables."""

    def __init__(self, data: bytes, load_part: Callable[[str], Any]) -> None:
        super().__init__(data)
        self._load_part = load_part
        del self.makers["object"]
        self.makers |= {
            "part": Reference,
            "stored": str,
            "model": lambda index: parse_model(bytes(self.buffer(index)), "A model in the study"),
            "trained_model": lambda file: parse_model(self.made(file), "A model in the study"),
            "class": self._instance,
        }

    def _instance(self, content: Json) -> Any:
        class_name, stored = content
        fields = {name: self.made(value) for name, value in stored.items()}
        if class_name in CLASSES_WITHOUT_SCHEMA:
            return SavedObject(class_name, fields)
        if class_name == "Source":
            return Source(fields["name"], fields["data"])
        given = {"source": self._load_part(fields.pop("source").sha256)} if class_name == "Batch" else {}
        return SCHEMAS[SCHEMA_OF_CLASS[class_name]].load(fields, **given)


class Parts:
    """The table `parts`, whose rows are checked against their hashes as they are decoded."""

    def __init__(self, rows: dict[str, StoredPart]) -> None:
        self.rows = rows

    def load(self, sha256: str) -> Any:
        """Return the object that has this hash."""
        data = unpacked(sha256, self.rows[sha256].compressed) if sha256 in self.rows else None
        if data is None:
            raise Unreadable
        return self._decode(data)

    def load_snapshot(self, compressed: bytes) -> SavedObject:
        """Return the study's one snapshot, which refers to the parts."""
        try:
            return self._decode(zlib.decompress(compressed))
        except zlib.error:
            raise Unreadable from None

    def resolve(self, value: Any) -> Any:
        """Return a setting's value with the models that it refers to."""
        if isinstance(value, Reference):
            return self.load(value.sha256)
        if isinstance(value, list | tuple):
            return type(value)(map(self.resolve, value))
        if isinstance(value, dict):
            return {key: self.resolve(item) for key, item in value.items()}
        return value

    def is_sound(self, sha256: str) -> bool:
        """Say whether the part is there, as it was written."""
        return sha256 in self.rows and unpacked(sha256, self.rows[sha256].compressed) is not None

    def of_kind(self, kind: str) -> list[str]:
        """Return the hashes of all parts of one of the kinds in `OPENINGS`, the first saved first."""
        return [sha256 for sha256, row in self.rows.items() if _opening(row).startswith(OPENINGS[kind])]

    def _decode(self, data: bytes) -> Any:
        try:
            decoder = _Format1Decoder(data, self.load)
            return decoder.made(decoder.root)
        except DECODING_ERRORS:
            raise Unreadable from None


def _opening(row: StoredPart) -> bytes:
    try:
        return zlib.decompressobj().decompress(row.compressed, OPENING_LENGTH)[LENGTH.size :]
    except zlib.error:
        return b""

"""What a patient report is, apart from its pages."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from melgui.results.calls import NOT_MEASURED, OFF_SCALE, CaseCard


@dataclass(frozen=True)
class Stored:
    """Bytes that a study keeps. Once it has been opened again they are not in memory, and are fetched by their hash."""

    sha256: str
    data: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, data: bytes) -> "Stored":
        return cls(hashlib.sha256(data).hexdigest(), data)


@dataclass(frozen=True)
class LabProfile:
    """`logo` is a PNG or JPEG. `statements` are the lab's own validation statements, by a model's hash."""

    name: str = ""
    address: str = ""
    logo: bytes = field(default=b"", repr=False)
    paper: str = "a4"
    statements: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return bool(self.name.strip() and self.address.strip())

    def __str__(self) -> str:
        logo = self.logo and f"logo {hashlib.sha256(self.logo).hexdigest()[:8]}"
        statements = [f"statement for {model[:16]}: {text}" for model, text in self.statements.items()]
        return "; ".join(
            str(part) for part in (self.name, " ".join(self.address.split()), logo, self.paper, *statements) if part
        )


@dataclass(frozen=True)
class Report:
    """A draft until it has a `number`. `fingerprint` is of what it says, and `models` give each model's identity.

    `anchor` is the case, accession and block. Unlike the `specimen`'s label, they stay when the case gains another.
    """

    specimen: str
    made: str
    fingerprint: str
    models: Mapping[str, str]
    calls: str
    anchor: tuple[str, ...] = ()
    number: str = ""
    issued_by: str = ""
    amends: str = ""
    amends_made: str = ""
    reason: str = ""
    pdf: Stored | None = None

    @property
    def status(self) -> str:
        return "Amended" if self.amends else "Issued" if self.number else "Draft"


def _unread(value: str) -> str:
    """Either way the model had no value, and the digests in saved studies do not tell the two apart."""
    return NOT_MEASURED if value == OFF_SCALE else value


def digest_of(card: CaseCard) -> str:
    """Of the case's details, inputs and calls, so that a change of wording elsewhere outdates no report."""
    findings = [
        (each.identity, each.call.label, each.call.score, [_unread(line.value) for line in each.call.evidence])
        for each in card.findings
    ]
    return hashlib.sha256(json.dumps([card.case_id, card.details, findings]).encode()).hexdigest()

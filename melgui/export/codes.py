"""The codes of a coded export, and the key back to what they stand for."""

import hmac

from melgui.results.result import Column, Result, Table


class Codes:
    """The same text gets the same code in every export of one study."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._codes: dict[str, str] = {}

    def code(self, text: str) -> str:
        """Return the code of this text, and enter it in the key."""
        if text not in self._codes:
            digest = hmac.digest(self._secret, text.encode(), "sha256").hex()[:11].upper()
            prefix = "SIM-X" if text.startswith("SIM-") else "X"  # a simulated case stays marked as one
            self._codes[text] = prefix + digest
        return self._codes[text]

    def key(self) -> Result:
        """Return every code that has been given out, with its text."""
        columns = [Column("code", "Code"), Column("identifier", "Identifier")]
        table = Table.of_rows("key", "Key", columns, [(code, text) for text, code in self._codes.items()])
        return Result("The key to a coded export", "Keep this file in the lab.", tables=[table])

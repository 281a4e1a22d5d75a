"""Giving an instrument table's columns their roles, by a table of synonyms."""

from collections.abc import Mapping, Sequence

from melgui.importers.table import Table
from melgui.importers.text import squashed


class Synonyms:
    def __init__(self, headers: Mapping[str, Sequence[str]]) -> None:
        """`headers` are each role's spellings, best first."""
        self._ranked = {
            squashed(spelling): (rank, role)
            for role, spellings in headers.items()
            for rank, spelling in enumerate(spellings)
        }

    def role(self, header: str) -> str | None:
        return self._ranked.get(squashed(header), (0, None))[1] if 0 < len(header) < 100 else None

    def rank(self, header: str) -> int:
        return self._ranked[squashed(header)][0]

    def assign(
        self, table: Table, chosen: Mapping[str, str], several: Sequence[str] = (), must_have_values: bool = True
    ) -> dict[str, str]:
        """Roles by header. A role goes to its best column, unless it can be held by `several`."""
        roles = dict(chosen)
        known = [column for column in table.columns if column.header not in roles and self.role(column.title)]
        for column in sorted(
            known, key=lambda column: (must_have_values and not any(column.texts), self.rank(column.title))
        ):
            role = self._ranked[squashed(column.title)][1]
            if role in several or role not in roles.values():
                roles[column.header] = role
        return roles

"""Which part of a study a change or a page is about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """Some cases, by any of their `names` or `tokens`; all the cases of some `files`, by batch key; or `everything`.

    A view of it holds only the rows of those cases, unless it asks for the `whole_files` that they are in. The other
    cases of such files are not complete in the view.
    """

    names: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    tokens: frozenset[int] = frozenset()
    everything: bool = False
    whole_files: bool = False

    def __or__(self, other: "Scope") -> "Scope":
        return Scope(
            self.names + other.names,
            self.files + other.files,
            self.tokens | other.tokens,
            self.everything or other.everything,
            self.whole_files or other.whole_files,
        )


EVERYTHING = Scope(everything=True)

"""The failures that a user is told about in plain words."""

import re


class InputError(Exception):
    """A problem that the user can put right. The message names the place and the remedy."""


class NotEstimable(Exception):
    """The data cannot give this statistic. The message is the cause."""


class PastFollowUp(NotEstimable):
    """Nobody was followed as long as the time that was asked about."""

    def __init__(self) -> None:
        super().__init__("the horizon is past the end of follow-up")


def without_options(message: str) -> str:
    """A message names its command-line option in brackets, which the window leaves out."""
    return re.sub(r" \(--[a-z][^)]*\)", "", message)

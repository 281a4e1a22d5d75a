"""The two failures that a user is told about in plain words."""


class InputError(Exception):
    """A problem that the user can put right. The message names the place and the remedy."""


class NotEstimable(Exception):
    """The data cannot give this statistic. The message is the cause."""

"""The one exception for faults that the user can mend."""


class UsageError(ValueError):
    """A config, file or setting is wrong. The commands print it without a traceback."""

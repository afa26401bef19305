"""The error that users see."""


class EvertagError(Exception):
    """A fault that the user can mend. The message names the bad value and the way out, and needs no traceback."""

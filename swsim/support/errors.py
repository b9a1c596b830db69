"""The two kinds of error that users are meant to see."""


class InputError(ValueError):
    """A setting, file or argument cannot be used. The message names the cause and the fix."""


class ProgramFault(Exception):
    """The simulated program did something that would hang or corrupt the real chip."""

"""Failures that the user can act on. Each message names the file, the cause and the next step."""


class PipelineError(Exception):
    """An input or the store cannot be used, or nothing was found."""

    exit_code = 1


class UsageError(PipelineError):
    """The call itself is wrong, whatever the data."""

    exit_code = 2

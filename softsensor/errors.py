"""The error that users are meant to read."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause, then the remedy."""


class NotFoundError(UserError):
    """There is no such sensor, assay, model or event."""


class ConflictError(UserError):
    """What the person was looking at has changed since, so their change was not made."""


class DeclinedError(UserError):
    """The question is sound, but the model has no honest answer to it."""


class NoDaemonError(UserError):
    """A command could not reach the daemon."""

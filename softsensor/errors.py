"""The error that users are meant to read."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause, then the remedy."""

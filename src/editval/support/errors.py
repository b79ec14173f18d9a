"""Errors whose message is meant for the user."""


class EditValError(Exception):
    """The job could not be done. The command prints the message and exits with `exit_status`."""

    exit_status = 1


class InputError(EditValError):
    """Bad usage, or a file that cannot be used as given."""

    exit_status = 2


class ModelError(EditValError):
    """A model cannot be loaded, so no edit can be judged."""


class UnreadableImageError(InputError):
    """A file that is not a whole, supported image within the size limits."""

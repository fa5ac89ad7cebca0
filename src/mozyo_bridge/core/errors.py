"""Errors that the user can act on. Any other exception is a fault of ours."""


class MozyoError(Exception):
    """The request cannot be carried out. The text names the cause and the next step."""


class NoTarget(MozyoError):
    """The pane that was asked for does not exist."""


class NoServer(NoTarget):
    """No tmux server is running."""

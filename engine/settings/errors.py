"""The errors that users see, each as one line."""


class PagekinError(Exception):
    """The work failed. The command exits with status 1."""


class UsageError(PagekinError, ValueError):
    """The call is wrong: a bad option or a missing path. The command exits with status 2."""

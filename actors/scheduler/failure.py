class FailedError(Exception):
    """A trigger's fetch, write or forward has failed. Its text is for the user."""

"""The exceptions that users are meant to see."""


class JointUDError(Exception):
    """A fault in a file or a setting. The message is complete: commands print it as it is."""


class ArgumentError(JointUDError, TypeError):
    """A Python caller gave the wrong kind of value."""


def at_line(source: str, line: int, cause: str) -> JointUDError:
    """The error for a fault on one line of a file."""
    return JointUDError(f"{source}:{line}: {cause}")

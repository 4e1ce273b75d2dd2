"""The one exception that users are meant to see."""


class JointUDError(Exception):
    """A fault in a file or a setting. The message is complete: commands print it as it is."""


def at_line(source: str, line: int, cause: str) -> JointUDError:
    return JointUDError(f"{source}:{line}: {cause}")

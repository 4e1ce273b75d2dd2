"""The formats in which documents are written, one a file."""

from importlib import import_module

from jointud_plugin.documents.formats.base import OutputFormat
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.formats import OUTPUT_FORMATS

__all__ = ["OutputFormat", "output_format"]


def output_format(name: str, offsets: bool = False) -> OutputFormat:
    """The format called `name`. With `offsets`, it has a place for each word's start and end."""
    if name not in OUTPUT_FORMATS:
        raise JointUDError(f"the output format is one of {', '.join(OUTPUT_FORMATS)}, not {name}")
    # Imported on demand, since a command's start is timed in milliseconds.
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())(offsets)

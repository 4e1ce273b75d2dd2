"""The options that the commands and the Python API share."""

import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypedDict

from jointud_plugin.errors import ArgumentError, JointUDError
from jointud_plugin.ud.files import PathLike


class Options(TypedDict, total=False):
    """How to annotate. Any may be given to `Annotator.load`, or to a single call."""

    udpipe: PathLike | None
    """A UDPipe model to split raw text with, in place of the archive's segmenter."""
    threads: int | None
    """How many cores to use; by default, all that the process may."""
    fill_gaps: bool
    """Keep the input's values, and predict the others in agreement with them."""
    lexicon: PathLike | None
    """A file of form, optional UPOS and lemma, which overrules the model."""
    confidence: bool
    """Add probabilities to MISC, and mark words that training never saw."""
    batch_size: int | None
    """At most this many sentences a batch. It does not change the result."""
    offsets: bool
    """Add to MISC where each token of a raw text is in its document."""
    style: str | None
    """Whose conventions to follow, in a model that was trained on several treebanks."""


FILE_OPTIONS = ("udpipe", "lexicon")
SPEED_OPTIONS = ("threads", "batch_size")
"""Those that do not change the result."""


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with their paths made absolute. A wrong name or kind of value is refused."""
    for name, value in options.items():
        if name not in Options.__annotations__:
            names = ", ".join(Options.__annotations__)
            raise ArgumentError(f"there is no option {name}; the options are {names}")
        kind, described = _kind_of(name)
        if value is not None and not isinstance(value, kind):
            raise ArgumentError(f"{name} must be {described}, not {type(value).__name__}")
        if name in SPEED_OPTIONS and (value or 0) < 0:
            raise JointUDError(f"{name} must be positive, not {value}")
    return {
        name: os.path.abspath(value) if value and name in FILE_OPTIONS else value
        for name, value in options.items()
    }


def _kind_of(name: str) -> tuple[Any, str]:
    if name in FILE_OPTIONS:
        return str | os.PathLike, "the path of a file"
    if name in SPEED_OPTIONS:
        return Integral, "a whole number"
    return (str, "a treebank's name") if name == "style" else (int, "True or False")

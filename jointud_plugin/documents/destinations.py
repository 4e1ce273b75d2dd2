"""Checks that writing the output will lose nothing, and will not feed the input."""

import os
from collections.abc import Callable, Iterable, Sequence

from jointud_plugin.documents.sources import Source
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import (
    PathLike,
    file_identity,
    named_descriptor,
    source_name,
    standard_descriptor,
)
from jointud_plugin.ud.formats import TEXT_FORMATS

_KEPT_WHOLE_BY = {"conllu": ("conllu", *TEXT_FORMATS), "jsonl": ("jsonl",)}


def refuse_overwriting(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is one of the inputs under any name. `-` is a standard stream."""
    names = {_identity(path, "stdin"): source_name(path) for path in inputs}
    for output in outputs:
        if (identity := _identity(output, "stdout")) and identity in names:
            raise JointUDError(
                f"{names[identity]}: is an input of this command, so the output cannot go there"
            )


def check_output_file(output: PathLike, output_format: str, sources: Sequence[Source]) -> None:
    """An input may be replaced, once it is all read, by output that holds all that it did.

    Not one that was found in a folder: that may be the last run's output, or the user's own work.
    """
    is_replaced = output != "-" and named_descriptor(output) is None
    kept = _KEPT_WHOLE_BY.get(output_format, ()) if is_replaced else ()
    at_risk = [s.path for s in sources if s.is_from_folder or s.input_format not in kept]
    refuse_overwriting([output], at_risk)


def output_test(output_file: PathLike | None, output_dir: PathLike | None) -> Callable[[str], bool]:
    """Tells whether a path in an input folder is this job's own output, and so not an input."""
    if output_dir:
        real_folder = os.path.realpath(output_dir)
        return lambda path: os.path.isdir(path) and os.path.realpath(path) == real_folder
    # A shell makes the file before the command starts. One that holds something is refused later.
    identity = output_file and _identity(output_file, "stdout")
    return lambda path: bool(
        identity and file_identity(path) == identity and not os.stat(path).st_size
    )


def _identity(path: PathLike, stream: str) -> tuple[int, int] | None:
    return file_identity(standard_descriptor(stream) if path == "-" else path)

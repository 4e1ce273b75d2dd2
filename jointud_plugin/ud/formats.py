"""The formats that can be read and written, and the file endings that stand for them."""

import os

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike

TEXT_FORMATS = ("text", "lines", "tokens")
RECORD_FORMATS = ("jsonl", "csv")
FORMATS = ("conllu", *TEXT_FORMATS, *RECORD_FORMATS)
OUTPUT_FORMATS = {"conllu": ".conllu", "jsonl": ".jsonl", "tsv": ".tsv", "vertical": ".vrt"}
"""Each with the ending that its files are given."""

_JSON_ENDINGS = dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl")
INPUT_ENDINGS = _JSON_ENDINGS | {".conllu": "conllu", ".txt": "text", ".csv": "csv", ".tsv": "csv"}
_OUTPUT_ENDINGS = _JSON_ENDINGS | {".tsv": "tsv", ".vrt": "vertical", ".vert": "vertical"}
_NOT_WRITTEN = ".csv .xls .xlsx .ods .xml .tei .htm .html .doc .docx .pdf .parquet .zip .bz2 .xz"


def ending_of(path: PathLike) -> str:
    """The ending that tells a file's format, in lower case: `.txt` for `A.TXT.gz`."""
    return os.path.splitext(str(path).lower().removesuffix(".gz"))[1]


def format_of(path: PathLike) -> str:
    """An input's format. An unknown ending means CoNLL-U, whose reader refuses other text."""
    return INPUT_ENDINGS.get(ending_of(path), "conllu")


def output_format_of(path: PathLike) -> str:
    """An output's format. An ending that promises one that is not written is refused."""
    if (ending := ending_of(path)) in _NOT_WRITTEN.split():
        endings = ", ".join(OUTPUT_FORMATS.values())
        raise JointUDError(
            f"{path}: {ending} is not written; end the name in one of {endings}, or give "
            "--output-format"
        )
    return _OUTPUT_ENDINGS.get(ending, "conllu")

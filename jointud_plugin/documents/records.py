"""Files of one document a record: JSON Lines, and tables as spreadsheets save them."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from jointud_plugin.documents.identity import UniqueNames
from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.ud.files import PAUSE, line_runs

MAX_RECORD_BYTES = 64 << 20
_MAX_TITLE_LINES = 20
_DELIMITERS = "\t,;"


class Record(NamedTuple):
    """The fields of one document, and the line on which they start."""

    fields: dict[str, Any]
    line: int
    length: int
    """About how many characters it holds."""


def field_named(name: str, fields: Iterable[Any]) -> Any:
    """The field called `name`, or else so but for case; None if there is neither."""
    matches = [field for field in fields if str(field).strip().lower() == name.lower()]
    return name if name in matches else next(iter(matches), None)


def read_jsonl(chunks: Iterable[str], source: str) -> Iterator[Record | None]:
    """A record for each line that is not blank, and None for each `PAUSE`."""
    number = 0
    for run in line_runs(chunks, source, MAX_RECORD_BYTES):
        if run == PAUSE:
            yield None
        for line in run.split("\n")[:-1]:
            number += 1
            if line := line.lstrip("\ufeff").strip():  # Files joined with `cat` have BOMs inside.
                yield Record(_json_object(line, source, number), number, len(line))


def _json_object(line: str, source: str, number: int) -> dict[str, Any]:
    expected = "expected one JSON object a line"
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise at_line(source, number, f"{getattr(error, 'msg', error)}; {expected}") from None
    if not isinstance(fields, dict):
        raise at_line(source, number, expected)
    earlier = fields.get("sentences")
    if isinstance(earlier, list) and all(isinstance(s, dict) and "words" in s for s in earlier):
        del fields["sentences"]  # Our own output, being annotated again.
    return fields


def read_table(chunks: Iterable[str], source: str, text_field: str) -> Iterator[Record | None]:
    """A record for each row below the header, which is the first line to name `text_field`.

    That line also tells whether tabs, commas or semicolons part the cells. None is a `PAUSE`.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    runs = line_runs(chunks, source, MAX_RECORD_BYTES)
    lines = chain.from_iterable(io.StringIO(run, newline="") if run else [PAUSE] for run in runs)
    header_line, delimiter, header = _find_header(filter(None, lines), source, text_field)
    unique = UniqueNames()
    names = [name.strip() and unique(name.strip()) for name in header]
    is_spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    dialect = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    for row in _rows(lines, dialect, source, header_line + 1):
        if row is None:
            yield None
            continue
        line, cells = row
        if any(cell.strip() for cell in cells[len(names) :]):
            cause = (
                f"{len(cells)} cells under a header of {len(names)}; is a cell's quoting missing?"
            )
            raise at_line(source, line, cause)
        if any(cell.strip() for cell in cells):
            columns = enumerate(zip_longest(names, cells[: len(names)], fillvalue=""), 1)
            fields = {name or f"column{n}": cell for n, (name, cell) in columns if name or cell}
            yield Record(fields, line, sum(map(len, cells)))


def _find_header(lines: Iterator[str], source: str, text_field: str) -> tuple[int, str, list[str]]:
    number = 0
    for number, line in zip(range(1, _MAX_TITLE_LINES + 1), lines, strict=False):
        readings = [(mark, next(csv.reader([line], delimiter=mark))) for mark in _DELIMITERS]
        if headers := [reading for reading in readings if field_named(text_field, reading[1])]:
            return number, *max(headers, key=lambda reading: len(reading[1]))
    if not number:
        return 0, ",", []
    raise JointUDError(
        f"{source}:1: no header names a column {text_field}; give the name of the column that "
        "holds the text with --text-field"
    )


def _rows(
    lines: Iterable[str], dialect: dict[str, Any], source: str, line_number: int
) -> Iterator[tuple[int, list[str]] | None]:
    """Each row with its first line, and None for a `PAUSE` that falls between rows."""
    lines_of_row = 0

    def counted() -> Iterator[str]:
        nonlocal lines_of_row
        for line in lines:
            if line != PAUSE or not lines_of_row:  # `csv` reads a pause as an empty row.
                lines_of_row += line != PAUSE
                yield line

    try:
        for cells in csv.reader(counted(), strict=True, **dialect):
            yield (line_number, cells) if lines_of_row else None
            line_number, lines_of_row = line_number + lines_of_row, 0
    except csv.Error as error:
        cause = f'{error}; a cell that opens with " must close with it, and double any " inside'
        raise at_line(source, line_number, cause) from None

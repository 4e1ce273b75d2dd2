"""A user's own lemmas, which overrule the model's."""

import csv
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple
from unicodedata import normalize

from jointud_plugin.errors import at_line
from jointud_plugin.ud.files import PathLike, read_lines

_ANY = "_"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
_HEADINGS = {
    "form": ("form", "forms", "wordform", "word", "words", "token", "tokens"),
    "upos": ("upos", "upostag", "pos", "postag", "cpostag", "partofspeech", "tag"),
    "lemma": ("lemma", "lemmas", "lemmata"),
}
"""The names that a header may give each column, the surest first."""
_MAX_TITLE_ROWS = 20
_EXPECTED = "expected a form, an optional UPOS and a lemma, separated by tabs, commas or semicolons"


class _Row(NamedTuple):
    line: int
    cells: list[str]


class UserLexicon:
    """Rows of `form, lemma` or `form, UPOS, lemma`, or in the order that a header gives."""

    def __init__(self, path: PathLike, model_tags: Sequence[str] = ()) -> None:
        self._lemmas: dict[str, dict[str, str]] = {}
        self._tags = {*_UPOS, *model_tags}
        rows = _read_rows(path)
        if (header := _find_header(rows, str(path))) is None:
            rows = _without_empty_columns(rows)
        else:
            rows = _in_header_order(rows[header].cells, rows[header + 1 :], self._tags)
        for line, cells in rows:
            if fault := self._add(cells):
                raise at_line(str(path), line, fault)

    def _add(self, cells: list[str]) -> str | None:
        while len(cells) > 3 and not cells[-1]:
            cells = cells[:-1]
        if len(cells) == 3 and not cells[2] and not _is_tag_of(cells[1], cells[0], self._tags):
            cells = cells[:2]
        if len(cells) not in (2, 3) or not cells[0] or not any(cells[1:]):
            return _EXPECTED
        form, upos, lemma = cells if len(cells) == 3 else (cells[0], _ANY, cells[1])
        if not lemma or (len(cells) == 2 and lemma in self._tags and lemma != form.upper()):
            return f"{form} has the UPOS {cells[1]} but no lemma"
        upos = upos if upos in self._tags else upos.upper() or _ANY
        if upos != _ANY and upos not in self._tags:
            return f"{cells[1]} is not a UPOS tag; the columns are form, UPOS and lemma"
        if "\t" in lemma:
            return "the lemma holds a tab"
        if (earlier := self._lemmas.setdefault(form, {}).setdefault(upos, lemma)) != lemma:
            return f"{form} already has the lemma {earlier}"
        return None

    def look_up(self, form: str, upos: str) -> str | None:
        """The form as it is goes before its lower case; its UPOS goes before none."""
        for key in (form, form.lower()):
            if (entry := self._lemmas.get(key)) and (lemma := entry.get(upos) or entry.get(_ANY)):
                return lemma
        return None


def _read_rows(path: PathLike) -> list[_Row]:
    """The rows that hold something, split at whichever delimiter the most lines have."""
    lines = [normalize("NFC", line) for line in read_lines(path)]
    entries = [line for line in lines if not line.startswith("#")] or lines
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in entries))
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            cells = _split(line, delimiter)
        except csv.Error as error:
            raise at_line(str(path), number, str(error)) from None
        is_comment = line.startswith("#") and (line.startswith("# ") or not any(cells[1:]))
        if any(cells) and not is_comment and line.rstrip(delimiter) != "sep=":
            rows.append(_Row(number, cells))
    return rows


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]
    # Between tabs a lone quotation mark is a form, so only a whole quoted cell is unquoted.
    cells = [cell.strip() for cell in line.split("\t")]
    return [q[1].replace('""', '"') if (q := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _column_named(column: str, cells: list[str]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    return next((names.index(name) for name in _HEADINGS[column] if name in names), None)


def _find_header(rows: list[_Row], source: str) -> int | None:
    """Which row names the columns. Any above it are a title."""
    for index, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        if None not in (_column_named("form", cells), _column_named("lemma", cells)):
            for line, above in rows[:index]:
                if sum(map(bool, above)) > 1 and not any(" " in cell for cell in above):
                    raise at_line(source, line, "an entry above the header; move the header up")
            return index
    for line, cells in rows[:1]:
        if _column_named("lemma", cells) == 0 and _column_named("lemma", cells[1:]) is None:
            raise at_line(source, line, "the header names no column of forms; call it form")
    return None


def _in_header_order(header: list[str], rows: list[_Row], tags: Collection[str]) -> list[_Row]:
    """Each row as form, UPOS and lemma, or with no cells if it does not fit the header.

    A column of nothing but tags is the UPOS, whatever it is called.
    """
    form, upos, lemma = (_column_named(column, header) for column in _HEADINGS)
    for index in range(len(header)):
        if upos is None and index not in (form, lemma):
            values = {_cell(row, index).upper() for row in rows if row.cells != header} - {"", _ANY}
            upos = index if values and values.issubset(tags) else None
    return [
        _Row(row.line, [_cell(row, form), _cell(row, upos) or _ANY, _cell(row, lemma)])
        if _cell(row, lemma) and not any(row.cells[len(header) :])
        else _Row(row.line, [])
        for row in rows
        if row.cells != header
    ]


def _without_empty_columns(rows: list[_Row]) -> list[_Row]:
    """Empty columns to the left and in the middle go. `_add` must see those to the right."""
    filled = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    last = max(filled, default=0)
    return [
        _Row(line, [cell for index, cell in enumerate(cells) if index in filled or index > last])
        for line, cells in rows
    ]


def _cell(row: _Row, index: int | None) -> str:
    return row.cells[index] if index is not None and index < len(row.cells) else ""


def _is_tag_of(cell: str, form: str, tags: Collection[str]) -> bool:
    """Whether `cell` is a tag in any case, and not a lemma as `part` is of `parts`."""
    return cell.upper() in tags and not form.lower().startswith(cell.lower())

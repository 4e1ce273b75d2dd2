"""CoNLL-U sentences, kept as the lines that they came in, so that nothing is lost."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count

from jointud_plugin.errors import at_line
from jointud_plugin.ud.files import (
    PAUSE,
    PathLike,
    checked,
    in_chunks,
    line_runs,
    read_chunks,
    source_name,
)

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

MAX_WORDS = 5000
MAX_LINES = 50_000
MAX_CHARACTERS = 10_000_000
NUMERALS = [str(number) for number in range(MAX_WORDS + 1)]
NO_WORDS = "1\t_\t_\tX\t_\t_\t0\troot\t_\tEmpty=Yes"
"""CoNLL-U has no sentence without a word line. This one stands for none, as it does in udapi."""
_NO_WORDS = [NO_WORDS.split("\t")]
_LONG_LINE = 200
_BOM = "\ufeff"
"""Files joined with `cat` have one in the middle."""
_BLANK = re.compile(rf"{_BOM}*+[^\S\n]*+")
_TO_LAST_BLANK = re.compile(rf"(?s:.*\n)?{_BLANK.pattern}\n")
_NEXT_ID = [*NUMERALS[1:], None]
_RANGE = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_NEWDOC = re.compile(rf"^{_BOM}*+#[^\S\n]*newdoc\b", re.MULTILINE)

Row = list[str]


@dataclass(slots=True)
class Sentence:
    """One sentence of CoNLL-U, as rows of cells that can be changed in place."""

    rows: list[Row]
    """Every line, in order: ten cells, or one for a comment."""
    words: list[Row]
    """Those of `rows` that have an integer ID. The lists are shared, not copied."""
    line: int = 1
    """Where the first row is in its file."""

    @classmethod
    def from_forms(cls, forms: Iterable[str]) -> Sentence:
        """A sentence of these words, with every other column empty."""
        words = list(map(blank_row, map(str, count(1)), forms, strict=False))
        return cls(list(words), words)

    def __str__(self) -> str:
        return "\n".join(map("\t".join, self.rows)) + "\n\n"

    @property
    def size(self) -> int:
        """Its number of lines."""
        return len(self.rows)

    def line_of(self, row: Row) -> int:
        """Where one of its rows is in its file."""
        return self.line + self.rows.index(row)

    def blank(self, columns: Iterable[str]) -> None:
        """Empty the named columns of every word."""
        for index in map(COLUMNS.index, columns):
            for word in self.words:
                word[index] = "_"

    def comments(self) -> list[str]:
        """Its comment lines, each with its `#`."""
        return [row[0] for row in self.rows if len(row) == 1]

    def tokens(self) -> Iterator[tuple[Row, list[Row]]]:
        """Each surface token with its words: several for a multiword token, else itself."""
        covered = 0
        for row in self.rows:
            if len(row) == 1 or "." in row[ID]:
                continue
            first, _, last = row[ID].partition("-")
            if int(first) > covered:
                covered = int(last or first)
                yield row, self.words[int(first) - 1 : covered]


def blank_row(identifier: str, form: str) -> Row:
    """A row with nothing but an ID and a FORM."""
    return [identifier, form, "_", "_", "_", "_", "_", "_", "_", "_"]


@dataclass(slots=True)
class Passage:
    """The lines of some whole sentences, as yet unchecked: cheap to cut and to hand to a worker."""

    text: str
    source: str
    line: int
    size: int
    """Its lines or, if they are very long, as many as would hold its text."""

    @classmethod
    def of(cls, text: str, source: str, line: int) -> Passage:
        """The passage of `text`, which starts on `line` of its file."""
        return cls(text, source, line, max(text.count("\n"), len(text) // _LONG_LINE))

    def sentences(self) -> Iterator[Sentence]:
        """Check and parse it."""
        return parse_sentences(self.text.split("\n"), self.source, self.line)

    def by_document(self) -> Iterator[tuple[Passage, bool]]:
        """Cut it before each sentence with `# newdoc`, and say of each part if it has one."""
        text, start, line, opens_document = self.text, 0, self.line, False
        for newdoc in _NEWDOC.finditer(text) if "newdoc" in text else ():
            if earlier := _TO_LAST_BLANK.match(text, start, newdoc.start()):
                yield Passage.of(earlier[0], self.source, line), opens_document
                start, line = earlier.end(), line + earlier[0].count("\n")
            opens_document = True
        yield Passage.of(text[start:], self.source, line) if start else self, opens_document


def cut_passages(chunks: Iterable[str], source: str) -> Iterator[Passage | None]:
    """CoNLL-U text in passages, with None for each `PAUSE` among the chunks."""
    begun: list[str] = []
    first_line, lines, characters = 1, 0, 0
    for run in line_runs(chunks, source):
        if run == PAUSE:
            yield None
            continue
        # A sentence of too many lines is passed on, for parsing to refuse it at the right one.
        if (ended := _TO_LAST_BLANK.match(run)) or lines > MAX_LINES:
            end = ended.end() if ended else 0
            yield Passage.of("".join([*begun, run[:end]]), source, first_line)
            first_line += lines + run.count("\n", 0, end)
            begun, lines, characters, run = [], 0, 0, run[end:]
        begun.append(run)
        lines, characters = lines + run.count("\n"), characters + len(run)
        if characters > MAX_CHARACTERS:
            cause = f"the sentence has more than the limit of {MAX_CHARACTERS:,} characters"
            raise at_line(source, first_line, cause)
    if characters:
        yield Passage.of("".join(begun), source, first_line)


def read_passages(path: PathLike) -> Iterator[Passage]:
    """A CoNLL-U file in passages."""
    return filter(None, cut_passages(read_chunks(path), source_name(path)))


def read_sentences(path: PathLike) -> Iterator[Sentence]:
    """The sentences of a CoNLL-U file, checked as they are read."""
    return chain.from_iterable(map(Passage.sentences, read_passages(path)))


def sentences_of(text: str, source: str) -> Iterator[Sentence]:
    """The sentences of a string of CoNLL-U, under the checks and limits of a file."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    passages = filter(None, cut_passages(checked(in_chunks(text), source), source))
    return chain.from_iterable(map(Passage.sentences, passages))


def parse_sentences(lines: Iterable[str], source: str, first: int = 1) -> Iterator[Sentence]:
    """Check and group lines. Comments that stand alone, or over `NO_WORDS`, have no words."""
    rows: list[Row] = []
    words: list[Row] = []
    range_end = range_line = empty_nodes = 0
    for number, line in enumerate(chain(lines, [""]), first):
        cells = line.split("\t")
        if cells[0] != _NEXT_ID[len(words)] or len(cells) != 10 or not all(cells):
            if not line or _BLANK.fullmatch(line):
                if range_end > len(words):
                    raise at_line(source, range_line, "the range ends past the last word")
                if words == _NO_WORDS:
                    rows, words = [["\t".join(row)] for row in rows], []
                if rows:
                    yield Sentence(rows, words, number - len(rows))
                rows, words, range_end, empty_nodes = [], [], 0, 0
                continue
            if len(rows) >= MAX_LINES:
                raise at_line(source, number, f"the sentence has more than {MAX_LINES:,} lines")
            line = line.lstrip(_BOM)
            if line.startswith("#"):
                if "global.columns" in line and (fault := _declaration_fault(line)):
                    raise at_line(source, number, fault)
                rows.append([line])
                continue
            cells = line.split("\t")
            if fault := _column_fault(cells) or _id_fault(cells[ID], words, range_end, empty_nodes):
                raise at_line(source, number, fault)
            if "-" in cells[ID]:
                range_end, range_line = int(cells[ID].partition("-")[2]), number
                rows.append(cells)
                continue
            if "." in cells[ID]:
                empty_nodes += 1
                rows.append(cells)
                continue
        rows.append(cells)
        words.append(cells)
        empty_nodes = 0


def _declaration_fault(comment: str) -> str | None:
    declared = _DECLARED_COLUMNS.match(comment)
    if not declared or tuple(declared[1].lower().split()) == COLUMNS:
        return None
    return f"CoNLL-U Plus with other columns is not read; they must be {' '.join(COLUMNS).upper()}"


def _column_fault(cells: Row) -> str | None:
    if len(cells) < 10 <= len(" ".join(cells).split()) and cells[0][:1].isdigit():
        if len(cells) == 1 or " " in cells[0]:
            return "columns are separated by spaces; CoNLL-U needs tabs"
    if len(cells) == 1:
        return "1 column, expected 10 separated by tabs (raw text needs --input-format text)"
    if len(cells) != 10:
        return f"{len(cells)} columns, expected 10 separated by tabs"
    if "" in cells:
        return f"the {COLUMNS[cells.index('')].upper()} column is empty; write _ for no value"
    return None


def _id_fault(identifier: str, words: list[Row], range_end: int, empty_nodes: int) -> str | None:
    expected = len(words) + 1
    if identifier == str(expected):
        too_long = f"the sentence has more than the limit of {MAX_WORDS:,} words"
        return too_long if expected > MAX_WORDS else None
    if span := _RANGE.fullmatch(identifier):
        first, last = map(int, span.groups())
        if first != expected or last < first:
            return f"range {identifier} where a range from {expected} upwards was expected"
        return f"range {identifier} overlaps the one before" if first <= range_end else None
    if "." in identifier:
        node = f"{len(words)}.{empty_nodes + 1}"
        return None if identifier == node else f"ID {identifier[:20]} where {node} was expected"
    hint = "; is a blank line missing?" if identifier == "1" else ""
    return f"ID {identifier[:20]} where {expected} was expected{hint}"

"""A table with a row for each word, for pandas, R and spreadsheets."""

import re

from jointud_plugin.documents.formats.base import OutputFormat, id_of
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.ud.sentences import COLUMNS, Sentence

_FORMULA = re.compile(
    r"""'*\s*[=+\-@](?!(?<=[+\-])\d+(?:[.,]\d+)?(?:[eE][+\-]?\d+)?$).*[\w"]""", re.DOTALL
)
"""What a spreadsheet would compute. It leaves alone `-`, `->` and a signed number."""
_MAY_NEED_ESCAPING = re.compile(r'''\t[\s=+\-@']|"''')


def defuse_formula(cell: str) -> str:
    """`cell`, after an apostrophe if a spreadsheet would compute it."""
    return "'" + cell if _FORMULA.match(cell) else cell


def escape_cell(cell: str) -> str:
    """A cell that stays text: an apostrophe before a formula, and quotes as CSV has them."""
    cell = defuse_formula(cell)
    return '"' + cell.replace('"', '""') + '"' if '"' in cell or "\t" in cell else cell


class Tsv(OutputFormat):
    """The columns are those of CoNLL-U, after the ids of the document and the sentence."""

    def header(self) -> str:
        """The names of the columns."""
        offsets = ["start", "end"] if self.offsets else []
        return "\t".join(["doc_id", "sent_id", *COLUMNS, "multiword", *offsets]) + "\n"

    def sentence(self, sentence: Sentence, origin: Origin) -> str:
        """A row for each word."""
        ids = f"{escape_cell(origin.document_id or '')}\t{escape_cell(id_of(sentence, origin))}\t"
        rows = self.word_cells(sentence)
        lines = list(map("\t".join, rows))
        for index, line in enumerate(lines):
            if _MAY_NEED_ESCAPING.search(line):
                lines[index] = "\t".join(map(escape_cell, rows[index]))
        return "".join([f"{ids}{line}\n" for line in lines])

    def empty(self, opening: Opening, text: str) -> str:
        """A row with nothing but the document's id."""
        if not (document_id := opening.origin.document_id):
            return ""
        return escape_cell(document_id) + "\t" * self.header().count("\t") + "\n"

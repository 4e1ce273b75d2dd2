"""Vertical text, for the Corpus Workbench and Sketch Engine."""

import re
from html import escape
from operator import itemgetter
from unicodedata import normalize

from jointud_plugin.documents.formats.base import OutputFormat, id_of
from jointud_plugin.documents.identity import UniqueNames, one_line
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.ud.sentences import COLUMNS, MISC, Sentence

_ORDER = ("form", "lemma", "upos", "xpos", "feats", "id", "head", "deprel", "misc", "multiword")
_COLUMNS = [(*COLUMNS, "multiword").index(name) for name in _ORDER]
_NEWPAR = re.compile(r"#\s*newpar\b")


class Vertical(OutputFormat):
    """A line for each word, inside `<text>`, `<p>` and `<s>`."""

    separator = "</p>\n<p>\n"

    def opening(self, opening: Opening) -> str:
        """`<text>` with the document's fields as attributes, and its first `<p>`."""
        return f"{_text_tag(opening)}<p>\n"

    def sentence(self, sentence: Sentence, origin: Origin) -> str:
        """`<s>` and its words, after a change of paragraph if it opens one."""
        if not sentence.words:
            return ""
        cells = itemgetter(*_COLUMNS, *((MISC + 2, MISC + 3) if self.offsets else ()))
        words = "\n".join(map("\t".join, map(cells, self.word_cells(sentence))))
        paragraph = self.separator if any(map(_NEWPAR.match, sentence.comments())) else ""
        sent_id = _attribute(id_of(sentence, origin))
        return f'{paragraph}<s id="{sent_id}">\n{escape(words, quote=False)}\n</s>\n'

    def closing(self, opening: Opening, text: str) -> str:
        """The ends of the last paragraph and the text."""
        return "</p>\n</text>\n"

    def empty(self, opening: Opening, text: str) -> str:
        """A `<text>` with nothing in it."""
        return f"{_text_tag(opening)}</text>\n"


def _text_tag(opening: Opening) -> str:
    fields = [("id", opening.origin.document_id), *opening.metadata.items()]
    unique = UniqueNames()
    attributes = (
        f' {unique(_name(name)).replace("~", "-")}="{_attribute(one_line(value))}"'
        for name, value in fields
    )
    return f"<text{''.join(attributes)}>\n"


def _name(field: object) -> str:
    """The Workbench takes only lower-case ASCII in a name: `Födelseår` becomes `fodelsear`."""
    letters = normalize("NFKD", str(field).lower()).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", letters).strip("_")
    return name if name[:1].isalpha() else f"field{name}"


def _attribute(value: str) -> str:
    return escape(value, quote=False).replace('"', "&quot;")

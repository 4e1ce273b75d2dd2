"""What an output format has to say, and what those other than CoNLL-U share."""

import re

from jointud_plugin.documents.identity import NUMBER
from jointud_plugin.documents.offsets import offsets_of
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.ud.sentences import FORM, Row, Sentence

_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*(\S.*?)\s*")


class OutputFormat:
    """Writes sentences, which workers do, and what goes around a document, which they do not."""

    separator = ""
    """What a sentence may start with, and the first of a document must not."""
    repeats_text = False
    """Whether `closing` needs the text of a file."""

    def __init__(self, offsets: bool = False) -> None:
        self.offsets = offsets

    def header(self) -> str:
        """The start of a file."""
        return ""

    def opening(self, opening: Opening) -> str:
        """What comes before a document's first sentence."""
        return ""

    def sentence(self, sentence: Sentence, origin: Origin) -> str:
        """One sentence, with `NUMBER` wherever its number belongs."""
        raise NotImplementedError

    def closing(self, opening: Opening, text: str) -> str:
        """What comes after a document's last sentence."""
        return ""

    def empty(self, opening: Opening, text: str) -> str:
        """All of a document that has no sentences."""
        return self.opening(opening) + self.closing(opening, text)

    def word_cells(self, sentence: Sentence) -> list[Row]:
        """Each word's ten cells, the multiword token that it is in, and perhaps its offsets."""
        if not self.offsets and len(sentence.rows) == len(sentence.words) + len(
            sentence.comments()
        ):
            return [[*word, "_"] for word in sentence.words]
        rows = []
        for token, words in sentence.tokens():
            more = ["_" if token is words[0] else token[FORM]]
            if self.offsets:
                more += offsets_of(token) or ("_", "_")
            for word in words:
                rows.append(word + more)
        return rows


def id_of(sentence: Sentence, origin: Origin) -> str:
    """The sentence's `# sent_id`, or one made for it."""
    for row in sentence.rows:
        if len(row) > 1:
            break
        if comment := _SENT_ID.fullmatch(row[0]):
            return comment[1]
    return origin.sentence_prefix + NUMBER

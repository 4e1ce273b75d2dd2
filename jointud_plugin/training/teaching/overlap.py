"""Finding dev sentences in the user's text: a student that learned them would score too well."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from jointud_plugin.ud.sentences import FORM, Sentence

_RUN = 8
"""Two sentences do not share this many words in a row by chance."""
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"[.!?…。！？]")


class DevSentences:
    """Knows the dev sentences in any case and punctuation, even if they were split otherwise."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.texts = list(map(_text, sentences))
        self._whole = set(map(_letters, self.texts)) - {""}
        self._runs = {run for text in self.texts for run in _runs(text)}

    def repeated_in(self, sentence: Sentence) -> bool:
        """Whether `sentence` is or holds a dev sentence, or shares a long run of words with one."""
        text = _text(sentence)
        parts = map(_letters, [text, *_SENTENCE_END.split(text)])
        return not (self._whole.isdisjoint(parts) and self._runs.isdisjoint(_runs(text)))


def _text(sentence: Sentence) -> str:
    return normalize("NFKC", " ".join(token[FORM] for token, _ in sentence.tokens())).casefold()


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _WORD.findall(text)
    return zip(*(words[start:] for start in range(_RUN)), strict=False)

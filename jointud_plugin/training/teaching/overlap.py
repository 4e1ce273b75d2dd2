"""Finding dev sentences in the user's text: a student that learned them would score too well."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from jointud_plugin.ud.sentences import FORM, Sentence

_RUN = 8
"""Two sentences do not share this many words in a row by chance."""
_SHORTEST_RUN = 5
"""A shorter dev sentence, such as `I don't know`, may well be a part of another sentence."""
_SHORTEST_PART = 3
"""Anything shorter between two full stops may be an abbreviation."""
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"[.!?:…。！？]")


class DevSentences:
    """Knows the dev sentences in any case and punctuation, even if they were split otherwise."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.texts = list(map(_text, sentences))
        wholes = list(map(_WORD.findall, self.texts))
        parts = [
            part for text in self.texts for part in _parts(text) if len(part) >= _SHORTEST_PART
        ]
        self._spellings = set(map("".join, wholes + parts)) - {""}
        self._runs = {run for words in wholes for run in _runs(words, _RUN)}
        self._runs.update(tuple(words) for words in wholes + parts if len(words) < _RUN)

    def repeated_in(self, sentence: Sentence) -> bool:
        """Whether `sentence` is or holds a dev sentence, or shares a long run of words with one."""
        words = _WORD.findall(text := _text(sentence))
        spellings = map("".join, [words, *_parts(text)])
        runs = (run for size in range(_SHORTEST_RUN, _RUN + 1) for run in _runs(words, size))
        return not (self._spellings.isdisjoint(spellings) and self._runs.isdisjoint(runs))


def _text(sentence: Sentence) -> str:
    return normalize("NFKC", " ".join(token[FORM] for token, _ in sentence.tokens())).casefold()


def _parts(text: str) -> Iterator[list[str]]:
    """The words of each stretch that a segmenter might take for a sentence."""
    return map(_WORD.findall, _SENTENCE_END.split(text))


def _runs(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)

"""Which lemmas of a treebank inflect alike, judged by the endings that they were seen with."""

from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from random import Random
from typing import NamedTuple

Word = tuple[str, str, str, str, str]
"""FORM, LEMMA, UPOS, XPOS and FEATS."""

_MIN_STEM = 2


class Inflection(NamedTuple):
    """How a form and its lemma end after their common stem, and the form's tags."""

    form_ending: str
    lemma_ending: str
    tags: tuple[str, ...]


class Paradigms:
    """The inflections of a treebank's words, and which of them one lemma can have together."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._inflections = {w: found for w in dict.fromkeys(words) if (found := _inflection(w))}
        self._lemmas: dict[Inflection, list[str]] = defaultdict(list)
        paradigms: dict[tuple[str, str], list[Inflection]] = defaultdict(list)
        for lemma, inflection in dict.fromkeys((w[1], i) for w, i in self._inflections.items()):
            self._lemmas[inflection].append(lemma)
            paradigms[lemma, inflection.tags[0]].append(inflection)
        self._related: dict[Inflection, list[Inflection]] = defaultdict(list)
        for paradigm in paradigms.values():
            for inflection in paradigm:
                self._related[inflection] += [other for other in paradigm if other != inflection]

    def analogue(self, word: Word, generator: Random) -> tuple[str, str]:
        """The form that some like lemma would have in `word`'s place, and that lemma.

        `flickan` and `flickorna` share a lemma, so `gatan` suggests `gatorna`. With nothing to go
        by, the word's own form and lemma.
        """
        if (own := self._inflections.get(word)) and (related := self._related[own]):
            lemma = generator.choice(self._lemmas[generator.choice(related)])
            stem = lemma.removesuffix(own.lemma_ending)
            if lemma.endswith(own.lemma_ending) and len(stem) >= _MIN_STEM:
                form = stem + own.form_ending
                return form.capitalize() if word[0][0].isupper() else form, lemma
        return word[:2]


def _inflection(word: Word) -> Inflection | None:
    form, lemma = word[0].lower(), word[1]
    stem = len(commonprefix([form, lemma]))
    if stem < _MIN_STEM or lemma != lemma.lower():
        return None
    return Inflection(form[stem:], lemma[stem:], word[2:])

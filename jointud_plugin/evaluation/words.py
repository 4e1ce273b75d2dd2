"""Each word of an evaluation with its match on the other side, and what is right about it.

Words are matched by the official scorer, and judged by its rules, so that the report's tables
add up to the official scores: relations count without their subtypes, and only universal features.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from jointud_plugin.evaluation.official import Evaluation, misc_of
from jointud_plugin.evaluation.scorer import UNIVERSAL_FEATURES, align_words
from jointud_plugin.ud.examples import head_of
from jointud_plugin.ud.sentences import (
    DEPREL,
    FEATS,
    FORM,
    HEAD,
    ID,
    LEMMA,
    UPOS,
    XPOS,
    Row,
    Sentence,
)

_CONTEXT_WORDS = 8


class Context(NamedTuple):
    """A place in a sentence, with a few words on each side."""

    before: str
    focus: str
    after: str
    line: int
    """Where the sentence begins in its file."""


@dataclass(slots=True, eq=False, repr=False)
class Word:
    """A gold or a predicted word."""

    row: Row
    sentence: Sentence
    companions: list[Word]
    """All the words of its sentence, itself too."""
    head: Word | None = None
    match: Word | None = None
    """The same word on the other side, unless that side split the text differently."""
    right: set[str] = field(default_factory=set)
    """The metrics by which this word and its match agree."""

    def __getitem__(self, column: int) -> str:
        return normalize("NFC", self.row[column])

    @property
    def relation(self) -> str:
        """DEPREL without its subtype."""
        return self[DEPREL].partition(":")[0]

    @property
    def number(self) -> int:
        """The word's ID."""
        return int(self.row[ID])

    def context(self) -> Context:
        """The word among its neighbours."""
        return context_of(self.sentence, self.sentence.words, self.number - 1, self.number)


def context_of(sentence: Sentence, rows: Sequence[Row], start: int, stop: int) -> Context:
    """`rows[start:stop]` among their neighbours. `rows` are the sentence's words or tokens."""
    parts = (
        rows[max(0, start - _CONTEXT_WORDS) : start],
        rows[start:stop],
        rows[stop : stop + _CONTEXT_WORDS],
    )
    before, focus, after = (" ".join(row[FORM] for row in part) for part in parts)
    return Context(before, focus, after, sentence.line)


class MatchedWords:
    """All the words of an evaluation, in the order of their files."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        values = _VALUES | {name: _misc_reader(key) for name, key in evaluation.misc_keys.items()}
        self.values = {name: values[name] for name in evaluation.tally.metrics if name in values}
        """How to show a word's value, for each scored metric that judges single words."""
        self.metrics = list(self.values)
        self.gold: list[Word] = []
        self.predicted: list[Word] = []
        for stretch in evaluation.stretches:
            gold, predicted = list(_words(stretch.gold)), list(_words(stretch.predicted))
            for index, match in align_words(stretch).items():
                gold[index].match, predicted[match].match = predicted[match], gold[index]
            self.gold += gold
            self.predicted += predicted
        for word, prediction in self.pairs():
            word.right = prediction.right = {
                metric for metric in self.metrics if self._agree(metric, word, prediction)
            }

    def pairs(self) -> Iterator[tuple[Word, Word]]:
        """Each gold word that has a match, with that match."""
        return ((word, word.match) for word in self.gold if word.match)

    def gold_sentences(self) -> Iterator[list[Word]]:
        """The gold words, a sentence at a time."""
        return (word.companions for word in self.gold if word.row[ID] == "1")

    def _agree(self, metric: str, gold: Word, predicted: Word) -> bool:
        if metric in ("UAS", "LAS"):
            same_relation = metric == "UAS" or gold.relation == predicted.relation
            return same_relation and same_head(gold, predicted)
        if metric == "Lemmas" and gold.row[LEMMA] == "_":
            return True
        return self.values[metric](gold) == self.values[metric](predicted)


def same_head(gold: Word, predicted: Word) -> bool:
    """Whether both are roots, or their heads match."""
    if gold.head and predicted.head:
        return gold.head.match is predicted.head
    return gold.row[HEAD] == predicted.row[HEAD] == "0"


def _words(sentences: Sequence[Sentence]) -> Iterator[Word]:
    for sentence in sentences:
        words: list[Word] = []
        words += [Word(row, sentence, words) for row in sentence.words]
        for word in words:
            if (head := head_of(word.row, len(words))) > 0:
                word.head = words[head - 1]
        yield from words


def _misc_reader(key: str) -> Callable[[Word], str]:
    return lambda word: misc_of(word.row, key)


@lru_cache(maxsize=1 << 12)
def _universal(feats: str) -> str:
    counted = (pair for pair in feats.split("|") if pair.partition("=")[0] in UNIVERSAL_FEATURES)
    return "|".join(sorted(counted)) or "_"


def _head(word: Word) -> str:
    """The head's form, and how far to the left or right it is: a form may occur twice."""
    if word.head:
        return f"{word.head[FORM]} ({word.head.number - word.number:+})"
    return "(root)" if word.row[HEAD] == "0" else "_"


_VALUES: dict[str, Callable[[Word], str]] = {
    "UPOS": lambda word: word[UPOS],
    "XPOS": lambda word: word[XPOS],
    "UFeats": lambda word: _universal(word[FEATS]),
    "Lemmas": lambda word: word[LEMMA],
    "UAS": _head,
    "LAS": lambda word: f"{word.relation} of {_head(word)}" if word.head else word.relation,
}

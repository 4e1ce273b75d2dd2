"""Two systems on one gold file: how their scores differ, and in which sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from jointud_plugin.evaluation.official import Evaluation
from jointud_plugin.evaluation.resampling import paired_differences
from jointud_plugin.evaluation.words import MatchedWords, Word
from jointud_plugin.ud.sentences import FORM, Sentence

_NO_MATCH = "(split differently)"
_COLUMN_OF = {"UFeats": "FEATS", "Lemmas": "LEMMA", "UAS": "HEAD", "LAS": "Arc"}


class Answer(NamedTuple):
    """What one system says of a word."""

    value: str
    is_right: bool


class Disagreement(NamedTuple):
    """One value of one gold word, on which two systems differ."""

    number: int
    """The word's ID."""
    form: str
    column: str
    gold: str
    answers: tuple[Answer, Answer]


class DifferingSentence(NamedTuple):
    """A gold sentence on which two systems differ."""

    sentence: Sentence
    disagreements: list[Disagreement]
    words: tuple[list[Word], list[Word]]
    """The gold words, as matched with each system's."""

    @property
    def right(self) -> list[int]:
        """On how many of the disagreements each system is right."""
        return [sum(item.answers[side].is_right for item in self.disagreements) for side in (0, 1)]

    @property
    def lead(self) -> int:
        """How many more values the first system has right than the second."""
        first, second = self.right
        return first - second


class Comparison:
    """Two evaluations against the same gold sentences."""

    def __init__(self, first: Evaluation, second: Evaluation) -> None:
        self.evaluations = first, second
        self.words = MatchedWords(first), MatchedWords(second)
        self.differences = paired_differences(first.tally, second.tally)
        self.sentences = _differing_sentences(*self.words)
        """Every gold sentence with a disagreement: first, those where one system leads most."""


def _differing_sentences(first: MatchedWords, second: MatchedWords) -> list[DifferingSentence]:
    metrics = [metric for metric in first.metrics if metric in second.metrics]
    if "LAS" in metrics:
        metrics.remove("UAS")  # One wrong arc is one error.
    sentences = []
    for words in zip(first.gold_sentences(), second.gold_sentences(), strict=True):
        disagreements = [
            disagreement
            for pair in zip(*words, strict=True)
            for disagreement in _disagreements(pair, metrics, first)
        ]
        if disagreements:
            sentences.append(DifferingSentence(words[0][0].sentence, disagreements, words))
    return sorted(sentences, key=lambda sentence: -abs(sentence.lead))


def _disagreements(
    pair: tuple[Word, Word], metrics: list[str], words: MatchedWords
) -> Iterator[Disagreement]:
    """`pair` is one gold word, as matched with each system's."""
    gold, (first, second) = pair[0], (word.match for word in pair)
    if first is None or second is None:
        if first or second:
            found, missed = Answer(gold[FORM], True), Answer(_NO_MATCH, False)
            answers = (found, missed) if first else (missed, found)
            yield Disagreement(gold.number, gold[FORM], "FORM", gold[FORM], answers)
        return
    if _ends_sentence(first) != _ends_sentence(second):
        expected = _ends_sentence(gold)
        one, other = (Answer(end, end == expected) for end in map(_ends_sentence, (first, second)))
        yield Disagreement(gold.number, gold[FORM], "Sentence end", expected, (one, other))
    for metric in metrics:
        if metric not in first.right or metric not in second.right:
            value = words.values[metric]
            one, other = (Answer(value(word), metric in word.right) for word in (first, second))
            if one != other:
                column = _COLUMN_OF.get(metric, metric)
                yield Disagreement(gold.number, gold[FORM], column, value(gold), (one, other))


def _ends_sentence(word: Word) -> str:
    return "yes" if word is word.companions[-1] else "no"

"""The values of a treebank that are likeliest to be errors."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jointud_plugin.crossvalidation.alternatives import ByColumn
from jointud_plugin.crossvalidation.contexts import describe_words
from jointud_plugin.crossvalidation.evidence import (
    ANYTHING_ELSE,
    Candidates,
    gather_candidates,
)
from jointud_plugin.crossvalidation.folds import Entry
from jointud_plugin.crossvalidation.patterns import patterns_for
from jointud_plugin.crossvalidation.variations import Variation, find_variations
from jointud_plugin.crossvalidation.weighing import weigh
from jointud_plugin.documents.formats.tsv import escape_cell
from jointud_plugin.ud.examples import concatenate
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import FORM

_CONTEXT_WORDS = 8
_HEADER = "file line sent_id id form column given predicted probability elsewhere context".split()


class Word(NamedTuple):
    """A word of the treebank."""

    entry: Entry
    number: int
    """Its ID in its sentence."""

    @property
    def form(self) -> str:
        """As the file has it."""
        return self.entry.sentence.words[self.number - 1][FORM]

    @property
    def line(self) -> int:
        """Its line in its file."""
        return self.entry.sentence.line_of(self.entry.sentence.words[self.number - 1])

    def context(self, reach: int = _CONTEXT_WORDS) -> tuple[str, str]:
        """The text of up to `reach` words before it, and after it."""
        forms = [row[FORM] for row in self.entry.sentence.words]
        return " ".join(forms[: self.number - 1][-reach:]), " ".join(forms[self.number :][:reach])


class Suspect(NamedTuple):
    """A value that may be an error."""

    word: Word
    column: str
    given: str
    predicted: str
    """The likeliest other value."""
    probability: float
    """Of `predicted`, going by everything but the given value."""
    elsewhere: str
    """If the treebank varies in this very context: the other words' values, with their counts."""


class Findings(NamedTuple):
    """All that is worth a second look in a treebank."""

    suspects: list[Suspect]
    """The likeliest error first."""
    variations: list[Variation]
    """The most one-sided first."""
    words: list[Word]
    """The whole treebank's, which a variation gives by index."""


class _Rival(NamedTuple):
    value: str
    probability: float
    is_likelier: bool
    """Than the given value."""


def find_suspects(entries: Sequence[Entry], alternatives: ByColumn) -> Findings:
    """Rank a treebank's values, given by column what the folds' models made of each word.

    A value is a suspect if another is likelier, or if it is outvoted in its own context.
    """
    examples = [entry.example for entry in entries]
    traits, gold = describe_words(examples), concatenate(examples)
    words = [Word(entry, n) for entry in entries for n in range(1, len(entry.example) + 1)]
    suspects, variations = [], []
    for column, proposed in alternatives.items():
        if not any(given := gold.column(column)):
            continue
        patterns = patterns_for(column, examples, traits)
        candidates = gather_candidates(column, given, proposed, traits, patterns)
        in_column = find_variations(column, given, traits)
        outvoted = {word: variation for variation in in_column for word in variation.outvoted}
        for word, (rival, probability, is_likelier) in _strongest_rivals(candidates):
            if is_likelier or word in outvoted:
                elsewhere = _other_values(outvoted[word], given[word]) if word in outvoted else ""
                suspect = Suspect(words[word], column, given[word], rival, probability, elsewhere)
                suspects.append(suspect)
        variations += in_column
    suspects.sort(key=lambda suspect: -suspect.probability)
    return Findings(suspects, sorted(variations, key=lambda variation: -variation.lead), words)


def _strongest_rivals(candidates: Candidates) -> Iterator[tuple[int, _Rival]]:
    """Each word for which some other value than its own is proposed, and the likeliest such."""
    probabilities, values = weigh(candidates).tolist(), candidates.values
    spans = pairwise([*candidates.starts.tolist(), len(values)])
    for word, (given, end) in zip(candidates.words, spans, strict=True):
        if rivals := [index for index in range(given + 1, end) if values[index] != ANYTHING_ELSE]:
            best = max(rivals, key=probabilities.__getitem__)
            is_likelier = probabilities[best] > probabilities[given]
            yield word, _Rival(values[best], probabilities[best], is_likelier)


def _other_values(variation: Variation, given: str) -> str:
    counts = {value: len(words) - (value == given) for value, words in variation.words.items()}
    return ", ".join(f"{value} ×{count}" for value, count in counts.items() if count)


def write_suspects(path: Path, suspects: Sequence[Suspect]) -> None:
    """Write `suspects.tsv`."""
    rows = [_HEADER, *map(_cells, suspects)]
    write_text(path, ("\t".join(map(escape_cell, row)) + "\n" for row in rows))


def _cells(suspect: Suspect) -> list[str]:
    word = suspect.word
    before, after = word.context()
    return [
        word.entry.file,
        str(word.line),
        word.entry.sent_id,
        str(word.number),
        word.form,
        suspect.column.upper(),
        suspect.given,
        suspect.predicted,
        f"{suspect.probability:.4f}",
        suspect.elsewhere,
        f"{before} [{word.form}] {after}".strip(),
    ]

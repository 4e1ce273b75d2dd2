"""Filling in the predicted columns of some sentences, as the user's options ask."""

from collections.abc import Collection
from dataclasses import dataclass
from operator import itemgetter
from unicodedata import normalize

from jointud_plugin.annotation.network import Network, analyse
from jointud_plugin.annotation.user_lexicon import UserLexicon
from jointud_plugin.coding.calibration import Calibration, calibrate
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.ud.columns import read_cell, write_misc_value
from jointud_plugin.ud.sentences import COLUMNS, DEPREL, FORM, LEMMA, MISC, UPOS, Row, Sentence

_PROBABILITY = "Prob="
_UNSEEN = "Unseen=Yes"


def probability_note(column: str) -> str:
    """How a column's note in MISC begins: `UposProb=`, or `NERProb=` for the key `NER`."""
    return (column.capitalize() if column in COLUMNS else column) + _PROBABILITY


@dataclass(frozen=True)
class Labeller:
    """A network and the user's options. `dataclasses.replace` copies it cheaply, with others."""

    network: Network
    calibration: Calibration
    fill_gaps: bool = False
    lexicon: UserLexicon | None = None
    confidence: bool = False
    max_sentences: int | None = None
    style: str | None = None
    """The treebank whose conventions to follow; by default, the first that the model learned."""

    def __post_init__(self) -> None:
        self.network.scheme.find_style(self.style)  # An unknown one is refused before any work.

    def label(self, sentences: list[Sentence]) -> list[Sentence]:
        """Change `sentences` in place, and give them back."""
        rows = [sentence.words for sentence in sentences if sentence.words]
        if not rows:
            return sentences
        order, analysis = analyse(
            self.network,
            [[normalize("NFC", word[FORM]) for word in words] for words in rows],
            style=self.network.scheme.find_style(self.style),
            given=rows if self.fill_gaps else (),
            probabilities=self.confidence,
            max_sentences=self.max_sentences,
        )
        words = [word for index in order for word in rows[index]]
        user_lemmas = self._user_lemmas(words, analysis)
        if self.confidence:
            self._add_confidence(words, analysis, user_lemmas)
        elif _PROBABILITY in "".join(map(itemgetter(MISC), words)):
            self._remove_stale_notes(words, analysis, user_lemmas)
        self._write(words, analysis)
        for position, lemma in user_lemmas.items():
            words[position][LEMMA] = lemma
        return sentences

    def _is_open(self, word: Row, column: str) -> bool:
        """Whether a prediction may be written into this cell."""
        return not self.fill_gaps or read_cell(word, column) == "_"

    def _write(self, words: list[Row], analysis: Analysis) -> None:
        scheme = self.network.scheme
        for key in scheme.misc_keys:
            for word, value in zip(words, analysis.values[key], strict=True):
                if self._is_open(word, key):
                    write_misc_value(word, key, value)
        if not scheme.columns:
            return
        # One assignment to a slice of each row is much faster than one to each cell.
        span = slice(COLUMNS.index(scheme.columns[0]), COLUMNS.index(scheme.columns[-1]) + 1)
        columns = []
        for index in range(span.start, span.stop):
            values = analysis.values.get(COLUMNS[index]) or [word[index] for word in words]
            if self.fill_gaps:
                pairs = zip(words, values, strict=True)
                values = [value if word[index] == "_" else word[index] for word, value in pairs]
            columns.append(values)
        for word, cells in zip(words, zip(*columns, strict=True), strict=True):
            word[span] = cells

    def _user_lemmas(self, words: list[Row], analysis: Analysis) -> dict[int, str]:
        """The lemmas that the user's lexicon has, by the position of their words."""
        if not self.lexicon:
            return {}
        predicted_upos, lemmas = analysis.values.get("upos"), {}
        for position, (word, form) in enumerate(zip(words, analysis.forms, strict=True)):
            upos = word[UPOS]
            if predicted_upos and self._is_open(word, "upos"):
                upos = predicted_upos[position]
            if self._is_open(word, "lemma") and (lemma := self.lexicon.look_up(form, upos)):
                lemmas[position] = lemma
        return lemmas

    def _add_confidence(
        self, words: list[Row], analysis: Analysis, user_lemmas: Collection[int]
    ) -> None:
        """Write notes for what is about to be predicted, in place of all those of earlier runs."""
        scheme = self.network.scheme
        unseen = scheme.lexicon.unseen(analysis.forms)
        calibrated = calibrate(self.calibration, analysis.probabilities, unseen)
        columns = [
            (column, probability_note(column), calibrated[column].tolist())
            for column in (*scheme.columns, *scheme.misc_keys)
        ]
        noted_columns = (*COLUMNS[LEMMA : DEPREL + 1], *scheme.misc_keys)
        earlier_notes = (*map(probability_note, noted_columns), _UNSEEN)
        for position, word in enumerate(words):
            notes = _notes_without(word, earlier_notes)
            notes += [
                f"{start}{probabilities[position]:.3f}"
                for column, start, probabilities in columns
                if self._is_open(word, column)
                and not (column == "lemma" and position in user_lemmas)
            ]
            word[MISC] = "|".join([*notes, _UNSEEN] if unseen[position] else notes) or "_"

    def _remove_stale_notes(
        self, words: list[Row], analysis: Analysis, user_lemmas: Collection[int]
    ) -> None:
        """Take away an earlier run's probabilities of the values that are about to be replaced."""
        for position, word in enumerate(words):
            if _PROBABILITY not in word[MISC]:
                continue
            replaced = [column for column in analysis.values if self._is_open(word, column)]
            replaced += ["lemma"] if position in user_lemmas else []
            notes = _notes_without(word, tuple(map(probability_note, replaced)))
            if not any(_PROBABILITY in note for note in notes):
                notes = [note for note in notes if note != _UNSEEN]
            word[MISC] = "|".join(notes) or "_"


def _notes_without(word: Row, starts: tuple[str, ...]) -> list[str]:
    return [note for note in word[MISC].split("|") if note != "_" and not note.startswith(starts)]

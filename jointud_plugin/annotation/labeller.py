"""Filling in the predicted columns of some sentences, as the user's options ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np

from jointud_plugin.annotation.network import Network
from jointud_plugin.annotation.user_lexicon import UserLexicon
from jointud_plugin.coding.batches import Batch, batches, forms_of
from jointud_plugin.coding.calibration import Calibration, calibrate
from jointud_plugin.coding.decoding import Analysis, Given, decode
from jointud_plugin.ud.examples import head_of
from jointud_plugin.ud.features import join_features, split_features
from jointud_plugin.ud.sentences import (
    COLUMNS,
    DEPREL,
    FEATS,
    FORM,
    HEAD,
    LEMMA,
    MISC,
    UPOS,
    XPOS,
    Row,
    Sentence,
)

_PROBABILITY_KEYS = {
    column: f"{column.capitalize()}Prob=" for column in COLUMNS[LEMMA : DEPREL + 1]
}
_UNSEEN = "Unseen=Yes"
_OWN_NOTES = (*_PROBABILITY_KEYS.values(), _UNSEEN)


@dataclass
class Labeller:
    network: Network
    calibration: Calibration
    fill_gaps: bool = False
    lexicon: UserLexicon | None = None
    confidence: bool = False
    max_sentences: int | None = None

    def label(self, sentences: list[Sentence]) -> list[Sentence]:
        """Change `sentences` in place, and give them back."""
        rows = sorted((sentence.words for sentence in sentences if sentence.words), key=len)
        forms = [[normalize("NFC", word[FORM]) for word in words] for words in rows]
        cuts = batches(
            range(len(rows)), list(map(len, rows)), self.network.batch_words, self.max_sentences
        )
        if rows:
            self._fill(rows, [forms[cut[0] : cut[-1] + 1] for cut in cuts])
        return sentences

    def _fill(self, sentences: list[list[Row]], forms: Sequence[Batch]) -> None:
        words = list(chain.from_iterable(sentences))
        given = _given(sentences) if self.fill_gaps else None
        scores = self.network.score(forms)
        analysis = decode(self.network.scheme, forms, scores, given, self.confidence)
        overruled = self._overrule(words, forms_of(forms), analysis) if self.lexicon else {}
        if self.confidence:
            self._add_confidence(words, forms_of(forms), analysis, overruled)
        indices = [COLUMNS.index(column) for column in analysis.values]
        span, columns = slice(min(indices), max(indices) + 1), []
        for index in range(span.start, span.stop):
            values = analysis.values.get(COLUMNS[index]) or [word[index] for word in words]
            if self.fill_gaps:
                pairs = zip(words, values, strict=True)
                values = [value if word[index] == "_" else word[index] for word, value in pairs]
            columns.append(values)
        for word, cells in zip(words, zip(*columns, strict=True), strict=True):
            word[span] = cells
        for position, lemma in overruled.items():
            words[position][LEMMA] = lemma

    def _is_open(self, word: Row, index: int) -> bool:
        return not self.fill_gaps or word[index] == "_"

    def _overrule(self, words: list[Row], forms: list[str], analysis: Analysis) -> dict[int, str]:
        assert self.lexicon is not None
        predicted = analysis.values.get("upos")
        found = {}
        for position, (word, form) in enumerate(zip(words, forms, strict=True)):
            upos = predicted[position] if predicted and self._is_open(word, UPOS) else word[UPOS]
            if self._is_open(word, LEMMA) and (lemma := self.lexicon.look_up(form, upos)):
                found[position] = lemma
        return found

    def _add_confidence(
        self, words: list[Row], forms: list[str], analysis: Analysis, overruled: dict[int, str]
    ) -> None:
        scheme = self.network.scheme
        unseen = np.array([form not in scheme.lexicon.forms for form in forms])
        calibrated = calibrate(self.calibration, analysis.probabilities, unseen)
        columns = [
            (COLUMNS.index(column), _PROBABILITY_KEYS[column], calibrated[column].tolist())
            for column in scheme.columns
        ]
        for position, word in enumerate(words):
            notes = [
                note
                for note in word[MISC].split("|")
                if note != "_" and not note.startswith(_OWN_NOTES)
            ]
            notes += [
                f"{key}{values[position]:.3f}"
                for index, key, values in columns
                if self._is_open(word, index) and not (index == LEMMA and position in overruled)
            ]
            word[MISC] = "|".join([*notes, _UNSEEN] if unseen[position] else notes) or "_"


def _given(sentences: list[list[Row]]) -> Given:
    def value(cell: str) -> str:
        return "" if cell == "_" else normalize("NFC", cell)

    given = Given([], [], [])
    for words in sentences:
        for word in words:
            feats = join_features(split_features(word[FEATS]).items())
            given.lemmas.append(value(word[LEMMA]))
            given.tags.append((value(word[UPOS]), value(word[XPOS]), value(feats)))
            is_root = word[HEAD] == "_" and word[DEPREL] == "root"
            given.heads.append(0 if is_root else head_of(word, len(words)))
    return given

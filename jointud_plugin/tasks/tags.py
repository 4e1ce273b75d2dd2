"""UPOS, XPOS and FEATS, chosen together so that they agree."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import filterfalse
from operator import itemgetter
from typing import Any

import numpy as np

from jointud_plugin.coding.characters import plain, universal_tag
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import TAG_COLUMNS, Slot, TagCoder
from jointud_plugin.coding.words import WordCoder
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import Scores, Task
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.features import join_features, split_features

_SEEN, _SEEN_WITH_LEMMA = 2.0, 20.0
"""In filling gaps, the bonus for tags that training had for the form, or for form and lemma."""


class TagTask(Task):
    """The tag columns that a model predicts. Every model has this task first, even with none."""

    kind = name = scores_name = "tags"

    def __init__(self, coder: TagCoder, lexicon: Lexicon, words: WordCoder) -> None:
        self.coder, self._lexicon = coder, lexicon
        self._knows_signs = words.plain and "upos" in coder.columns
        self.columns = coder.columns

    @staticmethod
    def vocabulary_entries(example: Example) -> Iterator[tuple[str, str]]:
        """Each column's values."""
        for column in TAG_COLUMNS:
            yield from ((f"{column}_tags", tag) for tag in example.column(column) if tag)

    def decode(self, analysis: Analysis, scores: Scores) -> None:
        """Choose from scores (N, labels of all slots), and keep the choices for later tasks."""
        tag_scores = scores.take(self) if self.columns else np.empty((len(analysis.forms), 0))
        analysis.tag_ids, analysis.tags = self.coder.choose(tag_scores)
        new_signs = self._new_signs(analysis.forms) if self._knows_signs else {}
        for word, upos in new_signs.items():
            analysis.tag_ids[word] = self.coder.complete(tag_scores[word], (upos, "", ""), {})
        if analysis.given_rows and self.columns:
            self._agree_with_given(analysis, tag_scores)
        if new_signs or analysis.given_rows:
            analysis.tags = self.coder.decode(analysis.tag_ids)
        for word, upos in new_signs.items():
            if analysis.tags[word][0] != upos and not analysis.given_rows:
                analysis.tags[word] = upos, "_", "_"  # The treebank has no such tag.
        for column in self.columns:
            value_of = itemgetter(TAG_COLUMNS.index(column))
            analysis.values[column] = list(map(value_of, analysis.tags))
        if analysis.wants_probabilities:
            analysis.probabilities |= self.coder.probabilities(tag_scores, analysis.tag_ids)

    def _new_signs(self, forms: list[str]) -> dict[int, str]:
        """The UPOS, by position, of the punctuation and emoji that training never had."""
        known = self._lexicon.forms
        unseen = set(filterfalse(str.isalnum, forms)) - known
        tags = {f: tag for f in unseen if (tag := universal_tag(f)) and plain(f) not in known}
        return {word: tags[form] for word, form in enumerate(forms) if form in tags} if tags else {}

    def _agree_with_given(self, analysis: Analysis, tag_scores: np.ndarray) -> None:
        given = zip(*map(analysis.given, ("lemma", *TAG_COLUMNS)), strict=True)
        for word, (lemma, upos, xpos, feats) in enumerate(given):
            wanted = upos, xpos, feats and join_features(split_features(feats).items())
            if lemma or any(wanted):
                seen = self._lexicon.analyses(analysis.forms[word])
                bonus = _SEEN_WITH_LEMMA if lemma else _SEEN
                bonuses = {tags: bonus for tags, known in seen if lemma in ("", known)}
                analysis.tag_ids[word] = self.coder.complete(tag_scores[word], wanted, bonuses)

    def settings(self) -> dict[str, Any]:
        """The fields of its `TagCoder`."""
        return asdict(self.coder)

    @classmethod
    def from_settings(cls, settings: dict[str, Any], words: WordCoder, lexicon: Lexicon) -> Task:
        """The task that had these `settings`."""
        slots = [Slot(*slot) for slot in settings["slots"]]
        combinations = list(map(tuple, settings["combinations"]))
        return cls(TagCoder(slots, combinations, settings["agreement"]), lexicon, words)

"""Gold text as the inputs and the targets of the segmenter's network."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jointud_plugin.coding.characters import Remembered
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import number
from jointud_plugin.segmentation.boundaries import BOUNDARIES, ENDS_SENTENCE, ENDS_TOKEN
from jointud_plugin.segmentation.network import SegmenterTables
from jointud_plugin.segmentation.word_rules import FIRST_RULE, UNCHANGED
from jointud_plugin.training.segmenters.gold import GoldText, GoldToken
from jointud_plugin.training.segmenters.tables import Labels, Split, split_of


class Targets[Array: Any](NamedTuple):
    """For each of A atoms."""

    rows: Array
    """(A, features): the input."""
    gold: Array
    """(A, 5): its boundary, start rule, end rule, UPOS and role, each of which may be a gap."""
    choice_sets: Array
    """(A, 2): which rows of `TargetCoder.choice_masks` say what start and end rules would fit."""


class TargetCoder:
    """Knows the labels of the network's five tasks."""

    def __init__(
        self, tables: SegmenterTables, labels: Mapping[Split, Labels], tokens: Sequence[GoldToken]
    ) -> None:
        self._tables, self._labels = tables, labels
        self._upos = number(sorted({token.upos for token in tokens} - {"_"}))
        self._roles = number(sorted({token.role for token in tokens} - {"_"}))
        rules = tables.word_rules
        rule_sizes = [FIRST_RULE + len(rules.start_rules), FIRST_RULE + len(rules.end_rules)]
        self.sizes = [BOUNDARIES, *rule_sizes]
        """How many labels each task has whose scores the segmenter reads."""
        self.side_sizes = [len(self._upos) or 1, len(self._roles) or 1]
        self._choice_sets: dict[tuple[int, ...], int] = {(UNCHANGED,): 0}
        self._encoded = Remembered(self._encode_token, limit=1 << 19)

    def encode(self, text: GoldText) -> Targets[np.ndarray]:
        """The rules' targets are at a token's first and last atom, and its tags at the first."""
        atoms, last = text.atoms, text.last_atoms.clip(0)
        first = np.minimum(np.append(0, last[:-1] + 1), last)
        by_token = np.array(list(map(self._encoded.__getitem__, text.tokens))).T
        start_rule, end_rule, upos, role, start_choices, end_choices = by_token
        gold, choice_sets = np.full((len(atoms), 5), IGNORED), np.zeros((len(atoms), 2), np.int64)
        gold[:, 0] = text.ends_token() * ENDS_TOKEN
        gold[last[text.sentence_ends], 0] = ENDS_SENTENCE
        gold[first, 1], gold[last, 2], gold[first, 3], gold[first, 4] = (
            start_rule,
            end_rule,
            upos,
            role,
        )
        choice_sets[first, 0], choice_sets[last, 1] = start_choices, end_choices
        return Targets(self._tables.features.rows(atoms), gold, choice_sets)

    def choice_masks(self) -> np.ndarray:
        """(sets, the most rules): whether each rule is in each set of choices met so far."""
        masks = np.zeros((len(self._choice_sets), max(self.sizes)), bool)
        for labels, row in self._choice_sets.items():
            masks[row, list(labels)] = True
        return masks

    def _encode_token(self, token: GoldToken) -> tuple[int, ...]:
        tags = self._upos.get(token.upos, IGNORED), self._roles.get(token.role, IGNORED)
        rules = self._tables.word_rules
        choices = rules.choices[token.form] if rules else None
        labels = self._labels.get(split_of(token)) if token.parts else (UNCHANGED, UNCHANGED)
        if not (choices and labels and labels[0] in choices.starts and labels[1] in choices.ends):
            return IGNORED, IGNORED, *tags, 0, 0
        sets = self._choice_sets
        return *labels, *tags, *(sets.setdefault(tuple(side), len(sets)) for side in choices)

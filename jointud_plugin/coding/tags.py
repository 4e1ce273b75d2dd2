"""UPOS, XPOS and FEATS as choices of labels, and choosing ones that agree with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, repeat
from operator import not_
from typing import NamedTuple

import numpy as np

from jointud_plugin.coding.batches import spans_of
from jointud_plugin.coding.probabilities import chosen_probability
from jointud_plugin.coding.words import number
from jointud_plugin.ud.features import join_features, split_features

TAG_COLUMNS = ("upos", "xpos", "feats")
IGNORED = -1
"""In place of a label that is missing, or that training never saw."""

Tags = tuple[str, ...]
"""UPOS, XPOS and FEATS, with `_` for a column that the model does not predict."""

_MAX_REMEMBERED = 1 << 15


class Slot(NamedTuple):
    """One choice among labels: a whole column or, if `feature` is set, one feature of FEATS."""

    column: str
    feature: str
    labels: list[str]


class Choice(NamedTuple):
    """The tags of N words."""

    ids: np.ndarray
    """(N, slots): as label ids."""
    tags: list[Tags]


@dataclass
class TagCoder:
    """Turns tags into label ids, one for each slot, and scores into tags."""

    slots: list[Slot]
    combinations: list[Tags]
    """Those that occur in the training data."""
    agreement: float
    """How much lower than the best labels a known combination may score and still win."""

    @cached_property
    def columns(self) -> list[str]:
        """The columns that the slots belong to."""
        return list(dict.fromkeys(slot.column for slot in self.slots))

    @cached_property
    def spans(self) -> list[slice]:
        """Where each slot's labels are in a row of scores."""
        return spans_of(len(slot.labels) for slot in self.slots)

    def encode(self, tags: Sequence[Tags]) -> np.ndarray:
        """The label ids (N, slots) of `tags`."""
        ids = {distinct: self._encode(distinct) for distinct in set(tags)}
        return np.array([ids[t] for t in tags], dtype=np.int64).reshape(len(tags), len(self.slots))

    def _encode(self, tags: Tags) -> list[int]:
        label_ids = []
        for slot, ids in zip(self.slots, self._ids, strict=True):
            value = tags[TAG_COLUMNS.index(slot.column)]
            if slot.feature and value:
                value = split_features(value).get(slot.feature, "_")
            label_ids.append(ids.get(value, IGNORED))
        return label_ids

    def choose(self, scores: np.ndarray) -> Choice:
        """The best tags for `scores` (N, all labels)."""
        choices = np.empty((len(scores), len(self.slots)), dtype=np.int64)
        for index, span in enumerate(self.spans):
            choices[:, index] = scores[:, span].argmax(axis=1)
        if not (self.agreement and len(self.slots) > 1 and self.combinations):
            return Choice(choices, self.decode(choices))
        # Where the best labels are a known combination, no other can score higher.
        tags: list[Tags] = list(map(self._known_tags.get, _keys(choices), repeat(())))
        if novel := list(compress(count(), map(not_, tags))):
            choices[novel] = agreeing = self._agreeing(scores[novel], choices[novel])
            for word, its_tags in zip(novel, self.decode(agreeing), strict=True):
                tags[word] = its_tags
        return Choice(choices, tags)

    def _agreeing(self, scores: np.ndarray, best: np.ndarray) -> np.ndarray:
        """The `best` label ids (N, slots), or those of a known combination that comes close."""
        totals = self._totals(scores)
        free = scores[np.arange(len(best))[:, None], best + self._offsets].sum(axis=1)
        is_close = totals.max(axis=1, keepdims=True) + self.agreement > free[:, None]
        return np.where(is_close, self._known[totals.argmax(axis=1)], best)

    def complete(
        self, scores: np.ndarray, given: Tags, bonuses: Mapping[Tags, float]
    ) -> np.ndarray:
        """The label ids (slots) of one word's best known combination that has `given`'s values."""
        wanted = self.encode([given])[0]
        fixed = wanted != IGNORED
        totals = self._totals(scores[None])[0]
        for tags, bonus in bonuses.items():
            if tags in self._combination_ids:
                totals[self._combination_ids[tags]] += bonus
        fitting = np.flatnonzero((self._known[:, fixed] == wanted[fixed]).all(axis=1))
        if len(fitting):
            return self._known[fitting[totals[fitting].argmax()]]
        return np.where(fixed, wanted, self.choose(scores[None]).ids[0])

    def decode(self, choices: np.ndarray) -> list[Tags]:
        """The tags that label ids (N, slots) stand for."""
        if not self.slots:
            return [("_", "_", "_")] * len(choices)
        remembered = self._remembered
        return [remembered.get(key) or self._decode(key) for key in _keys(choices)]

    def _decode(self, key: bytes) -> Tags:
        values, features = dict.fromkeys(TAG_COLUMNS, "_"), []
        for slot, choice in zip(self.slots, np.frombuffer(key, np.int64), strict=True):
            if not slot.feature:
                values[slot.column] = slot.labels[choice]
            elif slot.labels[choice] != "_":
                features.append((slot.feature, slot.labels[choice]))
        if features:
            values["feats"] = join_features(features)
        tags = tuple(values.values())
        if len(self._remembered) < _MAX_REMEMBERED:
            self._remembered[key] = tags
        return tags

    def probabilities(self, scores: np.ndarray, choices: np.ndarray) -> dict[str, np.ndarray]:
        """For each column, the probability (N) of what was chosen."""
        by_column = {column: np.ones(len(scores)) for column in self.columns}
        for index, (slot, span) in enumerate(zip(self.slots, self.spans, strict=True)):
            by_column[slot.column] *= chosen_probability(scores[:, span], choices[:, index])
        return by_column

    def _totals(self, scores: np.ndarray) -> np.ndarray:
        totals = np.zeros((len(scores), len(self._known)), dtype=scores.dtype)
        for labels in self._known_labels:
            totals += scores.take(labels, axis=1)
        return totals

    @cached_property
    def _ids(self) -> list[dict[str, int]]:
        return [number(slot.labels) for slot in self.slots]

    @cached_property
    def _offsets(self) -> np.ndarray:
        return np.array([span.start for span in self.spans], dtype=np.int64)

    @cached_property
    def _known(self) -> np.ndarray:
        return self.encode(self.combinations)

    @cached_property
    def _known_labels(self) -> np.ndarray:
        """(slots, combinations): where each label of each combination is in a row of scores."""
        return np.ascontiguousarray((self._known + self._offsets).T)

    @cached_property
    def _combination_ids(self) -> dict[Tags, int]:
        return {tags: index for index, tags in enumerate(self.combinations)}

    @cached_property
    def _known_tags(self) -> dict[bytes, Tags]:
        return dict(zip(_keys(self._known), self.decode(self._known), strict=True))

    @cached_property
    def _remembered(self) -> dict[bytes, Tags]:
        return {}


def _keys(choices: np.ndarray) -> list[bytes]:
    """Each row of `choices` as something that a dictionary can look up quickly."""
    return choices.view(f"V{choices.itemsize * choices.shape[1]}").ravel().tolist()

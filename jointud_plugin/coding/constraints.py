"""The rules of `ud.guidelines` that a treebank keeps, as tables over a parser's labels."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from jointud_plugin.coding.characters import Remembered
from jointud_plugin.coding.tags import Tags
from jointud_plugin.ud import guidelines

PENALTY = 1000.0
"""The cost of breaking a rule: more than any difference of scores, and less than a given value."""


class WordClasses(NamedTuple):
    """What the rules need to know of N words' tags."""

    tag_penalties: np.ndarray
    """(N, labels): `PENALTY` for a relation that does not fit the word's UPOS."""
    is_punctuation: np.ndarray
    is_negation: np.ndarray
    is_nominal: np.ndarray


class Constraints:
    """Which labels may go together, if the rules named in `excused` need not be kept."""

    def __init__(self, labels: Sequence[str], excused: Collection[str]) -> None:
        self._labels, self._excused = labels, {"", *excused}
        self.leftward_penalties = self._penalties(list(map(guidelines.direction_rule, labels)))
        """(labels): for a word that comes before its head."""
        self.cannot_head = np.array(
            [
                [[self.keeps(guidelines.leaf_rule(a, b, negation)) for b in labels] for a in labels]
                for negation in (False, True)
            ]
        )
        """(2, labels, labels): by whether a word is a negation, its head's label and its own."""
        singles = [rule if self.keeps(rule) else "" for rule in map(guidelines.single_rule, labels)]
        self.single_kind = np.unique(["", *singles], return_inverse=True)[1][1:]
        """(labels): a head may have one dependent of each kind but 0."""
        self.punctuation_is_leaf = "punct" in labels and not any(
            rule.startswith("leaf punct") or rule.endswith("PUNCT") for rule in excused
        )
        self.is_punct = self.among({"punct"})
        kinds = {"obl"}, {"nmod"}, guidelines.NOMINAL_RELATIONS, guidelines.CLAUSE_RELATIONS
        self.oblique_tables = list(map(self.among, kinds))
        """Each (labels): whether it is `obl`, `nmod`, a nominal's, and the sign of a clause."""
        self._classes = Remembered(self._classify)

    def keeps(self, rule: str) -> bool:
        """Whether `rule` is one, and holds for this treebank."""
        return rule not in self._excused

    def among(self, relations: Collection[str]) -> np.ndarray:
        """(labels): whether each is one of the universal `relations`, or a subtype of one."""
        return np.array([guidelines.universal(label) in relations for label in self._labels])

    def word_classes(self, tags: Sequence[Tags]) -> WordClasses:
        """The classes of words with these tags."""
        flags = np.frombuffer(b"".join(map(self._classes.__getitem__, tags)), bool)
        table = flags.reshape(len(tags), -1)
        return WordClasses(table[:, 3:] * np.float32(PENALTY), *table[:, :3].T)

    def _classify(self, tags: Tags) -> bytes:
        upos, _, feats = tags
        outward = guidelines.outward_tag(upos, feats)
        kinds = (
            upos == "PUNCT",
            guidelines.is_negation(upos, feats),
            upos in guidelines.NOMINAL_TAGS,
        )
        return bytes([*kinds, *(self.keeps(guidelines.tag_rule(r, outward)) for r in self._labels)])

    def _penalties(self, rules: Sequence[str]) -> np.ndarray:
        return np.float32(PENALTY) * np.array(list(map(self.keeps, rules)))

"""AllenNLP's vocabulary, as the parts of a model see it."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from allennlp.data import Vocabulary

from jointud_plugin.coding.words import RESERVED, WordCoder

ANALYSES = "analysis_labels"
WORDS = "words"


def to_token(entry: object) -> str:
    """As JSON without `@`, no entry can be taken for AllenNLP's markers, or change on saving."""
    return json.dumps(entry, ensure_ascii=False).replace("@", r"\u0040")


class WordAnalysis(NamedTuple):
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str


class Inventory:
    """The reader counts words, tags and whole analyses. Parts derive their other labels here.

    Derived labels are saved with the vocabulary, so a trained model never derives them again.
    """

    def __init__(self, vocab: Vocabulary, *, decompose: bool, trained: bool) -> None:
        self._vocab = vocab
        self.trained = trained
        self.coder = WordCoder([], decompose)
        """Parts add the inputs that they need to it."""
        self.coder.alphabet = self.derive("characters", self._characters)

    def entries(self, namespace: str) -> list:
        if namespace not in self._vocab.get_namespaces():
            return []
        tokens = list(self._vocab.get_index_to_token_vocabulary(namespace).values())
        start = RESERVED if self._vocab.is_padded(namespace) else 0
        return json.loads(f"[{','.join(tokens[start:])}]")

    def derive(self, namespace: str, find: Callable[[], Iterable[object]]) -> list:
        """The entries of `namespace`, with those from `find` added when training."""
        if not self.trained:
            self._vocab.add_tokens_to_namespace([to_token(entry) for entry in find()], namespace)
        return self.entries(namespace)

    def labels(self, column: str) -> list[str]:
        """The values of a column; none if it is empty throughout the training data."""
        labels = self.entries(f"{column}_tags")
        return [] if labels == ["_"] else labels

    @cached_property
    def analyses(self) -> list[WordAnalysis]:
        return [WordAnalysis(*entry) for entry in self.entries(ANALYSES)]

    @property
    def alphabet_size(self) -> int:
        return len(self.coder.alphabet) + RESERVED

    def _characters(self) -> list[str]:
        seen = "".join({c for form, lemma, *_ in self.analyses for c in form + lemma})
        return sorted(set(self.coder.letters(seen + seen.lower() + seen.upper() + " ")))

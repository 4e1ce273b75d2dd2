"""Words that a treebank annotates in different ways in the same context."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jointud_plugin.crossvalidation.contexts import SAME_CONTEXT, Traits, number_contexts


class Variation(NamedTuple):
    """The words that share one narrow context, but not their value in one column."""

    column: str
    words: dict[str, list[int]]
    """By value, the commonest first: the indices in the treebank of the words that have it."""

    @property
    def outvoted(self) -> list[int]:
        """The words whose value has a rival that is at least as common."""
        commonest, *others = self.words.values()
        tied = [commonest] if len(commonest) == len(others[0]) else []
        return [word for words in tied + others for word in words]

    @property
    def lead(self) -> float:
        """How many times as common as the next the commonest value is."""
        commonest, second, *_ = self.words.values()
        return len(commonest) / len(second)


def find_variations(column: str, given: Sequence[str], traits: Traits) -> list[Variation]:
    """Every variation in a column, given each word's value. A gap is no value."""
    if column not in SAME_CONTEXT:
        return []
    groups: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
    for word, context in enumerate(number_contexts(traits, SAME_CONTEXT[column])):
        if given[word]:
            groups[context].setdefault(given[word], []).append(word)
    return [
        Variation(column, dict(sorted(words.items(), key=lambda item: -len(item[1]))))
        for words in groups.values()
        if len(words) > 1
    ]

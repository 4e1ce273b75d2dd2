"""For each word, the values that it might have in one column, and what speaks for each."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jointud_plugin.crossvalidation import contexts
from jointud_plugin.crossvalidation.alternatives import Alternatives
from jointud_plugin.crossvalidation.contexts import Traits, number_contexts
from jointud_plugin.crossvalidation.patterns import Patterns

ANYTHING_ELSE = ""
"""The candidate that stands for all the values that nothing proposes."""

_PROPOSALS_PER_CONTEXT = 3
_LEAST_PROBABILITY, _LEAST_COUNT = 1e-4, 0.2
"""Added before taking logarithms, so that no single source can rule a value out."""


class Candidates(NamedTuple):
    """The C candidates of W words, end to end. A word's first candidate is its given value."""

    words: list[int]
    """(W): each word's index in the treebank."""
    starts: np.ndarray
    """(W): where each word's candidates begin."""
    values: list[str]
    """(C)"""
    evidence: np.ndarray
    """(C, sources). The first source is the logarithm of the model's probability."""


def gather_candidates(
    column: str,
    given: Sequence[str],
    alternatives: Sequence[Alternatives],
    traits: Traits,
    patterns: Patterns,
) -> Candidates:
    """The candidates of every word that has a `given` value, of which there must be one.

    The evidence is the probability from a model that never saw the word's sentence, and how
    often the *other* words have the candidate in each context that they share with this one.
    """
    words = [word for word, value in enumerate(given) if value]
    given_patterns = [patterns.of(word, given[word]) for word in words]

    def numbered(context: contexts.Context) -> np.ndarray:
        return np.array(number_contexts(traits, context))[words]

    proposing = list(map(numbered, contexts.PROPOSING[column]))
    proposals = [_commonest_elsewhere(shared.tolist(), given_patterns) for shared in proposing]
    values: list[str] = []
    starts, candidate_patterns, probabilities, unproposed = [], [], [], []
    for word, *proposed in zip(words, *proposals, strict=True):
        from_contexts = (patterns.apply(word, pattern) for some in proposed for pattern in some)
        probability = dict.fromkeys(filter(None, from_contexts), 0.0) | dict(alternatives[word])
        # A given value that nothing proposes is itself the "anything else".
        rest = [ANYTHING_ELSE] if given[word] in probability else []
        starts.append(len(values))
        for value in dict.fromkeys([given[word], *probability, *rest]):
            values.append(value)
            candidate_patterns.append(patterns.of(word, value) if value else None)
            probabilities.append(probability.get(value, 0.0))
            unproposed.append(value not in probability)

    is_unproposed = np.array(unproposed)
    counter = _CandidateCounter(np.array(starts), is_unproposed)
    pattern_ids, everywhere = _numbered(candidate_patterns), np.zeros(len(words), dtype=int)
    from_model = np.array(probabilities)
    sources = [np.log(from_model + _LEAST_PROBABILITY), from_model, is_unproposed]
    for shared in (*proposing, *map(numbered, contexts.SUPPORTING[column]), everywhere):
        sources += counter.evidence(shared, pattern_ids)
    if column == "lemma":  # A lemma that other words have is likelier than a new one.
        sources += counter.evidence(numbered(("upos",)), _numbered(values))
    return Candidates(words, np.array(starts), values, np.stack(sources, axis=1, dtype=np.float32))


def _commonest_elsewhere(
    shared: Sequence[int], patterns: Sequence[Hashable]
) -> Iterator[list[Hashable]]:
    """For each word, the commonest patterns among the other words with its number in `shared`."""
    counts: defaultdict[int, Counter[Hashable]] = defaultdict(Counter)
    for context, pattern in zip(shared, patterns, strict=True):
        counts[context][pattern] += 1
    commonest = {
        context: counter.most_common(_PROPOSALS_PER_CONTEXT) for context, counter in counts.items()
    }
    for context, given in zip(shared, patterns, strict=True):
        yield [pattern for pattern, count in commonest[context] if count > (pattern == given)]


class _CandidateCounter:
    """Counts how many other words have each candidate."""

    def __init__(self, starts: np.ndarray, unproposed: np.ndarray) -> None:
        self._starts, self._unproposed = starts, unproposed
        self._word_of = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(unproposed)))

    def evidence(self, shared: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        """Each candidate's count, as a logarithm (C) and as a share (C) of its context's words.

        `shared` (W) numbers the words' contexts, and `labels` (C) numbers the candidates.
        """
        context = shared[self._word_of]
        _, pairs = np.unique(context * (labels.max() + 1) + labels, return_inverse=True)
        given_pairs = pairs[self._starts]
        counts = np.bincount(given_pairs, minlength=len(pairs))[pairs]
        counts -= pairs == given_pairs[self._word_of]
        # With counts of its own, an unproposed candidate would give itself away as the given one.
        counts[self._unproposed] = 0
        evidence = np.log(counts + _LEAST_COUNT), counts / np.bincount(shared)[context]
        return [source.astype(np.float32) for source in evidence]


def _numbered(items: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items])

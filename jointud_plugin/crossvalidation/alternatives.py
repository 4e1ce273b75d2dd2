"""A model's few likeliest values for each word of some annotated sentences.

Unlike an annotation, these show how far behind the best a treebank's own value is.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from jointud_plugin.annotation.network import Network
from jointud_plugin.coding.batches import batches, spans_of
from jointud_plugin.coding.tags import IGNORED, TAG_COLUMNS, TagCoder
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import ScoredBatch, Scores
from jointud_plugin.tasks.lemmas import LemmaTask
from jointud_plugin.tasks.tags import TagTask
from jointud_plugin.tasks.tree import Arcs, TreeTask, head_positions
from jointud_plugin.ud.examples import NO_HEAD, Example, concatenate

Alternatives = list[tuple[str, float]]
"""The likeliest values of one word in one column, with their probabilities, the best first."""
ByColumn = dict[str, list[Alternatives]]
"""The alternatives of some words, in each column that the model predicts."""

_MOST = 6
_LEAST_PROBABILITY = 1e-4


def find_alternatives(network: Network, examples: Sequence[Example]) -> list[ByColumn]:
    """The alternatives of each sentence's words.

    Relations are for the sentence's own heads, and lemmas for its own tags, so that a mistake of
    the model in one column does not cast doubt on another.
    """
    lengths = list(map(len, examples))
    order = sorted(range(len(examples)), key=lengths.__getitem__)
    cuts = list(batches(order, lengths, network.batch_words))
    scored = network.score([[examples[index].form for index in cut] for cut in cuts])
    by_sentence: list[ByColumn] = [{} for _ in examples]
    for cut, scores in zip(cuts, scored, strict=True):
        by_column = _of_batch(network, [examples[index] for index in cut], scores)
        for index, span in zip(cut, spans_of([lengths[index] for index in cut]), strict=True):
            by_sentence[index] = {column: words[span] for column, words in by_column.items()}
    return by_sentence


def _of_batch(network: Network, examples: list[Example], scores: Scores) -> ByColumn:
    gold, coder = concatenate(examples), network.scheme.tags
    analysis = Analysis(gold.form, list(map(len, examples)))
    by_column: ByColumn = {}
    for task in network.scheme.tasks:
        if isinstance(task, TagTask):
            tag_scores = scores.take(task) if task.columns else np.empty((len(gold), 0))
            by_column |= {column: _tags(coder, column, tag_scores) for column in task.columns}
            given = coder.encode(list(zip(*map(gold.column, TAG_COLUMNS), strict=True)))
            analysis.tag_ids = np.where(given == IGNORED, coder.choose(tag_scores).ids, given)
            analysis.tags = coder.decode(analysis.tag_ids)
        elif isinstance(task, LemmaTask):
            by_column["lemma"] = _lemmas(task, analysis, scores)
        elif isinstance(task, TreeTask):
            by_column["head"] = _heads(scores.take(task), analysis.lengths)
            by_column["deprel"] = _relations(task, gold, analysis.lengths, scores)
    return by_column


def _tags(coder: TagCoder, column: str, scores: np.ndarray) -> list[Alternatives]:
    """Among the values that training saw. FEATS may be chosen feature by feature, in many slots."""
    position = TAG_COLUMNS.index(column)
    combinations = {tags[position]: tags for tags in coder.combinations if tags[position]}
    labels = coder.encode(list(combinations.values()))
    totals = np.zeros((len(scores), len(combinations)))
    for index, (slot, span) in enumerate(zip(coder.slots, coder.spans, strict=True)):
        if slot.column == column:
            totals += scores[:, span][:, labels[:, index]]
    return _likeliest(totals, list(combinations))


def _lemmas(task: LemmaTask, analysis: Analysis, scores: Scores) -> list[Alternatives]:
    """The decoder's one guess. The lexicon would only repeat the other folds, errors and all."""
    decoder = LemmaTask(replace(task.coder, use_lexicon=False))
    decoder.finish(analysis, [ScoredBatch(slice(0, len(analysis.forms)), scores)])
    guesses = zip(analysis.values["lemma"], analysis.probabilities["lemma"].tolist(), strict=True)
    return [[guess] for guess in guesses]


def _heads(padded_arcs: np.ndarray, lengths: list[int]) -> list[Alternatives]:
    words = []
    for arcs, length in zip(padded_arcs, lengths, strict=True):
        ids = [str(number) for number in range(1, length + 1)]
        for own_id, heads in zip(ids, _likeliest(arcs[:length, :length], ids), strict=True):
            # A word's score for itself is its score as the root.
            words.append([("0" if head == own_id else head, p) for head, p in heads])
    return words


def _relations(
    task: TreeTask, gold: Example, lengths: list[int], scores: Scores
) -> list[Alternatives]:
    """None for a word without a head."""
    arcs = Arcs(np.arange(len(gold)), head_positions(np.array(gold.head), lengths))
    relations = scores.ask(task, arcs)
    words = zip(gold.head, _likeliest(relations, task.labels), strict=True)
    return [[] if head == NO_HEAD else labels for head, labels in words]


def _likeliest(scores: np.ndarray, values: Sequence[str]) -> list[Alternatives]:
    """The alternatives of N words, from their scores (N, values)."""
    probabilities = softmax(scores.astype(float), axis=1)
    best = np.argsort(-probabilities, axis=1)[:, :_MOST]
    kept = np.take_along_axis(probabilities, best, axis=1).round(5)
    return [
        [(values[index], p) for index, p in zip(*word, strict=True) if p >= _LEAST_PROBABILITY]
        for word in zip(best.tolist(), kept.tolist(), strict=True)
    ]

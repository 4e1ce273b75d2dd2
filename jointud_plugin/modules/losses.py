"""Each head's loss for a batch: the terms of the paper's equation 1 (§3.4)."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from torch import Tensor

from jointud_plugin.coding.decoding import head_positions
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import MAX_CHARACTERS, number
from jointud_plugin.modules.network import Encoded
from jointud_plugin.modules.tags.base import TagHead
from jointud_plugin.ud.examples import NO_HEAD, Example

Term = tuple[float, Tensor]
"""A head's λ and its loss."""


def word_shares(lengths: Sequence[int], per_sentence: bool) -> np.ndarray:
    """Each word's share (N) of the loss: equal, or, as in the paper, equal for each sentence."""
    if per_sentence:
        return np.repeat(1 / (np.array(lengths) * len(lengths)), lengths).astype(np.float32)
    return np.full(sum(lengths), 1 / sum(lengths), dtype=np.float32)


def loss_terms(encoded: Encoded, gold: Example, per_sentence: bool) -> dict[str, Term]:
    """`gold` holds the batch's sentences end to end. A gap in it adds nothing to the loss."""
    network = encoded.network
    choices = network.scheme.tags.encode(list(zip(gold.upos, gold.xpos, gold.feats, strict=True)))
    arrays = {"choices": choices, "shares": word_shares(encoded.lengths, per_sentence)}
    tag_ids, shares = network.tensors(arrays).values()
    terms: dict[str, Term] = {}
    first = 0
    for column, tagger in cast(Mapping[str, TagHead], network.tags).items():
        own = tag_ids[:, first : first + len(tagger.slots)]
        terms[column] = tagger.weight, tagger.loss(encoded.states, encoded.layout, own, shares)
        first += len(tagger.slots)

    if decoder := network.lemma:
        positions = [
            index
            for index, (form, lemma) in enumerate(zip(gold.form, gold.lemma, strict=True))
            if lemma and len(form) <= MAX_CHARACTERS and len(lemma) <= 4 * MAX_CHARACTERS
        ]
        if not decoder.every_occurrence:
            positions = list(
                {(gold.form[i], gold.lemma[i], gold.upos[i]): i for i in positions}.values()
            )
        if positions:
            letters = network.scheme.words.letters
            texts = [letters(gold.form[index]) for index in positions]
            lemmas = [letters(gold.lemma[index]) for index in positions]
            words = encoded.lemma_input(positions, texts, choices[positions])
            terms["lemma"] = decoder.weight, decoder.loss(words, lemmas, shares[positions])

    if parser := network.parser:
        heads, ids = np.array(gold.head), number(parser.labels)
        heads = np.where(heads == NO_HEAD, IGNORED, head_positions(heads, encoded.lengths))
        labels = [ids.get(label, IGNORED) for label in gold.deprel]
        tree = network.tensors({"heads": heads, "labels": np.array(labels)})
        loss = parser.loss(encoded.states, encoded.layout, tree["heads"], tree["labels"], shares)
        terms["tree"] = parser.weight, loss

    if (head := network.neighbours) and encoded.directions is not None:
        terms["neighbours"] = (
            head.weight,
            head.loss(encoded.directions, gold, encoded.lengths, shares),
        )
    return terms

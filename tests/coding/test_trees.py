from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jointud_plugin.coding.trees import best_tree


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = word and heads[word - 1]
        return word == 0

    return list(heads).count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))


def total(scores, heads):
    return sum(scores[word, head - 1 if head else word] for word, head in enumerate(heads))


TREES = {n: list(filter(is_tree, product(range(n + 1), repeat=n))) for n in range(1, 6)}


@settings(max_examples=300)
@given(
    st.integers(1, 5).flatmap(
        lambda n: arrays(float, (n, n), elements=st.integers(-9, 9), fill=st.nothing())
    )
)
def test_the_tree_is_as_good_as_brute_force_finds(scores):
    heads = best_tree(scores)
    assert is_tree(heads)
    assert total(scores, heads) == pytest.approx(max(total(scores, t) for t in TREES[len(scores)]))


@pytest.mark.parametrize("root_bonus", [-5, 0, 5])
def test_a_long_sentence_gets_one_tree(root_bonus):
    scores = np.random.default_rng(0).normal(size=(1200, 1200)) + root_bonus * np.eye(1200)
    assert is_tree(best_tree(scores.astype(np.float32)))

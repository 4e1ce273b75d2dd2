from collections import Counter
from itertools import accumulate, pairwise
from random import Random

import pytest
from helpers import conllu, write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training.data_loader import SentenceLoader
from jointud_plugin.training.mixture import Block, Cycle, even_batches
from jointud_plugin.ud.treebanks import joined

LENGTHS = st.lists(st.integers(1, 30), min_size=1, max_size=8)


def sentences(lengths, name=""):
    return [(f"{name}.{index}",) * length for index, length in enumerate(lengths)]


@given(st.lists(LENGTHS, min_size=1, max_size=4), st.lists(st.integers(0, 99), max_size=5))
def test_stretches_join_into_whole_passes(blocks, steps):
    groups = [sentences(lengths, name) for name, lengths in enumerate(blocks)]
    cycle = Cycle([Block(sum(map(len, g)), lambda _, g=g: g) for g in groups], "seed")
    end = 3 * sum(map(sum, blocks))
    edges = [0, *(min(edge, end) for edge in accumulate(steps)), end]
    pieces = [sentence for span in pairwise(edges) for sentence in cycle.stretch(*span)]
    assert pieces == list(cycle.stretch(0, end))
    assert Counter(pieces) == {sentence: 3 for group in groups for sentence in group}


@given(LENGTHS, st.integers(1, 9))
def test_batches_are_as_many_as_asked_and_leave_nothing_out(lengths, number):
    batches = even_batches(sentences(lengths), number, Random(0))
    assert len(batches) == number and all(batches)
    assert {sentence for batch in batches for sentence in batch} == set(sentences(lengths))


@pytest.mark.parametrize("sizes, shares", [((20, 320), (20, 80)), ((320, 80), (320, 160))])
def test_a_large_treebank_does_not_drown_a_small_one(tmp_path, sizes, shares):
    files = [
        str(write(tmp_path / f"{name}.conllu", conllu(*(f"{name}{n} w X" for n in range(size)))))
        for name, size in zip("ab", sizes, strict=True)
    ]
    loader = SentenceLoader(TreebankReader(), joined(files), words_per_batch=10, shuffle=True)
    epochs = [[e for batch in loader for e in batch["sentences"]] for _ in range(4)]
    for epoch in epochs:
        assert Counter(example.style for example in epoch) == dict(zip("ab", shares, strict=True))
    assert len({example.form[0] for epoch in epochs for example in epoch}) == sum(sizes)
    assert next(loader.iter_instances())["sentences"].metadata.style == "a"

"""Whatever the scores, trees keep the rules of UD that their treebank keeps."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from helpers import build, conllu, write
from hypothesis import given, settings
from hypothesis import strategies as st

from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.tree import TreeTask
from jointud_plugin.ud.examples import find_cycle
from jointud_plugin.ud.guidelines import breaches
from jointud_plugin.ud.sentences import DEPREL, HEAD, blank_row

LABELS = "root nsubj nsubj:pass nsubj:outer csubj obj obl nmod aux cop case det cc conj".split()
LABELS += "fixed flat appos advmod punct goeswith".split()
TAGS = [(upos, "_", "_") for upos in "NOUN VERB AUX ADP DET PUNCT PUNCT PROPN ADV".split()]
TAGS += [("PART", "_", "Polarity=Neg"), ("ADP", "_", "ExtPos=ADV")]


@cache
def tree_task(excused):
    return TreeTask(LABELS, excused)


def decoded(arcs, relations, tags, lengths, excused=(), given_rows=()):
    """`relations` (N, N, labels) scores each dependent with each head."""
    analysis = Analysis(["x"] * len(tags), lengths, tags=tags, given_rows=given_rows)
    analysis.wants_probabilities = True
    scores = SimpleNamespace(
        take=lambda _: arcs.astype(np.float32),
        ask=lambda _, asked: relations[asked.dependents, asked.heads].astype(np.float32),
    )
    tree_task(excused and tuple(excused)).decode(analysis, scores)
    return list(map(int, analysis.values["head"])), analysis.values["deprel"]


def random_scores(lengths, seed):
    generator, words = np.random.default_rng(seed), sum(lengths)
    tags = [TAGS[index] for index in generator.integers(len(TAGS), size=words)]
    for first in np.cumsum(lengths) - lengths:
        tags[first] = TAGS[1]  # Punctuation needs a word to depend on.
    arcs = 3 * generator.normal(size=(len(lengths), max(lengths), max(lengths)))
    return arcs, 3 * generator.normal(size=(words, words, len(LABELS))), tags


@settings(max_examples=120)
@given(st.lists(st.integers(1, 14), min_size=1, max_size=4), st.integers(0, 2**32))
def test_any_scores_give_valid_trees_whatever_the_batch(lengths, seed):
    arcs, relations, tags = random_scores(lengths, seed)
    heads, labels = decoded(arcs, relations, tags, lengths)
    start = 0
    for padded, length in zip(arcs, lengths, strict=True):
        span = slice(start, start := start + length)
        upos, _, feats = zip(*tags[span], strict=True)
        assert heads[span].count(0) == labels[span].count("root") == 1
        assert not find_cycle(heads[span])
        assert not list(breaches(heads[span], labels[span], upos, feats))
        alone = decoded(padded[None, :length, :length], relations[span, span], tags[span], [length])
        assert alone == (heads[span], labels[span])


@given(st.integers(2, 12), st.integers(0, 2**32))
def test_given_heads_and_relations_stand(length, seed):
    rows = [blank_row(str(number), "x") for number in range(1, length + 1)]
    for number, row in list(enumerate(rows))[1::2]:
        row[HEAD], row[DEPREL] = str(1 + seed % number), "nmod"
    heads, labels = decoded(*random_scores([length], seed), [length], given_rows=rows)
    assert heads[1::2] == [int(row[HEAD]) for row in rows[1::2]]
    assert set(labels[1::2]) == {"nmod"} and not find_cycle(heads)


def test_a_second_subject_moves_to_its_next_best_head_unless_the_treebank_has_such():
    # Anna says Bo sleeps: both names prefer the first verb, and Bo only a little.
    arcs = np.array([[[0, 9, 0, 0], [0, 9, 0, 0], [0, 9, 0, 8], [0, 9, 0, 0]]])
    relations = np.zeros((4, 4, len(LABELS)))
    relations[[0, 2], :, LABELS.index("nsubj")] = relations[3, :, LABELS.index("conj")] = 9
    tags = [TAGS[0], TAGS[1], TAGS[0], TAGS[1]]
    labels = ["nsubj", "root", "nsubj", "conj"]
    assert decoded(arcs, relations, tags, [4]) == ([2, 0, 4, 2], labels)
    for excused in (["single subj"], None):
        assert decoded(arcs, relations, tags, [4], excused) == ([2, 0, 2, 2], labels)


def test_a_rule_is_excused_if_the_treebank_breaks_it_more_than_once_in_a_while(tmp_path):
    head_last = [f"a{n} a NOUN _ _ 2 conj, b b NOUN _ _ 0 root" for n in range(5)]
    slip = "a a NOUN _ _ 2 aux, b b NOUN _ _ 0 root"
    model, _ = build(treebank=write(tmp_path / "t.conllu", conllu(*head_last, slip)))
    assert model.network.parser.excused == ["direction conj"]

"""Point scores against the official scorer on whole files, and intervals against SciPy's."""

import io
import random

import numpy as np
import pytest
from helpers import TRAIN, conllu
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from udtools import udeval

from jointud_plugin.evaluation.breakdowns import by_arc_length, by_familiarity, by_relation
from jointud_plugin.evaluation.official import NEEDS, evaluate_sentences, score
from jointud_plugin.evaluation.resampling import paired_differences
from jointud_plugin.evaluation.words import MatchedWords
from jointud_plugin.ud.sentences import DEPREL, UPOS, parse_sentences, read_sentences

ALL_COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel")


def parsed(text):
    return list(parse_sentences(text.split("\n"), "test"))


def officially(gold, predicted):
    options = {"multiple_roots_okay": True}
    return udeval.evaluate(
        *(udeval.load_conllu(io.StringIO(text), "", options) for text in (gold, predicted))
    )


def random_analysis(text, chance):
    """CoNLL-U for `text`, with tokens, multiword tokens, sentences and values chosen at random."""
    sentences, start = [[]], 0
    while start < len(text):
        token = text[start : (start := start + chance.choice([1, 1, 2]))]
        words = chance.choices(["a", "b", "A", "ab"], k=2) if chance.random() < 0.3 else [token]
        sentences[-1].append((token, words))
        if chance.random() < 0.4 and start < len(text):
            sentences.append([])
    lines = []
    for tokens in sentences:
        number = 0
        for token, words in tokens:
            if len(words) > 1:
                lines.append([f"{number + 1}-{number + 2}", token, *"________"])
            for form in words:
                number += 1
                values = ["x y _", "N V", "n v", "Case=A Case=B Own=1|Case=A"]
                values += [" ".join(map(str, range(number))), "obj obj:sub det"]
                cells = [chance.choice(choices.split()) for choices in values]
                lines.append([str(number), form, *cells, "_", "_"])
        lines.append([])
    return "".join("\t".join(line) + "\n" for line in lines)


@settings(max_examples=100)
@given(st.text("ab", min_size=1, max_size=14), st.integers(0, 10**6))
def test_scores_and_the_reports_tables_are_the_official_scorers(text, seed):
    chance = random.Random(seed)
    gold, predicted = random_analysis(text, chance), random_analysis(text, chance)
    official = officially(gold, predicted)
    evaluation = evaluate_sentences(parsed(gold), parsed(predicted), "gold", columns=ALL_COLUMNS)
    assert evaluation.scores["MLAS"] is not None
    for metric, value in evaluation.scores.items():
        assert value is None or value == pytest.approx(100 * official[metric].f1), metric

    words = MatchedWords(evaluation)
    (everything,) = by_familiarity(words, None).lines
    assert everything.percentages == pytest.approx(
        [100 * official[metric].recall for metric in words.metrics]
    )
    for table, metric in [(by_relation(words), "LAS"), (by_arc_length(words), "UAS")]:
        for count, share in [(0, 1), (1, 0)]:  # Gold words by recall, predicted by precision.
            right = sum(line.counts[count] * (line.percentages[share] or 0) for line in table.lines)
            assert right == pytest.approx(100 * official[metric].correct)


def damaged(seed, rate):
    sentences, chance = list(read_sentences(TRAIN)), random.Random(seed)
    for sentence in sentences:
        sentence_rate = 2 * rate * chance.random()  # Errors come in clusters.
        for word in sentence.words:
            if chance.random() < sentence_rate:
                word[UPOS], word[DEPREL] = "X", "dep"
    return sentences


def counts_by_sentence(gold, predicted, metric):
    """(2, sentences): right items, and gold plus predicted ones."""
    results = [officially(str(g), str(p))[metric] for g, p in zip(gold, predicted, strict=True)]
    return np.array([[r.correct, r.gold_total + r.system_total] for r in results]).T


def test_intervals_and_p_values_are_scipys():
    metric = "CLAS"  # The two sides have different totals, so it is no plain mean.
    gold, systems = list(read_sentences(TRAIN)), [damaged(1, 0.10), damaged(2, 0.125)]
    first, second = (evaluate_sentences(gold, system, "gold") for system in systems)
    counts = np.hstack([counts_by_sentence(gold, system, metric) for system in systems])
    in_first, in_second = np.arange(2 * len(gold)).reshape(2, -1)

    def f1(chosen, axis):
        return (
            200 * counts[0][chosen.astype(int)].sum(axis) / counts[1][chosen.astype(int)].sum(axis)
        )

    def difference(one, other, axis):
        return f1(one, axis) - f1(other, axis)

    options = {"method": "percentile", "paired": True, "rng": 1}
    expected = stats.bootstrap([in_first], f1, **options).confidence_interval
    assert first.intervals[metric] == pytest.approx(expected, abs=0.15)
    found = paired_differences(first.tally, second.tally)[metric]
    assert found.value == pytest.approx(first.scores[metric] - second.scores[metric])
    expected = stats.bootstrap([in_first, in_second], difference, **options).confidence_interval
    assert found.interval == pytest.approx(expected, abs=0.2)
    test = stats.permutation_test(
        [in_first, in_second], difference, permutation_type="samples", rng=1
    )
    assert 0.01 < test.pvalue < 0.9
    assert found.p == pytest.approx(test.pvalue, abs=0.03)


def test_systems_that_split_differently_are_compared_where_they_agree():
    gold = parsed(conllu("a _ N", "b _ N", "c _ N", "d _ N"))
    first, second = (
        evaluate_sentences(gold, parsed(conllu(*sentences)), "gold").tally
        for sentences in (["a _ N, b _ N", "c _ N", "d _ N"], ["a _ V", "b _ N, c _ N", "d _ N"])
    )
    value, interval, p = paired_differences(first, second)["UPOS"]
    # The stretches are "a b c" and "d", so a resample differs by 0, 1 of 4, or 2 of 6 words.
    assert (value, interval, p) == (25, pytest.approx((0, 100 / 3)), 1)


def test_one_sentence_gives_no_interval():
    gold = parsed(conllu("a _ N, b _ N"))
    evaluation = evaluate_sentences(gold, gold, "gold")
    assert (evaluation.scores["UPOS"], evaluation.intervals["UPOS"]) == (100, None)
    assert paired_differences(evaluation.tally, evaluation.tally)["UPOS"] == (0, None, 1)


def test_blank_features_on_both_sides_still_give_mlas():
    gold = parsed(conllu("a a N _ _ 0 root, b b N _ _ 1 obj"))
    scores = score(gold, parsed(conllu("a a N _ _ 0 root, b b V _ _ 1 obj")), NEEDS["MLAS"], "gold")
    assert (scores["MLAS"], scores["AllTags"], scores["UFeats"]) == (50, 50, None)


def test_keys_of_misc_are_scored_on_the_matched_words():
    gold = parsed(conllu("a _ _ _ _ _ _ _ K=1, b _ _ _ _ _ _ _ K=2, cd _ _ _ _ _ _ _ K=3"))
    predicted = parsed(conllu("a _ _ _ _ _ _ _ K=1, b, c _ _ _ _ _ _ _ K=3, d"))
    evaluation = evaluate_sentences(gold, predicted, "gold", misc_keys=["K", "Absent"])
    assert evaluation.scores["K"] == pytest.approx(200 * 1 / 7)
    assert evaluation.scores["Absent"] is None
    assert by_familiarity(MatchedWords(evaluation), None).lines[0].percentages == [100 / 3]

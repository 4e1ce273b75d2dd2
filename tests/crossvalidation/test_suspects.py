import numpy as np
import pytest
from helpers import TRAIN, conllu, write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin import Annotator
from jointud_plugin.crossvalidation.alternatives import find_alternatives
from jointud_plugin.crossvalidation.contexts import PROPOSING, SUPPORTING, describe_words
from jointud_plugin.crossvalidation.evidence import Candidates, gather_candidates
from jointud_plugin.crossvalidation.folds import read_entries
from jointud_plugin.crossvalidation.patterns import LemmaPatterns, Patterns
from jointud_plugin.crossvalidation.suspects import find_suspects
from jointud_plugin.crossvalidation.weighing import weigh
from jointud_plugin.ud.examples import concatenate, to_example
from jointud_plugin.ud.sentences import Sentence


def no_opinions(entries, *columns):
    return {column: [[]] * sum(len(entry.example) for entry in entries) for column in columns}


@pytest.mark.parametrize(
    "column, word, wrong, right",
    [
        ("upos", 2, "VERB", "NOUN"),
        ("lemma", 2, "katte", "katt"),
        ("deprel", 3, "mark", "case"),
        ("xpos", 3, "AB", "PP"),
    ],
)
def test_the_rest_of_the_treebank_alone_shows_up_an_error(column, word, wrong, right):
    entries = read_entries([TRAIN])  # It begins: Hunden jagar katten i trädgården.
    getattr(entries[0].example, column)[word] = wrong
    first = find_suspects(entries, no_opinions(entries, column)).suspects[0]
    assert (first.word.line, first.given, first.predicted) == (6 + word, wrong, right)


def test_a_right_lemma_is_not_blamed_where_the_model_learned_a_wrong_one(tmp_path):
    sentences = ["katten katte NOUN", *["katten katt NOUN", "hunden hund NOUN"] * 20]
    entries = read_entries([write(tmp_path / "a", conllu(*sentences))])
    guesses = [[(entry.example.lemma[0], 0.9)] for entry in entries]
    guesses[0], guesses[1] = [("katt", 0.9)], [("katte", 0.9)]
    [suspect] = find_suspects(entries, {"lemma": guesses}).suspects
    assert (suspect.word.line, suspect.predicted, suspect.elsewhere) == (1, "katt", "katt ×20")


def test_both_sides_of_a_tie_in_one_context_are_listed_and_a_gap_is_not(tmp_path):
    sentences = [f"så så ADV, här här {tag}" for tag in ("ADV", "PRON", "_")]
    entries = read_entries([write(tmp_path / "a", conllu(*sentences, "här här NOUN"))])
    findings = find_suspects(entries, no_opinions(entries, "upos"))
    assert [variation.words for variation in findings.variations] == [{"ADV": [1], "PRON": [3]}]
    notes = {s.word.line: s.elsewhere for s in findings.suspects if s.elsewhere}
    assert notes == {2: "PRON ×1", 5: "ADV ×1"}
    assert 8 not in [suspect.word.line for suspect in findings.suspects]


def test_the_probabilities_match_how_often_a_candidate_is_the_given_value():
    chance, words, size = np.random.default_rng(0), 10_000, 5
    evidence = chance.normal(size=(words, size, 2))
    chosen = (evidence @ [4, 2] + chance.gumbel(size=(words, size))).argmax(axis=1)
    given_first = (chosen[:, None] + np.arange(size)) % size
    evidence = evidence[np.arange(words)[:, None], given_first].reshape(-1, 2).astype(np.float32)
    probabilities = weigh(Candidates([], np.arange(words) * size, [], evidence))
    is_given = np.arange(words * size) % size == 0
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1.1)):
        band = (low <= probabilities) & (probabilities < high)
        assert is_given[band].mean() == pytest.approx(probabilities[band].mean(), abs=0.02)


def test_the_evidence_does_not_show_which_value_is_given():
    """Or its weights would learn to trust every given value, however odd."""
    entries = read_entries([TRAIN])
    examples = [entry.example for entry in entries]
    traits, opinions = describe_words(examples), no_opinions(entries, "upos")["upos"]
    seen = set()
    for tag in ("NOUN", "ADP", "never seen"):
        tags = [*traits["upos"][:2], tag, *traits["upos"][3:]]
        candidates = gather_candidates("upos", tags, opinions, traits, Patterns())
        rows = candidates.evidence[candidates.starts[2] : candidates.starts[3]]
        seen.add(frozenset(map(bytes, rows)))
    assert len(seen) == 1


@given(st.text("aAbİß", min_size=1, max_size=5), st.text("aAbİß", min_size=1, max_size=5))
def test_a_lemmas_rule_gives_the_lemma_back(form, lemma):
    patterns = LemmaPatterns([form])
    assert patterns.apply(0, patterns.of(0, lemma)) == lemma


@pytest.mark.parametrize("column", ["lemma", "upos", "xpos", "feats", "deprel"])
def test_no_context_gives_away_the_value_that_it_is_evidence_for(column):
    example = read_entries([TRAIN])[0].example
    before = describe_words([example])
    getattr(example, column)[2] = "changed"
    after = describe_words([example])
    names = {name for context in PROPOSING[column] + SUPPORTING[column] for name in context}
    assert all(before[name][2] == after[name][2] for name in names)


@pytest.mark.parametrize("kind", ["model", "paper_model"])
def test_the_first_alternative_is_mostly_what_the_model_predicts(kind, request):
    annotator = Annotator.load(request.getfixturevalue(kind))
    examples = [entry.example for entry in read_entries([TRAIN])[:30]]
    labelled = annotator.label(Sentence.from_forms(example.form) for example in examples)
    predicted = concatenate([to_example(sentence, "") for sentence in labelled])
    by_sentence = find_alternatives(annotator.network, examples)
    assert sorted(by_sentence[0]) == sorted(annotator.columns)
    for column in set(annotator.columns) - ({"lemma", "feats"} if kind != "model" else set()):
        words = [word for sentence in by_sentence for word in sentence[column]]
        assert all(0 < sum(p for _, p in word) < 1.001 for word in words)
        pairs = zip(words, predicted.column(column), strict=True)
        assert np.mean([word[0][0] == value for word, value in pairs]) > 0.85, column

"""Typography, capitals, names and the starts of words."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.coding.characters import plain
from jointud_plugin.coding.edits import Guesses, ScriptLabels, apply_edit, find_script
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.starts import StartRules, start_of, useful_pairs
from jointud_plugin.coding.words import WordCoder

NAME, GENITIVE, NOUN = ("PROPN", "_", "_"), ("PROPN", "_", "Case=Gen"), ("NOUN", "_", "_")


@pytest.mark.parametrize(
    "form, seen",
    [
        ("ﬁck", "fick"),
        ("träd\xadgård\u200b", "trädgård"),
        ("l’eau", "l'eau"),
        ("«", '"'),
        ("för- slaget", "förslaget"),
        ("a\u200cb", "ab"),
        ("ＡＢ", "AB"),
        *((same, same) for same in ("می\u200cخواهم", "👨‍👩‍👧", "❤️", "m²", "½", "ㅋㅋ", "\u200b")),
    ],
)
def test_the_view_drops_typography_and_keeps_meaning(form, seen):
    assert plain(form) == seen


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\t\n\r"), min_size=1))
def test_any_form_gets_an_analysis(annotator, form):
    (word,) = annotator.annotate([form], "words")
    assert word["form"] == form and word["lemma"] and word["upos"]


def test_typography_gives_the_analysis_of_the_plain_words(annotator):
    plain_words = ["Flickan", "fick", '"', "katten", '"', "i", "trädgården", "."]
    fancy_words = ["Flic\xadkan", "ﬁck", "“", "katten\u200e", "”", "i", "träd- gården", "."]
    first, second = (
        [
            [w[c] for c in annotator.columns]
            for w in annotator.annotate(words)
            if w["upos"] != "PUNCT"
        ]
        for words in (plain_words, fancy_words)
    )
    assert first == second


def test_new_signs_are_tagged_by_what_unicode_says(annotator):
    words = annotator.annotate(["Vi", "såg", "⸘", "en", "🦦"])
    assert (words[2]["upos"], words[4]["upos"]) == ("PUNCT", "SYM")


def lemma_of(form, tags, guess, analyses):
    alphabet = sorted({*form, *guess, *"".join(f + lemma for f, lemma, _ in analyses)})
    words = WordCoder(alphabet, decompose=False, plain=True)
    coder = LemmaCoder(words, Lexicon.from_analyses(analyses), True, ScriptLabels())
    lemmas, probabilities = coder.decode(
        [form], [tags], lambda *_: Guesses([guess], np.array([0.9]))
    )
    return lemmas[0], round(float(probabilities[0]), 3)


@pytest.mark.parametrize(
    "form, tags, guess, lemma, probability",
    [
        ("Kina", NAME, "kin", "Kina", 0.1),
        ("Kina", NAME, "kina", "Kina", 0.1),
        ("Lars", NAME, "Lar", "Lars", 0.1),
        ("Kinas", GENITIVE, "Kina", "Kina", 0.9),
        ("BBC:s", GENITIVE, "BBC:", "BBC", 0.1),
        ("C++", NOUN, "c", "C++", 0.1),
        ("MÖSS", NOUN, "möss", "mus", 1.0),
        ("l'eau", NOUN, "l'eau", "eau", 1.0),
        ("27", NOUN, "27", "٢7", 1.0),
    ],
)
def test_a_guess_needs_evidence_and_a_discarded_one_lends_no_probability(
    form, tags, guess, lemma, probability
):
    analyses = [("Bo", "Bo", NAME), ("Eva", "Eva", NAME), ("Evas", "Eva", GENITIVE)]
    analyses += [("möss", "mus", NOUN), ("l’eau", "eau", NOUN), ("2", "٢", NOUN)]
    assert lemma_of(form, tags, guess, analyses) == (lemma, probability)


def start_and_ending(form, lemma):
    script = find_script(form, lemma)
    return start_of(form, list(map(apply_edit, form, script.edits, strict=False)))[1], script.ending


def test_a_start_changes_only_as_the_treebanks_words_do():
    words = [("gemacht", "machen"), ("gesagt", "sagen"), ("gelernt", "lernen"), ("lebt", "leben")]
    words += [("avstängda", "stänga+av"), ("hundar", "hund")]
    rules = StartRules(useful_pairs(start_and_ending(*word) for word in words))
    for word in [("gekauft", "kaufen"), ("avslagda", "slaga+av"), ("katter", "katt")]:
        assert rules.allows(*start_and_ending(*word))
    for word in [("gekauft", "ekaufen"), ("avslagda", "slagen"), ("avslagda", "avslaga+av")]:
        assert not rules.allows(*start_and_ending(*word))


def test_the_consonants_of_a_vocalised_lemma_are_kept():
    script = find_script("alktab", "kitaab")
    assert [kept for _, kept, _ in script.edits] == [False, False, True, True, True, True]


@pytest.mark.parametrize(
    "forms, guess, lemma",
    [
        (["i", "Belgien"], "belgi", "Belgien"),
        (["i", "Kyrkogatan"], "kyrkogata", "Kyrkogatan"),
        (["i", "Gatan"], "gata", "gata"),
        ([":", "Hamstern"], "hamster", "hamster"),
    ],
)
def test_a_capital_within_a_sentence_marks_a_name_unless_a_known_word_explains_it(
    forms, guess, lemma
):
    analyses = [("Bo", "Bo", NAME), ("gator", "gata", NOUN), ("i", "i", NOUN), (":", ":", NOUN)]
    words = WordCoder(sorted({*"".join(forms), *guess}), decompose=False, plain=True)

    def decoded(analyses):
        coder = LemmaCoder(words, Lexicon.from_analyses(analyses), True, ScriptLabels())
        return coder.decode(forms, [NOUN] * 2, lambda *_: Guesses([guess], np.ones(1)))[0][1]

    assert decoded(analyses) == lemma
    assert decoded([*analyses, ("Hund", "Hund", NOUN), ("Haus", "Haus", NOUN)]) == guess


@pytest.mark.parametrize(
    "form, upos, guess, lemma",
    [
        ("Uppsala", "PROPN", "Uppsal", "Uppsala"),
        ("Manes", "PROPN", "Man", "Mane"),
        ("BBC:s", "PROPN", "BBC", "BBC"),
        ("Kvarnvikens", "NOUN", "kvarnvik", "Kvarnviken"),
    ],
)
def test_where_names_all_lose_one_ending_a_new_one_loses_no_other(form, upos, guess, lemma):
    analyses = [(f"{name}s", name, GENITIVE) for name in ("Bo", "Eva", "Ulf")]
    words = WordCoder(sorted({*form, *guess}), decompose=False, plain=True)
    lexicon = Lexicon.from_analyses([*analyses, ("i", "i", NOUN)])
    tags = GENITIVE if upos == "PROPN" else (upos, "_", "Case=Gen|Definite=Def")
    lemmas, _ = LemmaCoder(words, lexicon, True, ScriptLabels()).decode(
        ["i", form], [NOUN, tags], lambda *_: Guesses([guess], np.ones(1))
    )
    assert lemmas[1] == lemma

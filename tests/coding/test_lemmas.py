import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.coding.casing import CASINGS, casing
from jointud_plugin.coding.edits import LOWER, Guesses, apply_edit, find_edits, read_edits
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.words import WordCoder

WORD = st.text("abAB+İßẞǅΣσς가ä", min_size=1, max_size=8) | st.text(
    st.characters(exclude_characters="\0", codec="utf-8"), min_size=1, max_size=8
)
NOUN = ("NOUN", "_", "_")


@given(WORD, WORD)
def test_edits_turn_the_form_into_the_lemma(form, lemma):
    edits = find_edits(form, lemma)
    assert "".join(apply_edit(c, edit) for c, edit in zip(form, edits, strict=True)) == lemma


@given(st.lists(st.tuples(WORD, WORD), min_size=1, max_size=4))
def test_the_right_scores_give_the_lemmas_of_a_batch(pairs):
    forms, lemmas = zip(*pairs, strict=True)
    gold = [edit for pair in pairs for edit in (*find_edits(*pair), LOWER)]
    edits = list(dict.fromkeys([LOWER, ("", "keep", ""), *gold]))
    scores = 9 * np.eye(len(edits))[[edits.index(edit) for edit in gold]]
    spelling = WordCoder(sorted(set("".join(forms))), False).spell(forms)
    assert read_edits(edits, forms, spelling, scores).lemmas == list(lemmas)


def test_an_ending_has_one_edit_wherever_its_letters_recur():
    assert find_edits("flickorna", "flicka")[-1] == find_edits("flickor", "flicka")[-1]


def decoded(form, guess, others=()):
    lexicon = Lexicon.from_analyses(
        [("hundar", "hund", NOUN), ("fil", "fil", NOUN), ("fil", "fila", NOUN)]
    )
    coder = LemmaCoder(
        WordCoder(sorted("abcdefghijklmnopqrstuvwxyz0123456789 -_"), False), lexicon, True, []
    )
    guesses = Guesses([guess], np.ones(1), {0: list(others)})
    return coder.decode([form], [NOUN], lambda *_: guesses)[0][0]


@pytest.mark.parametrize(
    "form, guess, lemma",
    [
        ("hundar", "x", "hund"),
        ("fil", "fila", "fil"),
        ("katter", "", "katter"),
        ("katter", "_", "katter"),
        ("piñor", "piña", "piña"),
        ("piñor", "pia", "piñor"),
        ("90-talet", "9-tal", "90-talet"),
        ("3,14", "314", "3,14"),
        ("https://a.se/Sidorna", "https://a.se/sida", "https://a.se/Sidorna"),
        ("Info@a.se", "info", "Info@a.se"),
        ("a" * 100, "a", "a" * 100),
    ],
)
def test_no_guess_can_spoil_a_lemma(form, guess, lemma):
    assert decoded(form, guess) == lemma


def test_a_known_lemma_wins_among_close_guesses():
    assert decoded("hunden", "hunde", ["hunda", "hund"]) == "hund"


def test_casing_follows_the_papers_table():
    forms = ["12", "12a", "abc", "ABC", "Abc", "aB1", "aB"]
    assert [CASINGS[casing(form)] for form in forms] == list(CASINGS[1:])

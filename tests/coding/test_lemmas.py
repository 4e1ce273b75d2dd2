import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.coding.casing import CASINGS, casing
from jointud_plugin.coding.edits import (
    CASES,
    KEEP,
    Guesses,
    ScriptLabels,
    ScriptScores,
    apply_edit,
    find_script,
    read_scripts,
)
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.words import WordCoder

WORD = st.text("abAB+İßẞǅΣσς가ä", min_size=1, max_size=8) | st.text(
    st.characters(exclude_characters="\0", codec="utf-8"), min_size=1, max_size=8
)
DROP = ("", False, "")
NOUN = ("NOUN", "_", "_")


@given(WORD, WORD)
def test_a_script_turns_the_form_into_the_lemma(form, lemma):
    edits, ending, case = find_script(form, lemma)
    assert CASES[case]("".join(map(apply_edit, form, edits, strict=False)) + ending) == lemma


@given(st.lists(st.tuples(WORD, WORD), min_size=1, max_size=4))
def test_the_right_scores_give_the_lemmas_of_a_batch(pairs):
    forms, lemmas = zip(*pairs, strict=True)
    scripts = [find_script(*pair) for pair in pairs]
    gold = [
        edit
        for form, script in zip(forms, scripts, strict=True)
        for edit in script.edits + [DROP] * (len(form) + 1 - len(script.edits))
    ]
    labels = ScriptLabels(list(dict.fromkeys([KEEP, *gold])), [s.ending for s in scripts])
    scores = {
        "edits": 9 * np.eye(len(labels.edits))[[labels.edits.index(edit) for edit in gold]],
        "cases": 9 * np.eye(3)[[script.case for script in scripts]],
        "tails": np.zeros((len(forms), 1)),
        "stops": np.array([[len(script.edits)] for script in scripts]),
        "endings": np.arange(len(forms))[:, None],
    }
    spelling = WordCoder(sorted(set("".join(forms))), False).spell(forms)
    guesses = read_scripts(labels, forms, spelling, ScriptScores(**scores))
    assert (guesses.lemmas, guesses.alternatives) == (list(lemmas), [])


def test_alternatives_come_in_order_of_cost():
    scores = {
        "edits": np.array([[9.0, 0], [3, 0], [9, 0], [0, 9], [0, 9]]),
        "cases": np.array([[0, -4.5, -9]]),
        "tails": np.array([[0, -1.0, -7]]),
        "stops": np.array([[3, 3, 4]]),
        "endings": np.array([[0, 1, 0]]),
    }
    spelling = WordCoder(sorted("Hare"), False).spell(["Hare"])
    guesses = read_scripts(
        ScriptLabels([KEEP, DROP], ["", "a"]), ["Hare"], spelling, ScriptScores(**scores)
    )
    assert guesses.lemmas == ["har"]
    assert [lemma for _, lemma in guesses.alternatives] == ["hara", "hr", "hra", "Har"]


def test_an_ending_is_one_label_wherever_its_letters_recur():
    assert find_script("flickorna", "flicka") == find_script("Flickor", "flicka")
    assert find_script("flickorna", "flicka") == ([KEEP] * 5, "a", 0)


def decoded(form, guess, others=()):
    lexicon = Lexicon.from_analyses(
        [("hundar", "hund", NOUN), ("fil", "fil", NOUN), ("fil", "fila", NOUN)]
    )
    words = WordCoder(sorted("abcdefghijklmnopqrstuvwxyz0123456789 -_"), False)
    coder = LemmaCoder(words, lexicon, True, ScriptLabels())
    guesses = Guesses([guess], np.ones(1), [(0, other) for other in others])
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

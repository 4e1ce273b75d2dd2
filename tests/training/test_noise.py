from random import Random
from unicodedata import is_normalized

import pytest
from helpers import TRAIN
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.coding.edits import find_script
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training.data_loader import SentenceLoader
from jointud_plugin.training.noise import WordInventor
from jointud_plugin.ud.examples import Example

WORD = st.text("abAäßİ가각कि1-", min_size=1, max_size=9)


def example(*pairs):
    forms, lemmas = map(list, zip(*pairs, strict=True))
    tags, heads = ["X"] * len(pairs), [0] * len(pairs)
    return Example(forms, lemmas, tags, tags, tags, heads, tags)


@pytest.mark.parametrize(
    "form, lemma", [("Flickorna", "flicka"), ("학교에서", "학교+에서"), ("लड़कियों", "लड़की")]
)
def test_an_invented_word_inflects_like_the_real_one(form, lemma):
    real = example((form, lemma))
    invent = WordInventor([real, example(("ωωωωωωωω", ""))], 1.0)
    made = {(new.form[0], new.lemma[0]) for new in (invent(real, Random(n)) for n in range(20))}
    assert len(made) > 1 and real.form == [form]
    assert all(find_script(*pair) == find_script(form, lemma) for pair in made)


def test_a_lemma_gets_the_forms_that_its_like_have():
    real = example(("Flickorna", "flicka"))
    others = example(("flickan", "flicka"), ("gatan", "gata"), ("huset", "hus"))
    invent = WordInventor([real, others], 0.5)
    made = {(new.form[0], new.lemma[0]) for new in (invent(real, Random(n)) for n in range(60))}
    assert ("Gatorna", "gata") in made and all(lemma != "hus" for _, lemma in made)


def test_common_words_numbers_and_irregular_words_stay():
    real = example(*[("eller", "eller")] * 11, ("12345", "12345"), ("bättre", "god"))
    assert WordInventor([real, example(("zzzzzz", ""))], 1.0)(real, Random(0)) == real


@given(st.lists(st.tuples(WORD, WORD | st.just("")), min_size=1, max_size=6), st.integers())
def test_any_words_stay_words_and_gaps_stay_gaps(pairs, seed):
    real = example(*pairs)
    new = WordInventor([real], 1.0)(real, Random(seed))
    assert all(form and is_normalized("NFC", form) for form in new.form)
    assert list(map(bool, new.lemma)) == list(map(bool, real.lemma))


def test_only_a_loader_that_asks_for_them_gets_invented_words():
    def forms(**options):
        loader = SentenceLoader(TreebankReader(), str(TRAIN), **options)
        return {f for batch in loader for sentence in batch["sentences"] for f in sentence.form}

    assert forms(shuffle=True) == forms() and forms(invented_words=0.5) - forms()

import pytest
from helpers import conllu, write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.crossvalidation.folds import Entry, make_folds, read_entries, training_entries
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.examples import to_example
from jointud_plugin.ud.sentences import Sentence


def treebank(documents):
    """Each document is the lengths of its sentences."""
    entries = []
    for lengths in documents:
        for position, length in enumerate(lengths):
            sentence = Sentence.from_forms([f"w{len(entries)}"] * length)
            if position == 0:
                sentence.rows.insert(0, ["# newdoc id = x"])
            entries.append(Entry("file", sentence, to_example(sentence, "file")))
    return entries


@given(
    st.lists(st.lists(st.integers(1, 40), min_size=1, max_size=5), min_size=1, max_size=12),
    st.integers(2, 6),
)
def test_every_sentence_is_in_one_fold_and_no_fold_is_empty(documents, count):
    entries = treebank(documents)
    if len(entries) < count:
        with pytest.raises(JointUDError, match=f"the treebank has {len(entries)}"):
            make_folds(entries, count)
        return
    members, by_document = make_folds(entries, count)
    assert len(members) == count and all(members)
    assert sorted(sum(members, [])) == list(range(len(entries)))
    for fold in members if by_document else ():
        assert all(index - 1 in fold or entries[index].sentence.comments() for index in fold)


def test_documents_stay_whole_if_there_are_enough():
    folds = make_folds(treebank([[5, 5], [3], [4, 3], [2, 2, 2], [4]]), 3)
    assert folds == ([[0, 1], [2, 3, 4], [5, 6, 7, 8]], True)


def test_one_long_document_is_cut_into_runs():
    assert make_folds(treebank([[5] * 5, [5]]), 3) == ([[0, 1], [2, 3], [4, 5]], False)


def test_each_file_is_a_document_and_is_read_once(tmp_path):
    files = [write(tmp_path / name, conllu(f"{name}1", f"{name}2")) for name in "ab"]
    entries = read_entries([*files, tmp_path / "." / "a"])
    assert make_folds(entries, 2) == ([[0, 1], [2, 3]], True)


def test_a_model_does_not_learn_from_a_copy_of_a_sentence_that_it_predicts(tmp_path):
    entries = read_entries([write(tmp_path / "a", conllu("Ja ja INTJ", "Nej", "Ja ja ADV"))])
    assert [entry.example.form for entry in training_entries(entries, [0])] == [["Nej"]]

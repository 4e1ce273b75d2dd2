import gzip
import itertools
import tracemalloc
from unittest import mock

import pytest
from helpers import conllu, write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin import JointUDError
from jointud_plugin.ud.examples import read_gold
from jointud_plugin.ud.sentences import NO_WORDS, cut_passages, parse_sentences, read_sentences

TWO = "# text = Här bor vi\n" + conllu("Här, bor, vi", "Ja")
CELL = st.text(st.characters(exclude_characters="\t\n\r\0", codec="utf-8"), min_size=1, max_size=5)
CELLS = st.lists(CELL, min_size=9, max_size=9).map("\t".join)


@st.composite
def sentences(draw):
    lines = ["#" + text for text in draw(st.lists(CELL, max_size=2))]
    length, covered = draw(st.integers(1, 5)), 0
    for number in range(1, length + 1):
        if covered < number < length and draw(st.booleans()):
            covered = draw(st.integers(number + 1, length))
            lines.append(f"{number}-{covered}\t{draw(CELLS)}")
        lines.append(f"{number}\t{draw(CELLS)}")
        lines += [f"{number}.{k + 1}\t{draw(CELLS)}" for k in range(draw(st.integers(0, 1)))]
    return "\n".join(lines) + "\n\n", length


@given(st.lists(sentences(), max_size=3))
def test_writing_gives_back_what_was_read(made):
    found = list(parse_sentences("".join(text for text, _ in made).split("\n"), "f"))
    assert [(str(sentence), len(sentence.words)) for sentence in found] == made


@given(st.lists(sentences(), max_size=4), st.integers(1, 300), st.sampled_from(["", " ", "\ufeff"]))
def test_passages_never_cut_a_sentence(tmp_path_factory, made, size, blank):
    text = "".join(f"{text[:-1]}{blank}\n" for text, _ in made)
    path = write(tmp_path_factory.mktemp("passages") / "f", text)
    with mock.patch("jointud_plugin.ud.files._CHUNK", size):
        assert list(read_sentences(path)) == list(parse_sentences(text.split("\n"), "f"))


@given(st.lists(st.lists(st.sampled_from(["1", "2", "1-2", "1.1", "#", "_", "", " "])), max_size=5))
def test_any_lines_are_refused_or_kept(cells):
    lines = ["\t".join(row + ["_"] * (10 - len(row))) if row else "" for row in cells]
    try:
        written = "".join(map(str, parse_sentences(lines, "f")))
    except JointUDError as error:
        assert str(error).startswith("f:")
    else:
        assert [x for x in written.split("\n") if x] == [x for x in lines if x.strip()]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TWO,
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        "\n\n" + TWO.replace("\n\n", "\n\n\n\n"),
        TWO.rstrip("\n"),
        TWO.replace("\n\n", "\n \t\n"),
        TWO.replace("\n\n1", "\n\n\ufeff1"),
    ],
)
def test_ways_of_saving_read_as_the_clean_file(tmp_path, saved):
    assert "".join(map(str, read_sentences(write(tmp_path / "f", saved)))) == TWO


@pytest.mark.parametrize(
    "content, message",
    [
        (TWO.replace("bor\t_", "bor"), "3: 9 columns, expected 10"),
        (TWO.replace("\t", "  "), "2: columns are separated by spaces"),
        (TWO.replace("\n\n1", "\n1"), "5: ID 1 where 4 was expected"),
        (TWO.replace("2\t", "02\t"), "3: ID 02 where 2"),
        (TWO.replace("2\t", "1.2\t"), "3: ID 1.2 where 1.1"),
        (TWO.replace("3\t", "3-4\t"), "4: the range ends past"),
        (TWO.replace("bor\t", "\t"), "3: the FORM column is empty"),
        (TWO.replace("\tJa", "\tJ\0a"), "6: a NUL"),
        (TWO.replace("\tJa", "\tJå").replace("ä", "a").encode("latin-1"), "6: not UTF-8"),
        (TWO.encode("utf-16"), "1: not UTF-8"),
        (conllu(", ".join(["a"] * 5001)), "5001: the sentence has more than the limit of 5,000"),
        ("#\n" * 60_000, "50001: the sentence has more than"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_faults_are_refused_by_line(tmp_path, content, message):
    with pytest.raises(JointUDError, match=f"f.conllu:{message}"):
        list(read_sentences(write(tmp_path / "f.conllu", content)))


def test_an_endless_line_is_refused_in_bounded_memory(tmp_path):
    path = write(tmp_path / "f.gz", gzip.compress(TWO.encode() + b"x" * 40_000_000, 1))
    tracemalloc.start()
    with pytest.raises(JointUDError, match="f.gz:8: the line is longer"):
        list(read_sentences(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000


def test_a_cut_gzip_file_is_refused(tmp_path):
    with pytest.raises(JointUDError, match="f.gz: "):
        list(read_sentences(write(tmp_path / "f.gz", gzip.compress(TWO.encode())[:-9])))


@pytest.mark.parametrize(
    "content, message",
    [
        (conllu("a a X _ _ 0 root, b b X _ _ 3 dep"), "f:2: HEAD 3 is out of range"),
        (
            conllu("a a X _ _ 0 root, b b X _ _ 3 dep, c c X _ _ 2 dep"),
            "f:2: the heads form a cycle",
        ),
        (conllu("a a X _ Plural"), "f:1: FEATS Plural"),
        ("# nothing\n", "f: the file has no sentences"),
    ],
)
def test_gold_data_is_checked_further(tmp_path, content, message):
    with pytest.raises(JointUDError, match=message):
        list(read_gold(write(tmp_path / "f", content)))


def test_gaps_differ_from_real_underscores(tmp_path):
    text = conllu(
        "_ _ SYM, gick _ _ _ b=2|A=1, Fot fotboll NOUN _ _ 0 root, boll _ X _ _ 3 goeswith"
    )
    [(_, example)] = read_gold(write(tmp_path / "f", text))
    assert example.lemma == ["_", "", "", ""]
    assert example.upos == ["SYM", "", "NOUN", "X"]
    assert example.xpos == ["_"] * 4
    assert example.feats == ["_", "A=1|b=2", "_", "_"]
    assert example.head == [-1, -1, 0, 3]


def test_other_columns_than_conllus_are_refused(tmp_path):
    columns = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
    text = f"# global.columns = {columns}\n{conllu('Hej')}"
    assert "".join(map(str, read_sentences(write(tmp_path / "f", text)))) == text
    with pytest.raises(JointUDError, match="f:1: CoNLL-U Plus"):
        list(read_sentences(write(tmp_path / "f", text.replace("XPOS", "NER"))))


def test_a_sentence_of_many_long_comments_is_refused_before_it_is_all_read():
    comments = itertools.repeat(f"# {'x' * 30_000}\n", 9999)
    with pytest.raises(JointUDError, match="f:3: .* 10,000,000 characters"):
        list(cut_passages(itertools.chain([conllu("Hej")], comments), "f"))
    assert len(list(comments)) > 9000


def test_the_line_of_an_empty_document_is_no_word_and_is_kept(tmp_path):
    empty = f"# newdoc id = a\n{NO_WORDS}\n\n"
    path = write(tmp_path / "documents.conllu", empty + TWO)
    assert "".join(map(str, read_sentences(path))) == empty + TWO
    assert [example.form for _, example in read_gold(path)] == [["Här", "bor", "vi"], ["Ja"]]

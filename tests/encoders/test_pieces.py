from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.encoders.pieces import Framing, WindowCutter, plain_sentence
from jointud_plugin.encoders.pooling import pool

OPEN, CLOSE, UNKNOWN = 1, 2, 3


def code_points(word):
    return [ord(character) for character in word if character != "-"]


@given(
    st.lists(st.lists(st.text("abc-", min_size=1, max_size=9), min_size=1), min_size=1),
    st.integers(1, 20),
)
def test_each_word_is_pooled_from_its_own_pieces_in_any_window(sentences, size):
    cutter = WindowCutter(code_points, Framing([OPEN], [CLOSE], size, UNKNOWN))
    windows = cutter(sentences)
    assert all(ids[0] == OPEN and ids[-1] == CLOSE and len(ids) <= size + 2 for ids in windows.ids)
    assert windows.ids == [ids for sentence in sentences for ids in cutter([sentence]).ids]

    states = np.concatenate(windows.ids).reshape(-1, 1, 1).astype(float)
    words = [code_points(word) or [UNKNOWN] for word in chain(*sentences)]
    expected = [[ids[-1], np.mean(ids), ids[0]] for ids in words]
    features = pool(states[windows.rows], windows.piece_counts, ["last", "mean", "first"])
    assert np.allclose(features[..., 0], expected)


@pytest.mark.parametrize(
    ("sentence", "read"),
    [
        ("” HON KOM HEM 1999 ”", '" Hon kom hem 1999 "'),
        ("İKİ KEDİ GELDİ", "İki kedi geldi"),
        ("EU OCH USA och ﬁn\u00adska", "EU OCH USA och finska"),
        ("EU , USA", "EU , USA"),
        ("LG 와 SK 와 KT 는 회사", "LG 와 SK 와 KT 는 회사"),
    ],
)
def test_typography_and_capitals_are_read_as_plain_text(sentence, read):
    assert plain_sentence(sentence.split()) == read.split()


def test_windows_without_room_are_refused():
    with pytest.raises(ValueError, match="no room"):
        WindowCutter(code_points, Framing([OPEN], [CLOSE], 0, UNKNOWN))

"""Lemmas that a decoder wrote letter by letter."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.words import RESERVED, WordCoder


class SpelledLemmas[Array: Any](NamedTuple):
    """What a decoder wrote for W words in S steps."""

    symbols: Array
    """(W, S): character ids and padding. An id past the alphabet copies a place in the form."""
    probabilities: Array
    """(W)."""


def read_spelled(coder: WordCoder, texts: Sequence[str], spelled: SpelledLemmas) -> Guesses:
    """The lemmas of the words whose letters are `texts`."""
    letters = [*[""] * RESERVED, *coder.alphabet]
    size = len(letters)
    lemmas = [
        "".join(letters[symbol] if symbol < size else text[symbol - size] for symbol in symbols)
        for text, symbols in zip(texts, spelled.symbols.tolist(), strict=True)
    ]
    return Guesses(lemmas, spelled.probabilities)

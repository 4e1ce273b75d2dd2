"""Values in a form that can be counted across words, and carried from one word to another."""

import os
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from jointud_plugin.crossvalidation.contexts import Traits
from jointud_plugin.ud.examples import Example


class Patterns:
    """For a column of labels, such as UPOS: each value is its own pattern."""

    def of(self, word: int, value: str) -> Hashable:
        """The pattern of `value` at the word with this index in the treebank."""
        return value

    def apply(self, word: int, pattern: Any) -> str | None:
        """The value that `pattern` gives the word, or None if it does not fit."""
        return pattern


class LemmaRule(NamedTuple):
    """How a form becomes its lemma. `Hundarna` to `hund` is (True, "arna", "")."""

    lower_case: bool
    removed: str
    added: str


class LemmaPatterns(Patterns):
    """A lemma's pattern is the rule that makes it from its form."""

    def __init__(self, forms: Sequence[str]) -> None:
        self._forms = forms

    def of(self, word: int, value: str) -> LemmaRule:
        """The rule that changes the least of the word's end."""
        lower_case = value == value.lower()
        form = self._forms[word].lower() if lower_case else self._forms[word]
        kept = len(os.path.commonprefix([form, value]))
        return LemmaRule(lower_case, form[kept:], value[kept:])

    def apply(self, word: int, pattern: LemmaRule) -> str | None:
        """The lemma, if the word has the ending that the rule removes."""
        form = self._forms[word].lower() if pattern.lower_case else self._forms[word]
        if not form.endswith(pattern.removed):
            return None
        return form.removesuffix(pattern.removed) + pattern.added or None


class HeadPatterns(Patterns):
    """A head's pattern is its UPOS, and the side of the word that it is on."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._places = [
            (example, number) for example in examples for number in range(1, len(example) + 1)
        ]

    def of(self, word: int, value: str) -> Hashable:
        """The root has a pattern of its own."""
        (example, number), head = self._places[word], int(value)
        return (example.upos[head - 1], head < number) if head else "root"

    def apply(self, word: int, pattern: Any) -> None:
        """A pattern does not single out one head."""


def patterns_for(column: str, examples: Sequence[Example], traits: Traits) -> Patterns:
    """How the values of `column` are counted."""
    if column == "lemma":
        return LemmaPatterns(traits["form"])
    return HeadPatterns(examples) if column == "head" else Patterns()

"""The words of a multiword token, from a rule for its start and a rule for its end.

`n't` to `⇥n't` splits `mightn't` although training never had that. What no rule covers is listed.
"""

from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.characters import Remembered, plain

NEW_WORD, NEW_TOKEN = "\n", "\t"
"""In a rule's result: what separates the words of one token, and tokens that share an atom."""
UNCHANGED, LISTED = 0, 1
"""The first labels. `LISTED` is a label of the end only."""
FIRST_RULE = 2

_LONGEST_TOKEN = 100

Rule = tuple[str, str]
"""Letters at one edge of a token, and what takes their place."""


class Choices(NamedTuple):
    """The labels that fit a token."""

    starts: list[int]
    ends: list[int]


def letters_of(form: str) -> str:
    """A form as the rules see it, but for its case."""
    return normalize("NFD", plain(normalize("NFC", form)))


@dataclass
class WordRules:
    """The rules that several tokens of a treebank follow, in lower-case letters."""

    start_rules: list[Rule]
    end_rules: list[Rule]
    listed: dict[str, str]

    def __post_init__(self) -> None:
        self.choices = Remembered(self._choices)
        """By form: its `Choices`, or None if it can only stay whole."""
        self._start_labels = _labels_by_letters(self.start_rules)
        self._end_labels = _labels_by_letters(self.end_rules)
        self._longest_rule = max(map(len, [*self._start_labels, *self._end_labels]), default=0)

    def __bool__(self) -> bool:
        return bool(self.start_rules or self.end_rules or self.listed)

    def _choices(self, form: str) -> Choices | None:
        if len(form) > _LONGEST_TOKEN:
            return None
        letters = letters_of(form).lower()
        by_start, by_end = self._start_labels, self._end_labels
        sizes = range(min(len(letters), self._longest_rule + 1))
        starts = [label for size in sizes for label in by_start.get(letters[:size], ())]
        ends = [label for n in sizes for label in by_end.get(letters[len(letters) - n :], ())]
        if letters in self.listed:
            ends.append(LISTED)
        return Choices([UNCHANGED, *starts], [UNCHANGED, *ends]) if starts or ends else None

    def split(self, form: str, start_scores: np.ndarray, end_scores: np.ndarray) -> str:
        """The best result for a form that has `choices`, in NFC; empty if it stays whole."""
        starts, ends = self.choices[form] or Choices([UNCHANGED], [UNCHANGED])
        start = max(starts, key=start_scores.__getitem__)
        end = max(ends, key=end_scores.__getitem__)
        if start == end == UNCHANGED:
            return ""
        letters = letters_of(form)
        result = self.listed[letters.lower()] if end == LISTED else self._apply(letters, start, end)
        parts = result.replace(NEW_TOKEN, NEW_WORD).split(NEW_WORD)
        if len(parts) < 2 or not all(part and part == part.strip() for part in parts):
            return ""
        if letters.isupper() and len(form) > 1:
            result = result.upper()
        elif letters[0].isupper():
            result = result[0].upper() + result[1:]
        return normalize("NFC", result)

    def _apply(self, letters: str, start: int, end: int) -> str:
        old_start, new_start = self.start_rules[start - FIRST_RULE] if start else ("", "")
        old_end, new_end = self.end_rules[end - FIRST_RULE] if end else ("", "")
        stem = letters[len(old_start) : len(letters) - len(old_end)]
        return new_start + stem + new_end if stem else ""


def _labels_by_letters(rules: list[Rule]) -> dict[str, list[int]]:
    """The labels of the rules, by the letters that they replace."""
    labels: dict[str, list[int]] = {}
    for label, (letters, _) in enumerate(rules, FIRST_RULE):
        labels.setdefault(letters, []).append(label)
    return labels


def cut_points(form: str, result: str) -> list[int]:
    """Where `form`, as it came, is cut by the `NEW_TOKEN`s of `result`."""
    lengths = [len(letters_of(form[:end])) for end in range(len(form))]
    wanted = np.cumsum([len(normalize("NFD", token)) for token in result.split(NEW_TOKEN)[:-1]])
    points = np.searchsorted(lengths, wanted, side="right") - 1
    return sorted(set(points.tolist()) - {0})

"""A label for each word that CoNLL-U has no column for, such as `NER=B-PER` in MISC."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jointud_plugin.coding.probabilities import chosen_probability
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import number
from jointud_plugin.errors import JointUDError
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import Scores, Task
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.sentences import COLUMNS

MISC_NOTES = "misc_notes_labels"
"""The vocabulary's namespace for every (key, value) in MISC. It is emptied before it is saved."""


class MiscTask(Task):
    """The values of one key of MISC. A word without the key has the label `_`."""

    kind = "misc"

    def __init__(self, key: str, labels: list[str]) -> None:
        if key in COLUMNS:
            raise JointUDError(f"{key} is a column of CoNLL-U, so it cannot name a key of MISC")
        self.name, self.columns, self.labels = key, [key], labels

    @staticmethod
    def vocabulary_entries(example: Example) -> Iterator[tuple[str, tuple[str, str]]]:
        """Every key with its value: the reader does not know which keys the model will want."""
        for cell in example.misc:
            for key, _, value in (note.partition("=") for note in cell.split("|")):
                if value:
                    yield MISC_NOTES, (key, value)

    def encode(self, gold: Example) -> np.ndarray:
        """The id (N) of each word's label, or `IGNORED`."""
        ids = number(self.labels)
        return np.array([ids.get(label, IGNORED) for label in gold.column(self.name)])

    def decode(self, analysis: Analysis, scores: Scores) -> None:
        """Take the highest of each word's scores (N, labels)."""
        label_scores = scores.take(self)
        choices = label_scores.argmax(axis=1)
        analysis.values[self.name] = [self.labels[choice] for choice in choices.tolist()]
        if analysis.wants_probabilities:
            analysis.probabilities[self.name] = chosen_probability(label_scores, choices)

    def settings(self) -> dict[str, Any]:
        """Its constructor's arguments."""
        return {"key": self.name, "labels": self.labels}

"""Some sentences, and the values that the tasks have chosen for their words so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.tags import Tags
from jointud_plugin.ud.columns import read_cell
from jointud_plugin.ud.sentences import Row


@dataclass
class Analysis:
    """The N words of some sentences, end to end. Each task adds its columns."""

    forms: list[str]
    lengths: list[int]
    """How many words each sentence has."""
    style: str = ""
    """The treebank whose conventions to follow, if the model knows any by name."""
    given_rows: Sequence[Row] = ()
    """In filling gaps, the words' rows, whose values the analysis must agree with."""
    wants_probabilities: bool = False

    values: dict[str, list[str]] = field(default_factory=dict)
    """By column, the value of each word."""
    probabilities: dict[str, np.ndarray] = field(default_factory=dict)
    """By column, the uncalibrated probability (N) of each value, if those are wanted."""
    tags: list[Tags] = field(default_factory=list)
    """Each word's UPOS, XPOS and FEATS together."""
    tag_ids: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.int64))
    """(N, slots): the same as label ids."""

    def given(self, column: str) -> list[str]:
        """What the `given_rows` have in a column, in NFC; empty where they have a gap."""
        cells = (read_cell(row, column) for row in self.given_rows)
        return ["" if cell == "_" else normalize("NFC", cell) for cell in cells]

    @staticmethod
    def joined(parts: Sequence[Analysis]) -> Analysis:
        """The words of several batches, end to end."""
        first = parts[0]
        if len(parts) == 1:
            return first
        return replace(
            first,
            forms=_joined([part.forms for part in parts]),
            lengths=_joined([part.lengths for part in parts]),
            given_rows=_joined([part.given_rows for part in parts]),
            values={c: _joined([part.values[c] for part in parts]) for c in first.values},
            probabilities={
                column: np.concatenate([part.probabilities[column] for part in parts])
                for column in first.probabilities
            },
            tags=_joined([part.tags for part in parts]),
            tag_ids=np.concatenate([part.tag_ids for part in parts]),
        )


def _joined(lists: Sequence[Sequence]) -> list:
    return list(chain.from_iterable(lists))

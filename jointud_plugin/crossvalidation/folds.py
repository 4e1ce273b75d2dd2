"""A treebank's sentences, and their division into folds."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.sentences import Sentence
from jointud_plugin.ud.treebanks import read_data

_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_SENT_ID = re.compile(r"#\s*sent_id\s*=(.*)")
_MAX_IMBALANCE = 1.5
"""Folds of whole documents will do if the largest is at most this many times the smallest."""


class Entry(NamedTuple):
    """A sentence of the treebank: where it is, its lines, and its annotation."""

    file: str
    sentence: Sentence
    example: Example

    @property
    def sent_id(self) -> str:
        """Its `# sent_id`, or an empty string."""
        matches = filter(None, map(_SENT_ID.match, self.sentence.comments()))
        return next((match[1].strip() for match in matches), "")


class Folds(NamedTuple):
    """A division of a treebank's sentences."""

    members: list[list[int]]
    """For each fold, the indices of its sentences, in order."""
    by_document: bool
    """Whether they are whole documents, as against runs of neighbouring sentences."""


def read_entries(files: Iterable[Path]) -> list[Entry]:
    """The sentences of `files`. A file that is named twice is read once."""
    distinct = {os.path.realpath(file): str(file) for file in files}
    return [Entry(file, *gold) for file in distinct.values() for gold in read_data(file)]


def make_folds(entries: Sequence[Entry], count: int) -> Folds:
    """Divide a treebank into `count` folds with about as many words each.

    Sentences of one text share names and topics, so a model that has seen some of them scores
    better on the others than it would on new text. Documents therefore stay whole if they can.
    """
    if len(entries) < count:
        raise JointUDError(f"{count} folds need as many sentences; the treebank has {len(entries)}")

    def size(members: list[int]) -> int:
        return sum(len(entries[index].example) for index in members)

    folds: list[list[int]] = [[] for _ in range(count)]
    sizes = [0] * count
    for document in sorted(_documents(entries), key=size, reverse=True):
        smallest = sizes.index(min(sizes))
        folds[smallest] += document
        sizes[smallest] += size(document)
    if max(sizes) <= _MAX_IMBALANCE * min(sizes):
        return Folds(sorted(map(sorted, folds)), by_document=True)
    return Folds(_even_runs([len(entry.example) for entry in entries], count), by_document=False)


def training_entries(entries: Sequence[Entry], held_out: Sequence[int]) -> list[Entry]:
    """What a fold's model may learn from: all but the fold's sentences and any copies of them."""
    unseen = {tuple(entries[index].example.form) for index in held_out}
    return [entry for entry in entries if tuple(entry.example.form) not in unseen]


def _documents(entries: Sequence[Entry]) -> list[list[int]]:
    """The indices of each document's sentences. A document begins at `# newdoc` or a new file."""
    documents: list[list[int]] = []
    for index, entry in enumerate(entries):
        is_new_file = index == 0 or entry.file != entries[index - 1].file
        if is_new_file or any(map(_NEW_DOCUMENT.match, entry.sentence.comments())):
            documents.append([])
        documents[-1].append(index)
    return documents


def _even_runs(lengths: Sequence[int], count: int) -> list[list[int]]:
    """Cut sentences of these lengths into `count` runs, none of them empty."""
    runs: list[list[int]] = [[]]
    total = sum(lengths)
    for index, words_so_far in enumerate(accumulate(lengths)):
        runs[-1].append(index)
        runs_to_come, sentences_to_come = count - len(runs), len(lengths) - index - 1
        is_full = words_so_far * count >= total * len(runs)
        if runs_to_come and (is_full or sentences_to_come == runs_to_come):
            runs.append([])
    return runs

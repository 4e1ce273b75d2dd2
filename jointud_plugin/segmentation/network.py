"""JointUD's own segmenter, which runs its exported network over the atoms of a text."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, compress, count, pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from jointud_plugin import archive
from jointud_plugin.coding.batches import batches
from jointud_plugin.coding.graph import Graph
from jointud_plugin.segmentation.atoms import Atoms, find_atoms
from jointud_plugin.segmentation.character_kinds import Kind
from jointud_plugin.segmentation.conventions import JOIN, OPEN, SPLIT, Conventions
from jointud_plugin.segmentation.features import FeatureTable
from jointud_plugin.segmentation.layout import BLANK_LINE, split_at_spaces, wrapped_lines
from jointud_plugin.segmentation.lines import Hyphenation, Lines
from jointud_plugin.segmentation.protocol import SEGMENTER_GRAPH, SEGMENTER_TABLES, Segments
from jointud_plugin.segmentation.word_rules import (
    FIRST_RULE,
    NEW_TOKEN,
    NEW_WORD,
    WordRules,
    cut_points,
)

GOES_ON, ENDS_TOKEN, ENDS_SENTENCE = range(3)
"""The network's first scores for an atom. Those of the start rules and the end rules follow."""
BOUNDARIES = 3

_BETWEEN_TEXTS = "\n\n"
_WINDOW, _MARGIN = 224, 16
"""A long paragraph is read in windows, each with this many more atoms of context on either side."""
_ATOMS_PER_CALL = 2048
_CHARACTERS_AT_ONCE = 100_000
_SHORT_LINE_BONUS = 4.0
_ABBREVIATED = 3
"""The most letters between the full stops of an abbreviation."""

Scorer = Callable[[dict[str, np.ndarray]], dict[str, np.ndarray]]
"""From `rows` (B, T, features) and `mask` (B, T), to `scores` (B * T, labels)."""


@dataclass
class SegmenterTables:
    """All that the segmenter learned from a treebank, but for its network."""

    features: FeatureTable
    conventions: Conventions
    hyphenation: Hyphenation
    word_rules: WordRules

    def to_json(self) -> str:
        """As an archive holds them."""
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_fields(cls, fields: dict) -> "SegmenterTables":
        """From what `to_json` wrote, parsed."""
        return cls(
            FeatureTable(**fields["features"]),
            Conventions(**fields["conventions"]),
            Hyphenation(**fields["hyphenation"]),
            WordRules(**fields["word_rules"]),
        )


class _Window(NamedTuple):
    """Atoms that the network reads together, and those of them whose scores are kept."""

    read: range
    kept: range


@dataclass
class NetworkSegmenter:
    """A `Segmenter`. Each paragraph is read by itself, whatever it is batched with."""

    tables: SegmenterTables
    scorer: Scorer

    @classmethod
    def from_files(cls, files: archive.Files) -> "NetworkSegmenter":
        """The segmenter among an archive's own files."""
        try:
            tables = SegmenterTables.from_fields(archive.read_json(files, SEGMENTER_TABLES))
            return cls(tables, Graph(files[SEGMENTER_GRAPH]))
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise archive.damaged("the model's segmenter", error) from error

    def segment(self, texts: Sequence[str], one_sentence: bool) -> list[Segments]:
        """The segments of each text. Short texts are read together."""
        groups = batches(range(len(texts)), list(map(len, texts)), _CHARACTERS_AT_ONCE)
        return [
            segments
            for group in groups
            for segments in self._segment([texts[index] for index in group], one_sentence)
        ]

    def _segment(self, texts: list[str], one_sentence: bool) -> Iterator[Segments]:
        text = _BETWEEN_TEXTS.join(texts)
        text_starts = list(accumulate((len(t + _BETWEEN_TEXTS) for t in texts), initial=0))
        paragraph_ends = [blank.end() for blank in BLANK_LINE.finditer(text)]
        seams = [(span, True) for span in wrapped_lines(text)]
        seams += self.tables.hyphenation.seams(text, self.tables.features.knows)
        atoms = find_atoms(text, paragraph_ends, sorted(span for span, _ in seams))
        if not len(atoms):
            return map(split_at_spaces, texts)

        lines = Lines()
        for start, end in pairwise([0, *paragraph_ends, len(text)]):
            lines.add_paragraph(text, start, end)
        scores = self._scores(atoms)
        boundaries = self._boundaries(atoms, scores, lines)
        self._release_stops(text, atoms, boundaries)
        if one_sentence:
            boundaries[(boundaries == ENDS_SENTENCE) & ~atoms.closes_paragraph] = ENDS_TOKEN
        segments = self._tokens(text, atoms, scores, boundaries)
        wraps = sorted(start for (start, _), leaves_form in seams if leaves_form)
        return _by_text(segments, wraps, texts, text_starts)

    def _scores(self, atoms: Atoms) -> np.ndarray:
        """(A, labels)."""
        rows = self.tables.features.rows(atoms)
        windows = sorted(_windows(atoms), key=lambda window: len(window.read))
        lengths = [len(window.read) for window in windows]
        scores = np.empty(0)
        for batch in batches(range(len(windows)), lengths, _ATOMS_PER_CALL):
            read_start, read_end, kept_start, kept_end = np.array(
                [
                    (w.read.start, w.read.stop, w.kept.start, w.kept.stop)
                    for w in windows[batch[0] : batch[-1] + 1]
                ]
            ).T[..., None]
            grid = read_start + np.arange(lengths[batch[-1]])
            inputs = {"rows": rows.take(grid, axis=0, mode="clip"), "mask": grid < read_end}
            batch_scores = self.scorer(inputs)["scores"]
            if not len(scores):
                scores = np.empty((len(atoms), batch_scores.shape[1]), np.float32)
            is_kept = (grid >= kept_start) & (grid < kept_end)
            scores[grid[is_kept]] = batch_scores[is_kept.ravel()]
        return scores

    def _boundaries(self, atoms: Atoms, scores: np.ndarray, lines: Lines) -> np.ndarray:
        """(A): `GOES_ON`, `ENDS_TOKEN` or `ENDS_SENTENCE`."""
        goes_on, ends_token, ends_sentence = scores[:, :BOUNDARIES].T.copy()
        ends_sentence[atoms.before(lines.after_short)] += _SHORT_LINE_BONUS
        gaps = self.tables.conventions.gaps(atoms)
        for start, end in lines.markers:
            first, last = atoms.before([start + 1, end])
            ends_sentence[first : last + 1], gaps[last] = -np.inf, SPLIT
        is_end = np.logaddexp(ends_token, ends_sentence) > goes_on
        is_end = np.where(gaps == OPEN, is_end, gaps != JOIN)
        boundaries = is_end * np.where(ends_sentence > ends_token, ENDS_SENTENCE, ENDS_TOKEN)
        boundaries[atoms.closes_paragraph] = boundaries[atoms.before(lines.items)] = ENDS_SENTENCE
        _keep_last_stops(atoms, boundaries)
        return boundaries

    def _release_stops(self, text: str, atoms: Atoms, boundaries: np.ndarray) -> None:
        """Unless the sentence plainly goes on, only a likely abbreviation keeps a full stop."""
        before_stop = np.roll((atoms.kinds == Kind.PERIOD) & atoms.spaced, -1)
        doubtful = (boundaries == GOES_ON) & (atoms.kinds == Kind.LETTER) & before_stop
        for atom in np.flatnonzero(doubtful).tolist():
            word = normalize("NFC", text[atoms.starts[atom] : atoms.ends[atom]])
            following = text[atoms.ends[atom + 1] : atoms.ends[atom + 1] + 8].lstrip()[:1]
            goes_on = not atoms.closes_paragraph[atom + 1] and (
                following.islower() or following.isdigit()
            )
            if not (goes_on or self.tables.conventions.can_abbreviate(word)):
                boundaries[atom] = ENDS_TOKEN

    def _tokens(
        self, text: str, atoms: Atoms, scores: np.ndarray, boundaries: np.ndarray
    ) -> Segments:
        last = np.flatnonzero(boundaries)
        first = np.append(0, last[:-1] + 1)
        starts, ends = atoms.starts[first], atoms.ends[last]
        closes = boundaries[last] == ENDS_SENTENCE
        words: dict[int, list[str]] = {}
        cuts: list[tuple[int, int]] = []
        if rules := self.tables.word_rules:
            forms = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
            start_scores, end_scores = np.split(
                scores[:, BOUNDARIES:], [FIRST_RULE + len(rules.start_rules)], axis=1
            )
            for token in compress(count(), map(rules.choices.__getitem__, forms)):
                form = forms[token]
                if atoms.kinds[first[token]] == Kind.ADDRESS or len(form.split()) > 1:
                    continue
                result = rules.split(form, start_scores[first[token]], end_scores[last[token]])
                if NEW_WORD in result:
                    words[token + len(cuts)] = result.replace(NEW_TOKEN, NEW_WORD).split(NEW_WORD)
                elif result:
                    cuts += [(token, starts[token] + cut) for cut in cut_points(form, result)]
        if cuts:
            tokens, positions = np.array(cuts).T
            starts, ends = (
                np.insert(starts, tokens + 1, positions),
                np.insert(ends, tokens, positions),
            )
            closes = np.insert(closes, tokens, False)
        return Segments(
            starts.tolist(), ends.tolist(), (np.flatnonzero(closes) + 1).tolist(), words
        )


def _windows(atoms: Atoms) -> Iterator[_Window]:
    for start, end in pairwise([0, *(np.flatnonzero(atoms.closes_paragraph) + 1).tolist()]):
        for first in range(start, end, _WINDOW):
            kept = range(first, min(first + _WINDOW, end))
            yield _Window(range(max(first - _MARGIN, start), min(kept.stop + _MARGIN, end)), kept)


def _keep_last_stops(atoms: Atoms, boundaries: np.ndarray) -> None:
    """An abbreviation that has kept its inner full stop keeps its last too: `t.ex.`, `U.S.`."""
    is_stop = (atoms.kinds == Kind.PERIOD) & (atoms.lengths == 1)
    is_short = (atoms.kinds == Kind.LETTER) & (atoms.lengths <= _ABBREVIATED) & ~atoms.spaced
    stops = np.flatnonzero(is_stop & (boundaries == ENDS_TOKEN) & atoms.spaced)
    stops = stops[stops >= 3]
    is_dotted = is_short[stops - 3] & is_stop[stops - 2] & is_short[stops - 1]
    is_joined = (boundaries[stops - 3] == GOES_ON) & (boundaries[stops - 2] == GOES_ON)
    boundaries[stops[is_dotted & is_joined] - 1] = GOES_ON


def _by_text(
    joined: Segments, wraps: list[int], texts: list[str], text_starts: list[int]
) -> Iterator[Segments]:
    """Hand the segments of texts that were read as one back to each text."""
    multiword = list(joined.words)
    for text, (start, end) in zip(texts, pairwise(text_starts), strict=True):
        first, last = (bisect_left(joined.starts, position) for position in (start, end))
        if first == last:  # It has only invisible characters, which must not be lost.
            yield split_at_spaces(text)
            continue
        yield Segments(
            [position - start for position in joined.starts[first:last]],
            [position - start for position in joined.ends[first:last]],
            [token - first for token in _between(joined.sentence_ends, first + 1, last + 1)],
            {token - first: joined.words[token] for token in _between(multiword, first, last)},
            {position - start for position in _between(wraps, start, end)},
        )


def _between(ordered: list[int], low: int, high: int) -> list[int]:
    return ordered[bisect_left(ordered, low) : bisect_left(ordered, high)]

"""JointUD's own segmenter, which runs its exported network over the atoms of a text."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, compress, count, pairwise
from typing import NamedTuple

import numpy as np

from jointud_plugin import archive
from jointud_plugin.coding.batches import FeatureReader, batches
from jointud_plugin.coding.graph import Graph
from jointud_plugin.segmentation.atoms import Atoms, find_atoms
from jointud_plugin.segmentation.boundaries import BOUNDARIES, find_boundaries
from jointud_plugin.segmentation.character_kinds import Kind
from jointud_plugin.segmentation.conventions import Conventions
from jointud_plugin.segmentation.features import WHOLE, FeatureTable
from jointud_plugin.segmentation.hyphenation import Hyphenation, Seam
from jointud_plugin.segmentation.judge import SentenceJudge
from jointud_plugin.segmentation.layout import BLANK_LINE, split_at_spaces, wrapped_lines
from jointud_plugin.segmentation.lines import Lines
from jointud_plugin.segmentation.protocol import (
    SEGMENTER_GRAPH,
    SEGMENTER_JUDGE,
    SEGMENTER_TABLES,
    Segments,
)
from jointud_plugin.segmentation.word_rules import (
    FIRST_RULE,
    NEW_TOKEN,
    NEW_WORD,
    WordRules,
    cut_points,
)

_BETWEEN_TEXTS = "\n\n"
_WINDOW, _MARGIN = 224, 16
"""A long paragraph is read in windows, each with this many more atoms of context on either side."""
_ATOMS_PER_CALL = 2048
_CHARACTERS_AT_ONCE = 100_000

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
    def from_fields(cls, fields: dict) -> SegmenterTables:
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
class _Tokens:
    """T tokens of a text, by their `first` and `last` atoms (T)."""

    text: str
    atoms: Atoms
    first: np.ndarray
    last: np.ndarray

    def forms(self) -> list[str]:
        starts, ends = self.atoms.starts[self.first].tolist(), self.atoms.ends[self.last].tolist()
        return [self.text[start:end] for start, end in zip(starts, ends, strict=True)]


@dataclass
class NetworkSegmenter:
    """A `Segmenter`. Each paragraph is read by itself, whatever it is batched with."""

    tables: SegmenterTables
    scorer: Scorer
    judge: SentenceJudge | None = None

    @classmethod
    def from_files(
        cls, files: archive.Files, open_encoder: Callable[[], FeatureReader | None]
    ) -> NetworkSegmenter:
        """The segmenter among an archive's own files. The encoder is opened only for a judge."""
        try:
            tables = SegmenterTables.from_fields(archive.read_json(files, SEGMENTER_TABLES))
            encoder = open_encoder() if SEGMENTER_JUDGE in files else None
            judge = SentenceJudge(encoder, Graph(files[SEGMENTER_JUDGE])) if encoder else None
            return cls(tables, Graph(files[SEGMENTER_GRAPH]), judge)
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
        seams = [Seam(span, leaves_form=True) for span in wrapped_lines(text)]
        seams += self.tables.hyphenation.seams(text, self.tables.features)
        atoms = find_atoms(text, paragraph_ends, sorted(span for span, _ in seams))
        if not len(atoms):
            return map(split_at_spaces, texts)

        lines = Lines()
        for start, end in pairwise([0, *paragraph_ends, len(text)]):
            lines.add_paragraph(text, start, end)
        rows = self.tables.features.rows(atoms)
        scores, is_known = self._scores(atoms, rows), rows[:, WHOLE] > 0
        is_end, log_odds = find_boundaries(
            text, atoms, scores, is_known, self.tables.conventions, lines
        )
        last = np.flatnonzero(is_end)
        tokens = _Tokens(text, atoms, np.append(0, last[:-1] + 1), last)
        closes = atoms.closes_paragraph[last]
        if not one_sentence:
            closes = self._judged(tokens, log_odds[last], closes) > 0
        segments = self._split_words(tokens, closes, scores)
        wraps = sorted(start for (start, _), leaves_form in seams if leaves_form)
        return _by_text(segments, wraps, texts, text_starts)

    def _scores(self, atoms: Atoms, rows: np.ndarray) -> np.ndarray:
        """The network's scores (A, labels), from the atoms' embedding `rows`."""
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

    def _judged(
        self, tokens: _Tokens, log_odds: np.ndarray, closes_paragraph: np.ndarray
    ) -> np.ndarray:
        """The log-odds that each token ends a sentence, as the judge, if any, revises them."""
        if not self.judge:
            return log_odds
        forms, paragraphs = tokens.forms(), _paragraphs(closes_paragraph)
        return np.concatenate(
            [self.judge.revised(forms[start:end], log_odds[start:end]) for start, end in paragraphs]
        )

    def _split_words(self, tokens: _Tokens, closes: np.ndarray, scores: np.ndarray) -> Segments:
        """Apply the rules for words to the tokens, of which those in `closes` end a sentence."""
        atoms, first, last = tokens.atoms, tokens.first, tokens.last
        starts, ends = atoms.starts[first], atoms.ends[last]
        words: dict[int, list[str]] = {}
        cuts: list[tuple[int, int]] = []
        if rules := self.tables.word_rules:
            forms = tokens.forms()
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
            cut_tokens, positions = np.array(cuts).T
            starts, ends = (
                np.insert(starts, cut_tokens + 1, positions),
                np.insert(ends, cut_tokens, positions),
            )
            closes = np.insert(closes, cut_tokens, False)
        return Segments(
            starts.tolist(), ends.tolist(), (np.flatnonzero(closes) + 1).tolist(), words
        )


def _paragraphs(closes_paragraph: np.ndarray) -> Iterator[tuple[int, int]]:
    """The index at which each paragraph starts, and that at which the next does."""
    return pairwise([0, *(np.flatnonzero(closes_paragraph) + 1).tolist()])


def _windows(atoms: Atoms) -> Iterator[_Window]:
    for start, end in _paragraphs(atoms.closes_paragraph):
        for first in range(start, end, _WINDOW):
            kept = range(first, min(first + _WINDOW, end))
            yield _Window(range(max(first - _MARGIN, start), min(kept.stop + _MARGIN, end)), kept)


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

"""LEMMA: from the lexicon where it has the word, and otherwise from the lemma decoder."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from jointud_plugin.coding.edits import Guesses, ScriptLabels, ScriptScores, read_scripts
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.spelled import SpelledLemmas, read_spelled
from jointud_plugin.coding.starts import StartRules
from jointud_plugin.coding.words import Arrays, WordCoder
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import GraphBatch, ScoredBatch, Task


class LemmaQuestion(NamedTuple):
    """W words of a batch for the lemma decoder, which answers with `Guesses`."""

    positions: list[int]
    texts: list[str]
    """The words' letters."""
    tag_ids: np.ndarray
    """(W, slots)."""


class LemmaTask(Task):
    """Each word's lemma, given its chosen tags."""

    kind = name = "lemma"
    columns = ("lemma",)
    graph_name = "lemmas"

    def __init__(self, coder: LemmaCoder) -> None:
        self.coder, self._rules = coder, StartRules(coder.labels.starts)

    def finish(self, analysis: Analysis, batches: Sequence[ScoredBatch]) -> None:
        """Look words up only now: between batches, the network would push the lexicon out of
        the processor's cache."""

        def guess(positions: list[int], texts: list[str]) -> Guesses:
            answers = []
            for span, scores in batches:
                share = slice(bisect_left(positions, span.start), bisect_left(positions, span.stop))
                if in_batch := [position - span.start for position in positions[share]]:
                    tag_ids = analysis.tag_ids[positions[share]]
                    answers.append(scores.ask(self, LemmaQuestion(in_batch, texts[share], tag_ids)))
            return Guesses.joined(answers)

        analysis.values["lemma"], analysis.probabilities["lemma"] = self.coder.decode(
            analysis.forms, analysis.tags, guess, analysis.style, {0, *accumulate(analysis.lengths)}
        )

    def run_graph(
        self, graph: Callable[[Arrays], Arrays], batch: GraphBatch, question: LemmaQuestion
    ) -> Guesses:
        """The graph scores scripts if the decoder has labels for them, and otherwise spells."""
        positions, texts, tag_ids = question
        spelling = self.coder.words.spell(texts)
        inputs = {
            "spelled": batch.characters(positions, spelling),
            "states": batch.states[positions],
            "choices": tag_ids,
        }
        outputs = graph(spelling._asdict() | inputs)
        if self.coder.labels.edits:
            return read_scripts(
                self.coder.labels, texts, spelling, ScriptScores(**outputs), self._rules
            )
        return read_spelled(self.coder.words, texts, SpelledLemmas(**outputs))

    def settings(self) -> dict[str, Any]:
        """What its `LemmaCoder` does not share with the rest of the model."""
        return {"use_lexicon": self.coder.use_lexicon, "labels": self.coder.labels}

    @classmethod
    def from_settings(cls, settings: dict[str, Any], words: WordCoder, lexicon: Lexicon) -> Task:
        """The task that had these `settings`."""
        labels = ScriptLabels(*settings["labels"])
        return cls(LemmaCoder(words, lexicon, settings["use_lexicon"], labels))

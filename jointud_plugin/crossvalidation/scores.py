"""The official scores of the folds' predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from jointud_plugin.crossvalidation.plan import Plan
from jointud_plugin.crossvalidation.predictions import (
    FROM_RAW_TEXT,
    in_treebank_order,
    read_predicted,
)
from jointud_plugin.evaluation.official import Evaluation, evaluate_sentences

_SOURCE = "the treebank"


class Result(NamedTuple):
    """The scores of some models, and the number of words that goes with them."""

    words: int
    evaluation: Evaluation


@dataclass
class Scores:
    """Every score of a cross-validation."""

    overall: Evaluation
    """The whole treebank, from its gold tokens."""
    from_raw_text: Evaluation | None
    folds: list[Result]
    """Each fold, with the number of its own words."""
    curve: list[Result]
    """The whole treebank for each amount of training data, with the words that a model had."""

    def record(self) -> dict[str, Any]:
        """The content of `scores.json`."""
        return {
            **_record(self.overall),
            "raw": self.from_raw_text and _record(self.from_raw_text),
            "folds": [{"words": words, "scores": fold.scores} for words, fold in self.folds],
            "learning_curve": [
                {"training_words": words, **_record(point)} for words, point in self.curve
            ],
        }


def score_folds(plan: Plan, root: Path, steps: Sequence[int]) -> Scores:
    """Score the predictions in the folder `root`. `steps` are the learning curve's, down to 1."""
    curve = [_score_treebank(plan, root, step) for step in steps]
    folds = []
    for training in plan.trainings():
        gold = [entry.sentence for entry in plan.held_out(training)]
        predicted = read_predicted(training, root)
        evaluation = evaluate_sentences(gold, predicted, _SOURCE, gold_tokens=True)
        folds.append(Result(sum(len(sentence.words) for sentence in gold), evaluation))
    from_raw_text = None
    if plan.raw:  # Its sentences are not the treebank's, so both sides stay in the folds' order.
        from_raw_text = evaluate_sentences(
            (entry.sentence for training in plan.trainings() for entry in plan.held_out(training)),
            (s for fold in plan.trainings() for s in read_predicted(fold, root, FROM_RAW_TEXT)),
            _SOURCE,
        )
    return Scores(curve[-1].evaluation, from_raw_text, folds, curve if len(curve) > 1 else [])


def _score_treebank(plan: Plan, root: Path, step: int) -> Result:
    trainings = plan.trainings(step)
    predicted = in_treebank_order(plan, [read_predicted(training, root) for training in trainings])
    gold = [entry.sentence for entry in plan.entries]
    words = mean(sum(len(entry.example) for entry in plan.learned(t)) for t in trainings)
    return Result(round(words), evaluate_sentences(gold, predicted, _SOURCE, gold_tokens=True))


def _record(evaluation: Evaluation) -> dict[str, Any]:
    return {"scores": evaluation.scores, "intervals": evaluation.intervals}

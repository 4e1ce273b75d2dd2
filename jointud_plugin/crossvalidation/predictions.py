"""Training each fold's model, and keeping what it predicts.

A fold's folder is all that scoring and ranking read, so they can be redone without training.
"""

import json
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue

from jointud_plugin import cache
from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.console import say
from jointud_plugin.crossvalidation.alternatives import ByColumn, find_alternatives
from jointud_plugin.crossvalidation.plan import Plan, Training
from jointud_plugin.errors import JointUDError
from jointud_plugin.evaluation.official import evaluate
from jointud_plugin.sweep.jobs import Job, run_jobs
from jointud_plugin.sweep.training_process import Interrupted, TrainingFailed, train_watched
from jointud_plugin.training.run import MODEL
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import COLUMNS, DEPS, ID, LEMMA, MISC, Sentence, read_sentences

PREDICTED = "predicted.conllu"
FROM_RAW_TEXT = "raw.conllu"
_ALTERNATIVES = "alternatives.json"
_DATA, _RUN = "train.conllu", "training"


def predict_folds(
    plan: Plan, trainings: Sequence[Training], root: Path, jobs: int, packages: Sequence[str]
) -> None:
    """Run those `trainings` whose predictions are not in the folder `root` yet."""
    waiting: SimpleQueue[Training] = SimpleQueue()
    for training in trainings:
        if not (training.folder(root) / PREDICTED).exists():
            waiting.put(training)
    if done := len(trainings) - waiting.qsize():
        say(f"{done} of {len(trainings)} trainings are done already.")

    def work(job: Job) -> None:
        with suppress(Empty, Interrupted):
            while not job.stopping.is_set():
                _train_and_predict(plan, waiting.get_nowait(), root, job)

    run_jobs(work, max(1, min(jobs, waiting.qsize())), root, packages)
    for training in trainings:  # A command that was stopped may have left some.
        _remove_model(training.folder(root))
    shutil.rmtree(root / cache.FOLDER, ignore_errors=True)


def read_predicted(training: Training, root: Path, name: str = PREDICTED) -> list[Sentence]:
    """A fold's sentences as its model annotated them."""
    return list(read_sentences(training.folder(root) / name))


def read_alternatives(plan: Plan, root: Path) -> ByColumn:
    """The alternatives of each word of the treebank."""
    files = (training.folder(root) / _ALTERNATIVES for training in plan.trainings())
    by_sentence = in_treebank_order(plan, (json.loads(file.read_bytes()) for file in files))
    # In a partly annotated treebank, one fold's model may have had nothing to learn a column from.
    return {
        column: [
            word
            for entry, sentence in zip(plan.entries, by_sentence, strict=True)
            for word in sentence.get(column) or [[]] * len(entry.example)
        ]
        for column in COLUMNS
        if any(column in sentence for sentence in by_sentence)
    }


def in_treebank_order[T](plan: Plan, by_fold: Iterable[Iterable[T]]) -> list[T]:
    """Merge the folds' lists, which have an item for each of their sentences."""
    folds = zip(plan.folds.members, by_fold, strict=True)
    by_index = dict(chain.from_iterable(zip(*fold, strict=True) for fold in folds))
    return [by_index[index] for index in range(len(plan.entries))]


def _train_and_predict(plan: Plan, training: Training, root: Path, job: Job) -> None:
    folder, learned = training.folder(root), plan.learned(training)
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / _DATA, (str(entry.sentence) for entry in learned))
    # The plan's name vouches for the settings. A run's own check of them would refuse to go on
    # with another GPU, or in a folder that was moved.
    (folder / _RUN / "config.json").unlink(missing_ok=True)
    log = folder / f"{_RUN}.log"
    say(f"{training}: training on {sum(len(e.example) for e in learned):,} words (see {log}).")
    try:
        train_watched(plan.config(training, folder / _DATA), folder / _RUN, job)
    except TrainingFailed as error:
        raise JointUDError(f"{training}: {error}. Repeat the command to resume") from error
    annotator = Annotator.load(folder / _RUN / MODEL, threads=job.resources.cores, confidence=True)
    _predict(plan, training, annotator, folder)
    _remove_model(folder)


def _predict(plan: Plan, training: Training, annotator: Annotator, folder: Path) -> None:
    """Write a fold's predictions. `PREDICTED` comes last, and so marks the fold as done."""
    entries = plan.held_out(training)
    gold = [entry.sentence for entry in entries]
    if training.step == 1:
        by_sentence = find_alternatives(annotator.network, [entry.example for entry in entries])
        write_text(folder / _ALTERNATIVES, [json.dumps(by_sentence, ensure_ascii=False)])
        if plan.raw:
            from_text = evaluate(annotator, gold, str(training), raw=True).predicted
            write_text(folder / FROM_RAW_TEXT, map(str, from_text))
    write_text(folder / PREDICTED, map(str, annotator.label(map(_unannotated, gold))))


def _unannotated(sentence: Sentence) -> Sentence:
    """A copy with comments, tokens and MISC, but no value that could pass for a prediction."""
    blanks = ["_"] * (DEPS + 1 - LEMMA)
    rows = [
        [*row[:LEMMA], *blanks, row[MISC]] if len(row) > 1 else row
        for row in sentence.rows
        if len(row) == 1 or "." not in row[ID]
    ]
    return Sentence(rows, [row for row in rows if row[ID].isdecimal()], sentence.line)


def _remove_model(folder: Path) -> None:
    """Of a finished fold's training, keep only the log and the report."""
    with suppress(FileNotFoundError):
        (folder / _RUN / "report.html").replace(folder / "report.html")
    shutil.rmtree(folder / _RUN, ignore_errors=True)
    (folder / _DATA).unlink(missing_ok=True)

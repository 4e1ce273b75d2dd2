"""What a sweep leaves in its folder: the table of trials, and the best experiment and model."""

import csv
import filecmp
import io
import json
import os
import shutil
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial, TrialState

from jointud_plugin.documents.formats.tsv import defuse_formula
from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.sweep.states import is_shown, state
from jointud_plugin.training.run import MODEL
from jointud_plugin.ud.files import write_text

Row = dict[str, Any]
"""A trial's line in the table, by column."""


def trial_folder(folder: Path, number: int) -> Path:
    """Where a trial keeps its log, its report and, while it is the best, its model."""
    return folder / "trials" / str(number)


def locked(folder: Path) -> FileLock:
    """The lock on a sweep's folder, which several workers may share."""
    return FileLock(folder / ".lock")


def best_trial(study: optuna.Study) -> FrozenTrial | None:
    """The best of the complete trials, if there is one."""
    return study.best_trial if study.get_trials(states=[TrialState.COMPLETE]) else None


def best_repeat(sweep: Sweep, scores: Sequence[float]) -> int:
    """Which of a trial's seeds scored best, counting from 0."""
    return scores.index(max(scores) if sweep.maximize else min(scores))


def spread(scores: Sequence[float]) -> float:
    """The standard deviation of a trial's seeds."""
    return statistics.stdev(scores) if len(scores) > 1 else 0.0


def summary(scores: Sequence[float]) -> str:
    """A trial's scores as their mean and spread, such as `91.200 ± 0.150`."""
    return f"{statistics.mean(scores):.3f}" + (
        f" ± {spread(scores):.3f}" if len(scores) > 1 else ""
    )


def describe(parameters: Mapping[str, Any]) -> str:
    """A trial's parameters in one line."""
    return ", ".join(
        f"{k}={f'{v:.4g}' if isinstance(v, float) else v}" for k, v in parameters.items()
    )


def keep_best_model(study: optuna.Study, folder: Path) -> None:
    """Make the best trial's model the sweep's, and delete the others. Hold the folder's lock."""
    finished = [trial for trial in study.trials if trial.state.is_finished()]
    best = best_trial(study)
    kept, published = trial_folder(folder, best.number) / MODEL if best else None, folder / MODEL
    if not (kept and kept.exists()):  # It may be with a worker that has another folder.
        published.unlink(missing_ok=True)
    elif not (published.exists() and _are_same(kept, published)):
        published.unlink(missing_ok=True)
        try:
            os.link(kept, published)
        except OSError:  # Some disks have no hard links.
            shutil.copy2(kept, published)
    for trial in finished:
        if (model := trial_folder(folder, trial.number) / MODEL) != kept:
            model.unlink(missing_ok=True)


def _are_same(first: Path, second: Path) -> bool:
    return first.samefile(second) or filecmp.cmp(first, second, shallow=False)


def table(sweep: Sweep, study: optuna.Study) -> list[Row]:
    """A row for each trial, in order."""
    rows = []
    for trial in filter(is_shown, study.trials):
        scores = trial.user_attrs.get("scores") or []
        rows.append(
            {
                "trial": trial.number,
                "state": state(trial),
                sweep.metric: round(trial.value or 0, 4) if state(trial) == "complete" else "",
                "spread": round(spread(scores), 4) if len(scores) > 1 else "",
                **{d.key: trial.params.get(d.key, "") for d in sweep.space},
                "by_seed": " ".join(f"{score:.4f}" for score in scores),
                "epochs": len(trial.intermediate_values),
                "seconds": round(trial.duration.total_seconds()) if trial.duration else "",
                "reason": trial.user_attrs.get("reason") or "",
            }
        )
    return rows


def write_table(path: Path, rows: Sequence[Row]) -> None:
    """Write `trials.csv`."""
    text = io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(text).writerows([defuse_formula(str(cell)) for cell in line] for line in lines)
    write_text(path, [text.getvalue()])


def write_best(path: Path, sweep: Sweep, trial: FrozenTrial) -> None:
    """Write the experiment that trains `trial`'s model again."""
    scores = trial.user_attrs["scores"]
    config = sweep.config(trial.params, best_repeat(sweep, scores))
    header = f"// Trial {trial.number}, with its best seed. Dev {sweep.metric}: {summary(scores)}\n"
    write_text(path, [header, json.dumps(config, indent=2, ensure_ascii=False), "\n"])

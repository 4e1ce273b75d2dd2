"""What a sweep leaves in its folder: the table of trials, and the best experiment and model."""

import csv
import io
import json
import os
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial, TrialState

from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.training.run import MODEL
from jointud_plugin.ud.files import write_text

Row = dict[str, Any]


def trial_folder(folder: Path, number: int) -> Path:
    return folder / "trials" / str(number)


def locked(folder: Path) -> FileLock:
    """Workers may share a folder."""
    return FileLock(folder / ".lock")


def state(trial: FrozenTrial) -> str:
    if trial.state == TrialState.FAIL:
        return "failed" if trial.user_attrs.get("reason") else "interrupted"
    return trial.state.name.lower()


def counts(trial: FrozenTrial) -> bool:
    """Whether it is one of the study's total. An interrupted trial is run again instead."""
    return state(trial) not in ("interrupted", "waiting") and not trial.user_attrs.get("surplus")


def best_trial(study: optuna.Study) -> FrozenTrial | None:
    return study.best_trial if study.get_trials(states=[TrialState.COMPLETE]) else None


def best_repeat(sweep: Sweep, scores: Sequence[float]) -> int:
    return scores.index(max(scores) if sweep.maximize else min(scores))


def spread(scores: Sequence[float]) -> float:
    return statistics.stdev(scores) if len(scores) > 1 else 0.0


def summary(scores: Sequence[float]) -> str:
    return f"{statistics.mean(scores):.3f}" + (
        f" ± {spread(scores):.3f}" if len(scores) > 1 else ""
    )


def describe(parameters: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{k}={f'{v:.4g}' if isinstance(v, float) else v}" for k, v in parameters.items()
    )


def keep_best_model(study: optuna.Study, folder: Path) -> None:
    """Delete the models of finished trials but the best, which is linked as the sweep's own."""
    with locked(folder):
        finished = [trial for trial in study.trials if trial.state.is_finished()]
        best = best_trial(study)
        kept = trial_folder(folder, best.number) / MODEL if best else None
        if not (
            kept and kept.exists() and (folder / MODEL).exists() and kept.samefile(folder / MODEL)
        ):
            (folder / MODEL).unlink(missing_ok=True)
            if kept and kept.exists():
                os.link(kept, folder / MODEL)
        for trial in finished:
            if (model := trial_folder(folder, trial.number) / MODEL) != kept:
                model.unlink(missing_ok=True)


def table(sweep: Sweep, study: optuna.Study) -> list[Row]:
    rows = []
    for trial in study.trials:
        if state(trial) == "waiting" or trial.user_attrs.get("surplus"):
            continue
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
    text = io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(text).writerows([_as_text(cell) for cell in line] for line in lines)
    write_text(path, [text.getvalue()])


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if cell.lstrip("-").replace(".", "", 1).isdecimal() else f"'{cell}"
    return cell


def write_best(path: Path, sweep: Sweep, trial: FrozenTrial) -> None:
    scores = trial.user_attrs["scores"]
    config = sweep.config(trial.params, best_repeat(sweep, scores))
    header = f"// Trial {trial.number}, with its best seed. Dev {sweep.metric}: {summary(scores)}\n"
    write_text(path, [header, json.dumps(config, indent=2, ensure_ascii=False), "\n"])

"""A sweep's `report.html`."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import optuna
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from optuna.trial import FrozenTrial, TrialState

from jointud_plugin.reports.pages import Figures, plot, write_page
from jointud_plugin.sweep import results
from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.sweep.space import Choices

_LABEL_LENGTH = 20


def write_sweep_report(
    path: Path, sweep: Sweep, study: optuna.Study, rows: list[results.Row]
) -> None:
    """Write the page: the history of the study, each setting's effect, and the table `rows`."""
    trials = study.get_trials(states=[TrialState.COMPLETE])
    overview: Figures = {}
    effects: Figures = {}
    if trials:
        with plot(overview, "History", width=5) as axes:
            numbers = [trial.number for trial in trials]
            _points(axes, numbers, trials, sweep)
            best = accumulate((t.values[0] for t in trials), max if sweep.maximize else min)
            axes.step(numbers, list(best), where="post", color="C1", label="best so far")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_xlabel("trial")
            axes.legend()
    if importances := _importances(study, trials):
        with plot(overview, "Importance", width=5) as axes:
            axes.barh(list(importances)[::-1], list(importances.values())[::-1], height=0.5)
            axes.set_xlabel("share of the variation (fANOVA)")
    for dimension in sweep.space if trials else ():
        with plot(effects, dimension.key) as axes:
            values = [trial.params[dimension.key] for trial in trials]
            if isinstance(dimension, Choices):
                names = dimension.grid()
                with suppress(ValueError):
                    names = sorted(names, key=float)
                values = [names.index(value) for value in values]
                axes.set_xticks(range(len(names)), [name[:_LABEL_LENGTH] for name in names])
                axes.set_xlim(-0.5, len(names) - 0.5)
            elif dimension.numbers.log:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
                axes.xaxis.set_minor_formatter("")
            _points(axes, values, trials, sweep)
    write_page(
        path,
        "sweep.html",
        title=f"Sweep: {sweep.name}",
        metric=sweep.metric,
        seeds=sweep.seeds,
        overview=overview,
        effects=effects,
        rows=rows,
        best=study.best_trial.number if trials else None,
    )


def _points(
    axes: Axes, places: Sequence[float], trials: Sequence[FrozenTrial], sweep: Sweep
) -> None:
    spreads = [results.spread(trial.user_attrs["scores"]) for trial in trials]
    axes.errorbar(places, [trial.values[0] for trial in trials], spreads, fmt="o", alpha=0.7)
    axes.set_ylabel(f"dev {sweep.metric}")


def _importances(study: optuna.Study, trials: Sequence[FrozenTrial]) -> dict[str, float]:
    if len({trial.value for trial in trials}) < 2:
        return {}
    evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
    with suppress(ValueError, RuntimeError):  # Too few trials for its forest.
        return optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {}

"""Running a study's trials on this machine, until the study has enough of them."""

import shutil
import socket
import statistics
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.trial import TrialState

from jointud_plugin import cache
from jointud_plugin.console import available_cores, say
from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep import results
from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.sweep.storage import run_again
from jointud_plugin.sweep.training_process import (
    Interrupted,
    Metrics,
    Resources,
    TrialFailed,
    train_watched,
)
from jointud_plugin.training.run import MODEL


class _Surplus(Exception):
    pass


@dataclass
class Worker:
    sweep: Sweep
    study: optuna.Study
    folder: Path
    total: int
    packages: Sequence[str] = ()
    _stopping: threading.Event = field(default_factory=threading.Event)

    def run(self, jobs: int) -> None:
        self._bury_dead_trials()
        cores = max(1, available_cores() // jobs)
        shared = self.folder.resolve() / cache.FOLDER
        with ThreadPoolExecutor(jobs) as pool:
            try:
                slots = [Resources(slot, cores, shared, self.packages) for slot in range(jobs)]
                list(pool.map(self._take_trials, slots))
            finally:
                self._stopping.set()

    def _take_trials(self, resources: Resources) -> None:
        while not self._stopping.is_set():
            self._bury_dead_trials()
            if sum(map(results.counts, self.study.trials)) >= self.total:
                return
            try:
                objective = partial(self._objective, resources)
                self.study.optimize(objective, n_trials=1, n_jobs=1, catch=(TrialFailed, _Surplus))
            except Interrupted:
                return

    def _objective(self, resources: Resources, trial: optuna.Trial) -> float:
        with self._lock(trial.number):
            for name in ("scores", "reason", "surplus"):  # A repeated trial inherits them.
                trial.set_user_attr(name, None)
            trial.set_user_attr("place", self._place)
            earlier = [other for other in self.study.trials if other.number < trial.number]
            if sum(map(results.counts, earlier)) >= self.total:
                trial.set_user_attr("surplus", True)  # Another worker took the last one first.
                raise _Surplus
            for dimension in self.sweep.space:
                dimension.suggest(trial)
            label = f"Trial {trial.number} ({results.describe(trial.params)})"
            try:
                scores = self._train_seeds(trial, resources)
            except optuna.TrialPruned:
                say(f"{label}: pruned")
                raise
            except (TrialFailed, JointUDError) as error:
                trial.set_user_attr("reason", str(error))
                say(f"{label}: failed: {error}")
                raise TrialFailed from error
            except Interrupted:
                run_again(self.study, self.study.trials[trial.number])
                raise
            say(f"{label}: {self.sweep.metric} {results.summary(scores)}")
            return statistics.mean(scores)

    def _train_seeds(self, trial: optuna.Trial, resources: Resources) -> list[float]:
        """Only the first seed can be pruned. Only the best seed's model is kept."""
        metric = self.sweep.metric
        scores: list[float] = []
        own = results.trial_folder(self.folder, trial.number)

        def on_epoch(metrics: Metrics) -> None:
            if f"validation_{metric}" not in metrics:
                raise TrialFailed(f"this model and data give no dev {metric}")
            if not scores:
                trial.report(metrics[f"validation_{metric}"], metrics["epoch"])
                if trial.should_prune():
                    raise optuna.TrialPruned

        for repeat in range(self.sweep.seeds):
            config, run = self.sweep.config(trial.params, repeat), own / f"seed-{repeat + 1}"
            try:
                metrics = train_watched(config, run.resolve(), resources, on_epoch, self._stopping)
                scores.append(metrics[f"best_validation_{metric}"])
                if results.best_repeat(self.sweep, scores) == repeat:
                    (run / MODEL).replace(own / MODEL)
                    (run / "report.html").replace(own / "report.html")
            finally:
                shutil.rmtree(run, ignore_errors=True)
            trial.set_user_attr("scores", scores)
        return scores

    @property
    def _place(self) -> str:
        return f"{socket.gethostname()}:{self.folder.resolve()}"

    def _lock(self, number: int, timeout: float = -1) -> FileLock:
        own = results.trial_folder(self.folder, number)
        own.mkdir(parents=True, exist_ok=True)
        return FileLock(own / ".lock", timeout=timeout)

    def _bury_dead_trials(self) -> None:
        """A heartbeat shows any worker's death in time; a free lock shows a local one's at once."""
        optuna.storages.fail_stale_trials(self.study)
        for trial in self.study.get_trials(states=[TrialState.RUNNING]):
            if trial.user_attrs.get("place") == self._place:
                with (
                    suppress(Timeout, ValueError, RuntimeError),
                    self._lock(trial.number, timeout=0),
                ):
                    if not self.study.trials[trial.number].state.is_finished():
                        run_again(self.study, self.study.tell(trial.number, state=TrialState.FAIL))
        results.keep_best_model(self.study, self.folder)

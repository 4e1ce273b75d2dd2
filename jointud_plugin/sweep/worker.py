"""Running a study's trials on this machine, until the study has enough of them."""

import shutil
import socket
import statistics
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import FrozenTrial, TrialState

from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep import results, states
from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.sweep.jobs import Job, run_jobs
from jointud_plugin.sweep.storage import run_again
from jointud_plugin.sweep.training_process import (
    Interrupted,
    Metrics,
    TrainingFailed,
    is_disk_fault,
    train_watched,
)
from jointud_plugin.training.run import MODEL

_TRIAL_HAS_ENDED = (UpdateFinishedTrialError, ValueError, AssertionError)
"""What Optuna may raise when asked to change a trial that another worker has ended."""


@dataclass
class Worker:
    """One run of the `sweep` command. Others may be at work on the same study."""

    sweep: Sweep
    study: optuna.Study
    folder: Path
    total: int
    packages: Sequence[str] = ()

    def run(self, jobs: int) -> None:
        """Run trials, `jobs` at a time, until the study has `total` of them."""
        run_jobs(self._take_trials, jobs, self.folder, self.packages)

    def _take_trials(self, job: Job) -> None:
        with suppress(Interrupted):
            while not job.stopping.is_set() and self._take_trial(job):
                pass

    def _take_trial(self, job: Job) -> bool:
        """Run one trial, unless the study has enough.

        A running trial whose lock is free is taken for dead. So the folder is locked from before
        a trial exists until it has its own lock, and that is held until its result is stored.
        """
        number = -1

        def objective(trial: optuna.Trial) -> float:
            nonlocal number
            number = trial.number
            running.enter_context(self._lock(number))
            self._choose_parameters(trial)
            starting.close()
            return self._score(trial, job)

        with ExitStack() as running, ExitStack() as starting:
            starting.enter_context(results.locked(self.folder))
            self._bury_dead_trials()
            results.keep_best_model(self.study, self.folder)
            if self._progress(self.study.trials) >= self.total:
                return False
            try:
                self.study.optimize(objective, n_trials=1, catch=(TrainingFailed, states.Surplus))
            except _TRIAL_HAS_ENDED:
                if not states.was_run_again(self.study, number):
                    raise
                say(f"Trial {number}: silent for too long, so it is run again")
        return True

    def _progress(self, trials: Sequence[FrozenTrial]) -> int:
        """How much of the total `trials` make up."""
        if self.sweep.sampler == "grid":
            return len(states.taken_points(trials))
        return sum(map(states.counts, trials))

    def _choose_parameters(self, trial: optuna.Trial) -> None:
        """Raises `Surplus` if a worker on another machine got there first."""
        for name in ("scores", "reason", "surplus"):  # A repeated trial inherits them.
            trial.set_user_attr(name, None)
        trial.set_user_attr("place", self._place)
        try:
            for dimension in self.sweep.space:
                dimension.suggest(trial)
            # Read after writing: of two trials with one point, at least one sees the other.
            others = [other for other in self.study.trials if other.number != trial.number]
            is_taken = states.point(trial.params) in states.taken_points(others)
            earlier = [other for other in others if other.number < trial.number]
            if (is_taken and self.sweep.sampler == "grid") or self._progress(earlier) >= self.total:
                raise states.Surplus
        except states.Surplus:
            trial.set_user_attr("surplus", True)
            raise

    def _score(self, trial: optuna.Trial, job: Job) -> float:
        """Train a trial's seeds, say how it went, and give their mean score."""
        label = f"Trial {trial.number} ({results.describe(trial.params)})"
        try:
            scores = self._train_seeds(trial, job)
        except optuna.TrialPruned:
            say(f"{label}: pruned")
            raise
        except (TrainingFailed, JointUDError) as error:
            trial.set_user_attr("reason", str(error))
            if is_disk_fault(str(error)):
                self._queue_again(trial)
                raise JointUDError(f"{label}: {error}. Repeat the command to resume") from error
            say(f"{label}: failed: {error}")
            raise TrainingFailed from error
        except Interrupted, OSError:
            self._queue_again(trial)
            raise
        say(f"{label}: {self.sweep.metric} {results.summary(scores)}")
        return statistics.mean(scores)

    def _queue_again(self, trial: optuna.Trial) -> None:
        if not states.was_run_again(self.study, trial.number):
            run_again(self.study, self.study.trials[trial.number])

    def _train_seeds(self, trial: optuna.Trial, job: Job) -> list[float]:
        """Only the first seed can be pruned. Only the best seed's model is kept."""
        metric = self.sweep.metric
        scores: list[float] = []
        trial_folder = results.trial_folder(self.folder, trial.number)

        def on_epoch(metrics: Metrics) -> None:
            if f"validation_{metric}" not in metrics:
                raise TrainingFailed(f"this model and data give no dev {metric}")
            if not scores:
                trial.report(metrics[f"validation_{metric}"], metrics["epoch"])
                if trial.should_prune():
                    raise optuna.TrialPruned

        for repeat in range(self.sweep.seeds):
            config = self.sweep.config(trial.params, repeat)
            config["trainer"]["checkpointer"] = None  # An interrupted trial starts afresh.
            run = trial_folder / f"seed-{repeat + 1}"
            try:
                metrics = train_watched(config, run, job, on_epoch)
                scores.append(metrics[f"best_validation_{metric}"])
                if results.best_repeat(self.sweep, scores) == repeat:
                    for name in (MODEL, "report.html"):
                        (run / name).replace(trial_folder / name)
            finally:
                shutil.rmtree(run, ignore_errors=True)
            trial.set_user_attr("scores", scores)
        return scores

    @property
    def _place(self) -> str:
        return f"{socket.gethostname()}:{self.folder.resolve()}"

    def _lock(self, number: int, timeout: float = -1) -> FileLock:
        trial_folder = results.trial_folder(self.folder, number)
        trial_folder.mkdir(parents=True, exist_ok=True)
        return FileLock(trial_folder / ".lock", timeout=timeout)

    def _bury_dead_trials(self) -> None:
        """A heartbeat shows any worker's death in time; a free lock shows a local one's at once."""
        optuna.storages.fail_stale_trials(self.study)
        for trial in self.study.get_trials(states=[TrialState.RUNNING]):
            if trial.user_attrs.get("place") == self._place:
                with suppress(Timeout, *_TRIAL_HAS_ENDED), self._lock(trial.number, timeout=0):
                    self.study.tell(trial.number, state=TrialState.FAIL)
                    run_again(self.study, trial)

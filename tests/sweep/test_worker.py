"""Which trials a worker runs. A stand-in takes the place of training, so these are quick."""

import errno
import os
import threading
from collections import Counter
from pathlib import Path

import pytest
from optuna.trial import TrialState

from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep import results, storage, worker
from jointud_plugin.sweep.definition import Sweep
from jointud_plugin.sweep.space import read_dimension
from jointud_plugin.sweep.training_process import Interrupted, TrainingFailed

POINTS = [(a, b) for a in (1, 2, 3) for b in (0.1, 0.2)]
DISK_FULL = f"OSError: [Errno {errno.ENOSPC}] {os.strerror(errno.ENOSPC)}"


class Bench:
    """A study of `POINTS`. `events` has what befalls the training with each number."""

    def __init__(self, folder, monkeypatch):
        space = [
            read_dimension("a", {"choices": [1, 2, 3]}),
            read_dimension("b", {"low": 0.1, "high": 0.2, "step": 0.1}),
        ]
        experiment = {"a": 0, "b": 0, "trainer": {}}
        self.sweep = Sweep("bench", experiment, space, "accuracy", "grid", 1, None, None)
        self.folder, self.events, self.trained = folder, {}, []
        self.score = lambda number: 50.0 + number
        monkeypatch.setattr(worker, "train_watched", self.train)

    def train(self, config, folder, job, on_epoch):
        number = len(self.trained)
        self.trained.append((config["a"], config["b"]))
        for epoch in range(3):
            on_epoch({"epoch": epoch, "validation_accuracy": self.score(number)})
            if event := self.events.pop(number, None):
                event()
        folder.mkdir()
        for name in ("model.tar.gz", "report.html"):
            (folder / name).write_text(str(number))
        return {"best_validation_accuracy": self.score(number)}

    def study(self):
        return storage.open_study(self.folder, None, self.sweep)

    def run(self, total=6, jobs=1, folder=None):
        worker.Worker(self.sweep, self.study(), folder or self.folder, total).run(jobs)

    def rows(self):
        return results.table(self.sweep, self.study())

    def states(self):
        return Counter(row["state"] for row in self.rows())

    def completed(self):
        return sorted((int(r["a"]), r["b"]) for r in self.rows() if r["state"] == "complete")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)


def raising(error):
    def event():
        raise error

    return event


def test_a_grid_has_each_point_once_through_interruptions_and_a_growing_total(bench):
    bench.events = {1: raising(Interrupted()), 4: raising(Interrupted())}
    for total in (3, 1, 3, 6, 6):
        bench.run(total)
    assert bench.completed() == POINTS and len(bench.trained) == 8


def test_a_surplus_trial_does_not_use_up_a_point(bench, monkeypatch):
    bench.run(2)
    with monkeypatch.context() as racing:  # It counts just before another worker takes the last.
        counts = iter([1, 2, 2])
        racing.setattr(worker.Worker, "_progress", lambda *_: next(counts))
        bench.run(2)
    assert len(bench.study().trials) == 3 and len(bench.trained) == 2
    bench.run(6)
    assert bench.completed() == sorted(bench.trained) == POINTS


def test_a_trial_is_not_taken_for_dead_while_its_result_is_being_stored(bench, monkeypatch):
    sampler = type(bench.sweep.make_sampler())
    others = [worker.Worker(bench.sweep, bench.study(), bench.folder, 1)]
    monkeypatch.setattr(sampler, "after_trial", lambda *_: others and others.pop().run(1))
    bench.run(1)
    assert not others and bench.states() == {"complete": 1} and len(bench.trained) == 1


def test_workers_with_folders_of_their_own_share_a_grid(bench):
    bench.study()
    workers = [
        threading.Thread(target=bench.run, args=(6, 2, bench.folder / name)) for name in "xy"
    ]
    for thread in workers:
        thread.start()
    for thread in workers:
        thread.join()
    assert bench.completed() == sorted(bench.trained) == POINTS


@pytest.mark.parametrize("moment", ["training", "storing"])
def test_a_worker_goes_on_when_its_trial_is_taken_for_stale(bench, monkeypatch, moment):
    def give_up():  # As another worker does after 90 seconds without a heartbeat.
        study = bench.study()
        storage.run_again(study, study.tell(0, state=TrialState.FAIL))

    if moment == "training":
        bench.events = {0: give_up}
    else:
        pending, say = [give_up], worker.say
        monkeypatch.setattr(worker, "say", lambda line: pending.pop()() if pending else say(line))
    bench.run(2)
    assert bench.states() == {"interrupted": 1, "complete": 2}
    assert bench.trained[0] == bench.trained[1] != bench.trained[2]


def test_a_fault_in_the_worker_itself_is_not_hidden(bench):
    bench.events = {0: raising(ValueError("a bug"))}
    with pytest.raises(ValueError, match="a bug"):
        bench.run()


@pytest.mark.parametrize(
    "fault",
    [
        TrainingFailed(DISK_FULL),
        TrainingFailed("RuntimeError: [enforce fail] . unexpected pos 64 vs 0"),
        OSError(errno.EROFS, os.strerror(errno.EROFS)),
    ],
)
def test_a_disk_fault_stops_the_sweep_and_uses_up_no_trial(bench, fault):
    bench.events = {1: raising(fault)}
    with pytest.raises((JointUDError, OSError)):
        bench.run(3)
    assert bench.states() == {"complete": 1, "interrupted": 1}
    bench.run(3)
    assert bench.states()["complete"] == 3 and bench.trained[1] == bench.trained[2]


def test_trials_that_an_earlier_release_lost_to_the_disk_are_run(bench):
    def objective(trial):
        for dimension in bench.sweep.space:
            dimension.suggest(trial)
        trial.set_user_attr("reason", DISK_FULL)
        raise TrainingFailed

    bench.study().optimize(objective, n_trials=6, catch=(TrainingFailed,))
    bench.run()
    assert bench.completed() == POINTS


def test_a_poor_trial_is_pruned(bench):
    bench.sweep.prune_after = 2
    bench.score = lambda number: 90.0 if number < 3 else 10.0
    bench.run(4)
    epochs = [(row["state"], row["epochs"]) for row in bench.rows()]
    assert epochs == [("complete", 3)] * 3 + [("pruned", 2)]


def test_the_best_model_is_kept_on_a_disk_without_hard_links(bench, monkeypatch):
    monkeypatch.setattr(os, "link", lambda *_: raising(PermissionError())())
    bench.run(3)
    models = {
        path.relative_to(bench.folder): path.read_text() for path in bench.folder.rglob("*.gz")
    }
    assert models == {Path("model.tar.gz"): "2", Path("trials/2/model.tar.gz"): "2"}

import json
import multiprocessing
import os
import threading

import pytest
import torch
from helpers import DEMO, QUICK, write

from jointud_plugin.sweep.jobs import Job, Resources, run_jobs
from jointud_plugin.sweep.training_process import (
    TrainingFailed,
    is_disk_fault,
    start_method,
    train_watched,
)
from jointud_plugin.training.experiment import overridden, read_jsonnet

OTHER_MACHINE = '''
"""A machine without process groups, as Windows is, on which NVML reports two GPUs."""
import ctypes, os

del os.setpgid, os.killpg


class NVML:
    def nvmlInit(self):
        return 0

    def nvmlDeviceGetCount_v2(self, count):
        count._obj.value = 2
        return 0


class CDLL(ctypes.CDLL):
    def __new__(cls, name, *args, **options):
        return NVML() if name == "libnvidia-ml.so.1" else super().__new__(cls)


ctypes.CDLL = CDLL
'''
WITNESS = """
import json, os, torch

facts = {"can_use_cuda": not torch.cuda._is_in_bad_fork(), "has_groups": hasattr(os, "killpg")}
with open(os.path.splitext(__file__)[0] + ".json", "w") as file:
    json.dump(facts, file)
"""


def quick(**changes):
    return overridden(read_jsonnet(str(DEMO)), QUICK | changes)


def job(folder, *packages):
    return Job(Resources(1, 1, folder / "cache", packages), threading.Event())


def test_a_machine_without_a_fork_server_starts_trainings_afresh(monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    assert start_method() == "spawn"


def test_a_training_runs_beside_a_gpu_and_without_process_groups(tmp_path, monkeypatch):
    write(tmp_path / "sitecustomize.py", OTHER_MACHINE)
    write(tmp_path / "witness.py", WITNESS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.delattr(os, "killpg")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    epochs = []
    metrics = train_watched(quick(), tmp_path / "run", job(tmp_path, "witness"), epochs.append)
    facts = json.loads((tmp_path / "witness.json").read_text())
    assert facts == {"can_use_cuda": True, "has_groups": False}
    assert [epoch["epoch"] for epoch in epochs] == [0, 1] and "best_validation_las" in metrics


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_told_from_a_trainings_own_failure(tmp_path):
    (tmp_path / "run.log").symlink_to("/dev/full")
    write(tmp_path / "filler.py", "with open('/dev/full', 'w') as file: file.write('x')")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(TrainingFailed) as failure:
        patch.syspath_prepend(tmp_path)
        train_watched(quick(), tmp_path / "run", job(tmp_path, "filler"))
    assert is_disk_fault(str(failure.value))
    assert not is_disk_fault("RuntimeError: Trying to create tensor with negative dimension")


def test_an_error_in_any_job_stops_the_others(tmp_path):
    def work(job):
        if job.resources.slot == 1:
            raise ValueError("in the second job")
        job.stopping.wait()

    with pytest.raises(ValueError, match="second job"):
        run_jobs(work, 2, tmp_path, ())

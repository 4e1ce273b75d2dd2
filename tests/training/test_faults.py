import errno
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
from helpers import DEMO, QUICK, allennlp, train, write
from tensorboardX.record_writer import RecordWriter
from torch.multiprocessing import ProcessRaisedException

from jointud_plugin import JointUDError
from jointud_plugin.training import run as runs
from jointud_plugin.training.devices import CPU, pick_device, usable_gpus
from jointud_plugin.training.failures import plain_failures
from jointud_plugin.training.history import read_history
from jointud_plugin.training.progress import Progress

TINY = QUICK | {"dataset_reader.max_instances": 5}


def attempt(run, *args, **changes):
    return allennlp("train", DEMO, "-s", run, "-o", json.dumps(TINY | changes), *args)


@pytest.fixture
def unusable_gpu(monkeypatch):
    """What torch sees when NVML lists a GPU and CUDA cannot start."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.fixture
def no_export(monkeypatch):
    """Exporting and plotting take longer than a tiny training."""
    monkeypatch.setattr("jointud_plugin.export.files.exported_files", lambda *_: {})
    monkeypatch.setattr("jointud_plugin.training.report.write_training_report", lambda *_: None)


def test_a_gpu_that_does_not_work_is_passed_over(unusable_gpu, no_export, tmp_path):
    assert usable_gpus() == [] and pick_device() == CPU
    assert "training on the CPU" in train(tmp_path, **TINY).stderr
    asked = attempt(tmp_path, "--force", **{"trainer.cuda_device": 0})
    assert "GPU 0 cannot be used" in asked.stderr and (tmp_path / "model.tar.gz").exists()


def test_a_folder_in_use_is_refused_and_a_finished_one_is_tidy(no_export, tmp_path, monkeypatch):
    intrusions = []

    def intrude(self, trainer, metrics, epoch, **kwargs):
        intrusions.append(attempt(tmp_path, "--recover" if epoch else "--force").stderr)
        with pytest.raises(JointUDError, match="another training"):
            runs.train({}, tmp_path, force=True)

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", intrude)
        train(tmp_path, **TINY)
    assert ["another training is using" in message for message in intrusions] == [True, True]

    left = {path.name for path in tmp_path.iterdir()} - {".lock", "log", "jointud", "out.log"}
    assert left == {"config.json", "metrics.json", "epochs.json", "model.tar.gz"}
    assert [metrics["epoch"] for metrics in read_history(tmp_path)] == [0, 1]
    finished = (tmp_path / "model.tar.gz").read_bytes()
    again = train(tmp_path, "--recover", **TINY).stderr
    assert "Best epoch" in again and "| loss" not in again and len(read_history(tmp_path)) == 2
    assert (tmp_path / "model.tar.gz").read_bytes() == finished


def test_an_interrupted_archive_is_not_left_behind(no_export, tmp_path, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tarfile.TarFile, "addfile", interrupt)
        assert attempt(tmp_path).returncode == 130
    assert not list(tmp_path.glob("*model.tar.gz*"))
    write(tmp_path / "jointud" / ".scheme.json.1234.part", "left by a kill")
    train(tmp_path, "--recover", **TINY)
    with tarfile.open(tmp_path / "model.tar.gz") as archive:
        assert not any(member.name.endswith(".part") or member.uname for member in archive)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs the list of open files")
def test_no_open_file_is_replaced_which_windows_refuses(no_export, tmp_path, monkeypatch):
    replace, replaced = os.replace, []

    def as_on_windows(source, target):
        open_files = {link.resolve() for link in Path("/proc/self/fd").iterdir()}
        assert not open_files & {Path(source).resolve(), Path(target).resolve()}
        replaced.append(Path(target).name)
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    train(tmp_path, **TINY)
    assert "model.tar.gz" in replaced


@pytest.mark.parametrize("writer", ["os.fsync", RecordWriter], ids=["checkpoint", "tensorboard"])
def test_a_full_disk_gets_one_line(tmp_path, monkeypatch, writer):
    def no_room(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_disk(*args, **kwargs):
        monkeypatch.setattr(*([writer] if isinstance(writer, str) else [writer, "write"]), no_room)

    monkeypatch.setattr(Progress, "on_start", fill_disk)
    monkeypatch.setattr(Progress, "on_epoch", lambda *args, **kwargs: None)
    result = attempt(tmp_path)
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 2
    assert "No space left on device. Make room; then repeat" in result.stderr


@pytest.mark.parametrize(
    "last_line, kind",
    [
        ("OSError: [Errno 28] No space left on device", OSError),
        ("jointud_plugin.errors.JointUDError: the loss is no longer a number", JointUDError),
    ],
)
def test_a_distributed_workers_fault_is_as_plain(tmp_path, last_line, kind):
    with pytest.raises(kind) as raised, plain_failures(tmp_path):
        raise ProcessRaisedException(f"Traceback:\n  File ...\n{last_line}\n", 0, 1)
    assert "Traceback" not in str(raised.value)


@pytest.mark.parametrize("option", ["--teacher", "--text"])
def test_force_spares_what_teaching_needs(demo_run, tmp_path, option):
    shutil.copytree(demo_run[0] / "jointud", tmp_path / "jointud")
    inside = {"--teacher": tmp_path, "--text": write(tmp_path / "mine.txt", "Hej.")}[option]
    result = attempt(tmp_path, "--force", "--teacher", "t", "--text", "x", option, inside)
    assert "which is in use" in result.stderr

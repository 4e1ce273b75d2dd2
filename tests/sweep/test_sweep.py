import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from helpers import BIN, DEMO, EXPERIMENTS, FIXTURES, QUICK, TEST, allennlp, same_weights, write

from jointud_plugin import Annotator
from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep.definition import read_sweep
from jointud_plugin.sweep.folders import claim_folder
from jointud_plugin.sweep.results import write_table
from jointud_plugin.training.experiment import Sources, overridden, read_jsonnet

RATE = "trainer.optimizer.lr"
POSTGRESQL = os.environ.get("JOINTUD_TEST_POSTGRESQL")


def sweep_file(tmp_path, space, changes=(), **fields):
    experiment = overridden(read_jsonnet(str(DEMO)), QUICK | dict(changes))
    sweep = {"experiment": experiment, "space": space, "sampler": "grid", **fields}
    return write(tmp_path / "sweep.jsonnet", json.dumps(sweep))


def trials(folder):
    with open(folder / "trials.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_ranks_by_the_mean_survives_a_failure_and_resumes(tmp_path):
    parts = {"<on>": {"type": "edits"}, "off": None, "bad": {"type": "edits", "hidden_dim": -1}}
    path, folder = (
        sweep_file(tmp_path, {"model.lemma": {"choices": parts}}, seeds=2),
        tmp_path / "out",
    )
    allennlp("sweep", path, "-s", folder, "--trials", 1)
    [first] = trials(folder)
    assert allennlp("sweep", path, "-s", folder, "--trials", 9, "--jobs", 2).returncode == 0
    found = trials(folder)
    assert found[0] == first and [row["trial"] for row in found] == ["0", "1", "2"]
    by_name = {row["model.lemma"]: row for row in found}
    assert by_name["bad"]["state"] == "failed" and "negative" in by_name.pop("bad")["reason"]
    for row in by_name.values():
        one, two = map(float, row["by_seed"].split())
        assert one != two and float(row["accuracy"]) == pytest.approx((one + two) / 2, abs=1e-3)
    best = max(by_name.values(), key=lambda row: float(row["accuracy"]))
    assert set(folder.rglob("*.tar.gz")) == {
        folder / "model.tar.gz",
        folder / "trials" / best["trial"] / "model.tar.gz",
    }
    assert not list(folder.rglob("*.th"))
    assert ("lemma" in Annotator.load(folder).columns) == (best is by_name["<on>"])
    page = (folder / "report.html").read_text("utf-8")
    assert (
        all(title in page for title in ("History", "Importance", "&lt;on&gt;"))
        and "<on>" not in page
    )
    assert allennlp("train", folder / "best.jsonnet", "-s", tmp_path / "again").returncode == 0
    assert same_weights(folder, tmp_path / "again")
    assert "other settings" in allennlp("sweep", path, "-s", folder, "-o", "{seeds: 3}").stderr


def test_a_killed_workers_trial_is_run_again(tmp_path):
    path, folder = (
        sweep_file(tmp_path, {RATE: {"low": 0.001, "high": 0.1, "log": True}}, sampler="tpe"),
        tmp_path / "out",
    )
    arguments = ["sweep", path, "-s", folder, "--trials", "1"]
    with subprocess.Popen([BIN / "allennlp", *arguments], start_new_session=True) as process:
        while not (folder / "trials/0/seed-1.log").exists() and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    assert allennlp(*arguments).returncode == 0
    killed, repeated = trials(folder)
    assert (killed["state"], repeated["state"], killed[RATE]) == (
        "interrupted",
        "complete",
        repeated[RATE],
    )


@pytest.mark.parametrize(
    "space, fields, message",
    [
        ({"model.encoder.dropuot": {"low": 0, "high": 0.5}}, {}, "dropuot"),
        ({"trainer.optimiser.lr": {"choices": [1]}}, {}, "no setting trainer.optimiser.lr"),
        (
            {"model.lemma": {"choices": [{"type": "gru"}, {"type": "gru", "wieght": 1}]}},
            {},
            "wieght",
        ),
        ({RATE: {"lo": 0, "high": 1}}, {}, "expected {choices"),
        ({RATE: {"low": 0, "high": 1}}, {}, "a grid needs"),
        ({RATE: {"choices": [1]}}, {"metric": "test_las"}, "metric is one of"),
        ({RATE: {"choices": [1]}}, {"seed": 3}, "no setting seed"),
    ],
)
def test_a_slip_is_refused_before_any_training(tmp_path, space, fields, message):
    result = allennlp("sweep", sweep_file(tmp_path, space, **fields), "-s", tmp_path / "out")
    assert result.returncode == 1 and message in result.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "path", sorted(EXPERIMENTS.glob("sweeps/*.jsonnet")), ids=lambda path: path.stem
)
def test_the_shipped_sweeps_are_sound(path):
    assert read_sweep(str(path), "", Sources(treebank=str(FIXTURES))).total(None) >= 4


def test_the_table_holds_no_formula(tmp_path):
    write_table(tmp_path / "trials.csv", [{"a": "=1+1", "b": "-0.5", "c": "@x"}])
    assert trials(tmp_path) == [{"a": "'=1+1", "b": "-0.5", "c": "'@x"}]


def test_a_password_is_not_shown_in_an_error(tmp_path):
    with socket.socket() as ours:  # Bound and not listening: it refuses connections.
        ours.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{ours.getsockname()[1]}/db"
        result = allennlp(
            "sweep",
            sweep_file(tmp_path, {RATE: {"choices": [1]}}),
            "-s",
            tmp_path / "out",
            "--storage",
            url,
        )
    assert result.returncode == 1 and "storage" in result.stderr and "hunter2" not in result.stderr


@pytest.mark.skipif(not POSTGRESQL, reason="JOINTUD_TEST_POSTGRESQL names no server")
def test_two_workers_share_a_study_in_postgresql(tmp_path):
    path = sweep_file(tmp_path, {RATE: {"choices": [0.001, 0.003, 0.01, 0.03]}}, prune_after=None)
    path = path.rename(tmp_path / f"{uuid.uuid4().hex}.jsonnet")  # A new study on each run.
    folders = [tmp_path / "one", tmp_path / "two"]
    workers = [
        subprocess.Popen(
            [BIN / "allennlp", "sweep", path, "-s", folder, "--storage", POSTGRESQL],
            stderr=subprocess.PIPE,
        )
        for folder in folders
    ]
    logs = [worker.communicate(timeout=200)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], logs
    assert all(b"Trial " in log for log in logs) and sum(log.count(b"Trial ") for log in logs) == 4
    assert allennlp("sweep", path, "-s", folders[0], "--storage", POSTGRESQL).returncode == 0
    found = trials(folders[0])
    assert [row["state"] for row in found] == ["complete"] * 4 and len(
        {row[RATE] for row in found}
    ) == 4
    password = POSTGRESQL.partition("@")[0].rpartition(":")[2].encode()
    written = [
        file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()
    ]
    assert not any(password in content for content in logs + written)


def test_a_sweep_takes_several_treebanks_and_a_teacher(tmp_path, model):
    path = str(sweep_file(tmp_path, {"model.encoder.dropout": {"choices": [0.4]}}))
    text = shutil.copy(FIXTURES / "sample.txt", tmp_path)
    sources = Sources([str(FIXTURES), os.path.relpath(TEST)], teacher=[str(model)], text=[text])
    sweep = read_sweep(path, '{"experiment.trainer.num_epochs": 3}', sources)
    config = sweep.config({"model.encoder.dropout": "0.4"}, 0)
    assert config["train_data_path"]["treebanks"][1]["data"] == str(TEST)
    # Teaching has values of its own for these two.
    assert (config["model"]["encoder"]["dropout"], config["trainer"]["num_epochs"]) == (0.4, 3)

    claim_folder(tmp_path / "out", "sweep", sweep.name, sweep.experiment)
    write(Path(text), "En annan text med samma namn.")
    with pytest.raises(JointUDError, match="other settings or data"):
        claim_folder(tmp_path / "out", "sweep", sweep.name, sweep.experiment)

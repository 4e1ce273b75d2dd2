import csv
import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import DEMO, DEV, FIXTURES, QUICK, TEST, TRAIN, allennlp, conllu, rows, write

from jointud_plugin.crossvalidation import predictions
from jointud_plugin.sweep.training_process import TrainingFailed
from jointud_plugin.ud.sentences import COLUMNS, FORM, UPOS
from jointud_plugin.ud.treebanks import read_data


def crossvalidate(folder, *args):
    return allennlp("crossvalidate", DEMO, "-s", folder, "--folds", 2, *args)


def suspects(folder):
    with open(folder / "suspects.tsv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture
def trainings(model, monkeypatch):
    """The demo's model stands in for each fold's. Gives what each would have been trained on."""
    asked = []

    def train(config, folder, job):
        data = (read_data(config[f"{part}_data_path"]) for part in ("train", "validation"))
        asked.append((config, *({tuple(example.form) for _, example in part} for part in data)))
        folder.mkdir(exist_ok=True)
        shutil.copy(model, folder)

    monkeypatch.setattr(predictions, "train_watched", train)
    return asked


def test_every_sentence_is_predicted_and_scored_as_the_score_command_would(tmp_path):
    gold = write(tmp_path / "gold.conllu", DEV.read_bytes() + TEST.read_bytes())
    (texts := tmp_path / "texts").mkdir()
    shutil.copy(DEV, texts / "a.conllu")
    shutil.copy(TEST, texts / "b.conllu")
    folder, quick = tmp_path / "out", json.dumps(QUICK)
    result = crossvalidate(folder, "--treebank", texts, "--jobs", 2, "-o", quick)
    assert result.returncode == 0, result.stderr
    predicted = rows((folder / "predicted.conllu").read_text("utf-8"))
    assert [row[FORM] for row in predicted] == [row[FORM] for row in rows(gold.read_text("utf-8"))]
    allennlp("score", gold, folder / "predicted.conllu", "--output-file", tmp_path / "scores.json")
    expected, written = (json.loads((f / "scores.json").read_bytes()) for f in (tmp_path, folder))
    for metric in ("UPOS", "Lemmas", "LAS"):
        low, high = written["intervals"][metric]
        assert low < written["scores"][metric] == expected[metric] < high < 100
    assert f"{expected['LAS']:.2f}" in result.stdout and "whole documents" in result.stderr
    assert not list(folder.rglob("*.tar.gz")) and (folder / "folds/2/report.html").exists()


def test_no_model_learns_or_chooses_anything_on_its_own_fold(tmp_path, trainings):
    assert crossvalidate(tmp_path, "--treebank", FIXTURES).returncode == 0
    predicted = []
    for number, (config, train, dev) in enumerate(trainings, 1):
        fold = read_data(str(tmp_path / f"folds/{number}/predicted.conllu"))
        predicted += (forms := [tuple(example.form) for _, example in fold])
        assert dev and not train & dev and not (train | dev).intersection(forms)
        assert not config["udpipe"] and not config["segmenter"]
    assert len(predicted) == 200


def test_a_planted_error_is_listed_with_its_place_and_stays_text(tmp_path, trainings):
    hostile = conllu(*(f"=1+1 =1+1 {tag}, <b>x x X" for tag in ("SYM", "SYM", "<i>")))
    changed = TRAIN.read_text("utf-8").replace("katten\tkatt\tNOUN", "katten\tkatt\tVERB", 1)
    files = write(tmp_path / "a.conllu", changed), write(tmp_path / "b.conllu", hostile)
    folder = tmp_path / "out"
    assert crossvalidate(folder, "--treebank", files[0], "--treebank", files[1]).returncode == 0
    listed = suspects(folder)
    probabilities = [float(row["probability"]) for row in listed]
    assert probabilities == sorted(probabilities, reverse=True)
    in_first = [row for row in listed if row["file"] == str(files[0])]
    keys = "line", "sent_id", "form", "given", "predicted"
    first = next([row[key] for key in keys] for row in in_first if row["column"] == "UPOS")
    assert first == ["8", "sv_demo-train-001", "katten", "VERB", "NOUN"]
    for row in in_first:
        cells = changed.split("\n")[int(row["line"]) - 1].split("\t")
        assert cells[COLUMNS.index(row["column"].lower())] == row["given"] != row["predicted"]
    [outvoted] = [row for row in listed if row["given"] == "<i>"]
    assert (outvoted["form"], outvoted["elsewhere"]) == ("'=1+1", "SYM ×2")
    assert Path(outvoted["file"]) == files[1] and outvoted["line"] == "7"
    page = (folder / "report.html").read_text("utf-8")
    assert "a.conllu</bdi>:8" in page and "&lt;b&gt;x" in page
    assert "<b>x" not in page and "<i>" not in page
    assert rows((folder / "predicted.conllu").read_text("utf-8"))[2][UPOS] == "NOUN"


def test_it_resumes_and_adds_a_curve_without_training_a_fold_again(
    tmp_path, trainings, monkeypatch
):
    train = predictions.train_watched

    def fail_second(*args):
        if trainings:
            raise TrainingFailed("killed")
        train(*args)

    with monkeypatch.context() as failing:
        failing.setattr(predictions, "train_watched", fail_second)
        assert "Fold 2: killed" in crossvalidate(tmp_path, "--treebank", DEV).stderr
    assert "1 of 2 trainings are done" in crossvalidate(tmp_path, "--treebank", DEV).stderr
    assert len(trainings) == 2
    assert crossvalidate(tmp_path, "--treebank", DEV, "--learning-curve").returncode == 0
    record = json.loads((tmp_path / "scores.json").read_bytes())
    sizes = [point["training_words"] for point in record["learning_curve"]]
    assert len(trainings) == 8 and sizes == sorted(set(sizes)) and len(sizes) == 4
    assert record["learning_curve"][-1]["scores"] == record["scores"]
    assert "Learning curve" in (tmp_path / "report.html").read_text("utf-8")

    assert "other settings or data" in crossvalidate(tmp_path, "--treebank", TEST).stderr
    with FileLock(tmp_path / ".lock"):
        assert "another command" in crossvalidate(tmp_path, "--treebank", DEV).stderr


def test_raw_text_is_scored_if_asked_for(tmp_path, trainings):
    result = crossvalidate(tmp_path, "--treebank", DEV, "--raw")
    record = json.loads((tmp_path / "scores.json").read_bytes())
    assert record["raw"]["scores"]["Tokens"] > 80 and record["scores"]["Tokens"] is None
    assert all(config.get("segmenter") or config.get("udpipe") for config, _, _ in trainings)
    assert "From raw text" in result.stdout


@pytest.mark.parametrize(
    "args, message",
    [
        (["--treebank", DEV, "--folds", 1], "at least 2"),
        (["--treebank", DEV, "--folds", 21], "the treebank has 20"),
        (["--treebank", DEV, "--dev", TEST], "takes no --dev"),
        (["--treebank", DEV, "--teacher", "model.tar.gz"], "takes no --teacher"),
        (["--treebank", "missing.conllu"], "No such file"),
        (["-o", '{"trainer.optimiser.lr": 1}'], "no setting"),
    ],
)
def test_a_slip_is_refused_before_any_training(tmp_path, args, message):
    result = crossvalidate(tmp_path / "out", *args)
    assert result.returncode == 1 and message in result.stderr and not (tmp_path / "out").exists()

"""Every subcommand that `allennlp --help` lists works on our experiments."""

import json
import re

import pytest
from helpers import DEMO, EXPERIMENTS, FIXTURES, TRAIN, allennlp, rows, write

TESTED_ELSEWHERE = {"train", "predict", "evaluate", "score", "sweep", "crossvalidate", "push-to-hf"}
TESTED_HERE = {"find-lr", "count-instances", "print-results", "diff", "cached-path", "test-install"}


def test_only_tested_subcommands_are_listed():
    listed = set(re.findall(r"(?m)^    ([a-z-]+)\b", allennlp("--help").stdout))
    assert TESTED_HERE <= listed <= TESTED_HERE | TESTED_ELSEWHERE


@pytest.mark.parametrize("name", ["fast", "joint", "accurate", "sv_lines"])
def test_count_instances_counts_the_treebank(name):
    text = TRAIN.read_text("utf-8")
    words, sentences = len(rows(text)), sum(row[0] == "1" for row in rows(text))
    result = allennlp("count-instances", EXPERIMENTS / f"{name}.jsonnet", "--treebank", FIXTURES)
    assert f" {sentences} instances (sentences) and {words} words" in result.stdout


def test_count_instances_heeds_overrides_and_asks_for_a_treebank():
    few = json.dumps({"dataset_reader.max_instances": 7})
    assert " 7 instances" in allennlp("count-instances", DEMO, "-o", few).stdout
    assert "--treebank" in allennlp("count-instances", EXPERIMENTS / "fast.jsonnet").stderr


def test_find_lr_plots_the_loss_and_deletes_nothing(tmp_path):
    kept, plot = write(tmp_path / "notes", "mine"), write(tmp_path / "lr-losses.png", "old")
    arguments = ["find-lr", EXPERIMENTS / "joint.jsonnet", "--treebank", FIXTURES, "-s", tmp_path]
    arguments += ["--num-batches", 11, "-o", json.dumps({"dataset_reader.max_instances": 4})]
    assert "--force" in allennlp(*arguments).stderr and plot.read_text() == "old"
    result = allennlp(*arguments, "--force")
    assert 1e-5 < float(re.search(r"learning rate of (\S+)\.\n", result.stdout)[1]) < 10
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert set(tmp_path.iterdir()) == {kept, plot}


def test_print_results_shows_the_dev_scores_by_default(demo_run, tmp_path):
    metrics = json.loads((demo_run[0] / "metrics.json").read_bytes())
    lines = allennlp("print-results", demo_run[0]).stdout.splitlines()
    shown = dict(zip(*(line.split(", ") for line in lines), strict=True))
    assert float(shown["best_validation_las"]) == metrics["best_validation_las"]
    assert allennlp("print-results", demo_run[0], "-k", "epoch").stdout.startswith(
        "model_run, epoch\n"
    )
    assert "no finished run" in allennlp("print-results", tmp_path).stderr
    write(tmp_path / "metrics.json", "{")
    assert "metrics.json: not a JSON object" in allennlp("print-results", tmp_path).stderr


def test_diff_compares_the_weights_of_two_archives(model, paper_model, tmp_path, monkeypatch):
    monkeypatch.setattr("allennlp.common.file_utils.CACHE_DIRECTORY", str(tmp_path))
    changes = [
        {line[0] for line in allennlp("diff", model, other).stdout.splitlines()}
        for other in (model, paper_model)
    ]
    assert changes[0] == {" "} and {"+", "-"} <= changes[1]


def test_cached_path_fetches_a_file(server, tmp_path):
    folder, address = server
    write(folder / "a.conllu", TRAIN.read_bytes())
    result = allennlp("cached-path", f"{address}/a.conllu", "-d", tmp_path / "cache")
    with open(result.stdout.strip(), "rb") as fetched:
        assert fetched.read() == TRAIN.read_bytes()


def test_test_install_imports_all_of_allennlp():
    assert allennlp("test-install").returncode == 0

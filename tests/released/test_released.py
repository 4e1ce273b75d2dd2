"""What earlier releases wrote must go on working. `pin.sh` made the folders beside this file."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from helpers import QUICK, allennlp, rows, train, write

from jointud_plugin import Annotator

HERE = Path(__file__).parent
RELEASES = sorted(folder.parent for folder in HERE.glob("*/models"))
MODELS = sorted(HERE.glob("*/models/*"))
GOLD = Path("fixtures", "sv_demo-ud-test.conllu")

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
each_model = pytest.mark.parametrize(
    "release, run",
    [pytest.param(run.parents[1], run, id=f"{run.parents[1].name}-{run.name}") for run in MODELS],
)


def words(model, path):
    return rows("".join(Annotator.load(model).annotate_files([path])))


def sentences(path):
    return path.read_text("utf-8").split("\n\n")


def changed(actual, pinned):
    """How many word lines differ. Another processor may round a near tie the other way."""
    expected = rows(pinned.read_text("utf-8"))
    assert [row[:2] for row in actual] == [row[:2] for row in expected]
    return sum(ours != theirs for ours, theirs in zip(actual, expected, strict=True))


@each_model
def test_a_model_annotates_as_its_release_did(release, run):
    assert changed(words(run, release / GOLD), run / "test.conllu") <= 1
    assert changed(words(run, release / "fixtures/sample.txt"), run / "sample.conllu") <= 1


@each_model
def test_a_model_scores_as_its_release_did(release, run, tmp_path):
    output = tmp_path / "scores.json"
    result = allennlp("evaluate", run / "model.tar.gz", release / GOLD, "--output-file", output)
    assert result.returncode == 0, result.stderr
    scores = json.loads(output.read_bytes())
    for metric, pinned in json.loads((run / "scores.json").read_bytes()).items():
        assert scores[metric] == pytest.approx(pinned, abs=1), metric


@each_model
def test_training_continues_from_a_model_with_its_releases_experiment(release, run, tmp_path):
    experiment = release / "experiments" / f"{run.name}.jsonnet"
    changes = QUICK | {"trainer.num_epochs": 1, "from_model_rate": 0.001}
    train(tmp_path / "more", "--from-model", run / "model.tar.gz", experiment=experiment, **changes)
    before = [row[3] for row in rows((run / "test.conllu").read_text("utf-8"))]
    after = [row[3] for row in words(tmp_path / "more", release / GOLD)]
    assert sum(old == new for old, new in zip(before, after, strict=True)) > 0.85 * len(before)


def test_an_experiment_of_the_first_release_still_trains_udpipes_tokenizer(tmp_path):
    release = HERE / "0.1.0"
    experiment = release / "experiments" / "tiny.jsonnet"
    few = write(tmp_path / "few.conllu", "".join(f"{s}\n\n" for s in sentences(release / GOLD)[:3]))
    changes = {"trainer.num_epochs": 1, "int8": False, "udpipe.tokenizer_options": "epochs=1"}
    train(tmp_path / "run", "--treebank", few, experiment=experiment, **changes)
    sample = release / "fixtures/sample.txt"
    forms = [row[1] for row in words(tmp_path / "run", sample)]
    assert "".join(forms) == "".join(sample.read_text("utf-8").split())


@each_release
def test_a_sweep_resumes(release, tmp_path):
    def trials():
        with open(folder / "trials.csv", encoding="utf-8", newline="") as file:
            return [
                (row["state"], row["trainer.optimizer.lr"], row["accuracy"])
                for row in csv.DictReader(file)
            ]

    folder = shutil.copytree(release / "sweep", tmp_path / "sweep")
    [pinned] = trials()
    result = allennlp("sweep", release / "experiments/sweeps/tiny.jsonnet", "-s", folder)
    assert result.returncode == 0, result.stderr
    first, second = trials()
    assert first == pinned and second[0] == "complete" and second[1] != first[1]
    assert "upos" in Annotator.load(folder).columns

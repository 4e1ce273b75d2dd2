import json
import shutil

import pytest
import torch
from allennlp.training import GradientDescentTrainer
from helpers import (
    DEMO,
    DEV,
    EXPERIMENTS,
    FIXTURES,
    QUICK,
    TRAIN,
    allennlp,
    annotated,
    conllu,
    rows,
    same_weights,
    train,
    weights,
    write,
)

from jointud_plugin import Annotator
from jointud_plugin.archival import load_model
from jointud_plugin.archive.facts import read_facts
from jointud_plugin.modules.head import to_tensors
from jointud_plugin.training import experiment
from jointud_plugin.training.progress import Progress
from jointud_plugin.training.train_model import round_weights

PAPER = EXPERIMENTS / "sv_talbanken.jsonnet"


def test_a_run_tells_its_progress_and_leaves_its_files(demo_run):
    folder, result = demo_run
    lines = result.stderr.splitlines()
    assert len(lines) < 35 and "loss: upos" in lines[1] and "dev: upos" in lines[1]
    assert "dev accuracy" in lines[-3] and lines[-1] == f"Model: {folder / 'model.tar.gz'}"
    assert "model.encoder.hidden_dim" in (folder / "out.log").read_text("utf-8")
    assert (folder / "report.html").read_text("utf-8").count("data:image/svg") == 12
    assert any((folder / "log" / "validation").glob("events.*")) and not (folder / "cache").exists()
    assert json.loads((folder / "metrics.json").read_text())["best_validation_upos"] > 90


def test_the_vocabulary_is_of_the_training_data_alone(model):
    seen = load_model(model).network.scheme.lexicon.forms
    assert seen == {row[1] for row in rows(TRAIN.read_text("utf-8"))}


@pytest.mark.parametrize(
    "path", sorted(EXPERIMENTS.glob("*_*.jsonnet")), ids=lambda path: path.stem
)
def test_each_treebank_has_the_papers_experiment(path):
    config = experiment.read_jsonnet(str(path))
    assert config["train_data_path"].endswith(f"/{path.stem}-ud-train.conllu")
    assert config["model"]["embedders"]["vectors"]["suggested_file"].endswith(
        f"wiki.{path.stem[:2]}.vec"
    )
    assert [config["model"][head]["weight"] for head in ("upos", "feats", "lemma")] == [0.2, 1, 1]


def test_the_papers_schedule_and_early_stop(tmp_path, monkeypatch):
    rates, losses, one_epoch = (
        [],
        iter([9, 8, 7, 8, 8, 8, 8, 8, 1]),
        GradientDescentTrainer._train_epoch,
    )

    def recording(trainer, epoch):
        rates.append(trainer.optimizer.param_groups[0]["lr"])
        return one_epoch(trainer, epoch)

    monkeypatch.setattr(GradientDescentTrainer, "_train_epoch", recording)
    monkeypatch.setattr(
        GradientDescentTrainer, "_validation_loss", lambda *_: (next(losses), None, 1)
    )
    settings = {"udpipe": None, "segmenter": None, "dataset_reader.max_instances": 3}
    result = train(tmp_path / "run", "--treebank", FIXTURES, experiment=PAPER, **settings)
    assert rates == [0.001] * 6 + [0.0005] * 2 and "Best epoch 3" in result.stderr
    assert result.stderr.count("learns its own word embedding") == 1


def test_vectors_are_frozen_and_stored(tmp_path):
    vectors = write(tmp_path / "v.vec", "3 3\nzebra 1 2 3\nokapi 4 5 6\nen 7 8 9\n")
    changes = QUICK | {"model.embedders.vectors.max_other_words": 1}
    result = train(
        tmp_path / "run", "--treebank", FIXTURES, "--vectors", vectors, experiment=PAPER, **changes
    )
    vectors.unlink()
    network = load_model(tmp_path / "run").network
    words = to_tensors(network.scheme.words.encode(["Zebra", "okapi", "en"]), network.device)
    assert network.words.embedders["vectors"](words).tolist() == [[1, 2, 3], [0, 0, 0], [7, 8, 9]]
    assert "own word embedding" not in result.stderr


def test_any_experiment_takes_vectors_and_still_exports(tmp_path):
    train(tmp_path / "run", "--vectors", write(tmp_path / "v.vec", "en 7 8 9\n"), **QUICK)
    network = Annotator.load(tmp_path / "run").network
    assert network.graphs and network.scheme.words.tables["pretrained"] == ["en"]


def test_weights_are_stored_in_16_bits_unless_they_would_overflow():
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
    torch.nn.init.constant_(model[1].weight, 1e6)
    state = round_weights(model)
    assert [name for name, values in state.items() if values.dtype == torch.half] == ["0.weight"]
    assert all(torch.equal(state[name].float(), now) for name, now in model.state_dict().items())


def test_poor_data_trains_and_says_what_it_lacks(tmp_path):
    data = write(
        tmp_path / "mine.txt", conllu("@@UNKNOWN@@ _ X, @@NEWLINE@@ _ NOUN, @@PADDING@@ _ X") * 2
    )
    result = train(tmp_path / "run", "--treebank", data, **{"trainer.num_epochs": 2})
    for message in (
        "No dev file",
        "not learned: xpos, feats, lemma, tree",
        "No segmenter was trained",
    ):
        assert message in result.stderr
    assert "lemma " not in result.stderr.splitlines()[-3]
    assert load_model(tmp_path / "run").network.scheme.words.tables["words"] == [
        "@@unknown@@",
        "@@newline@@",
        "@@padding@@",
    ]
    assert Annotator.load(tmp_path / "run").columns == ["upos"]


@pytest.mark.parametrize(
    "args, message",
    [
        (["-o", '{"model.encoder.hiden_dim": 3}'], "hiden_dim"),
        (["-o", '{"model.encodr.layers": 3}'], "no setting model.encodr.layers"),
        (["-o", '{"model.lema": {}}'], "lema"),
        (["-o", '{"trainer.num_epoch": 3}'], "no setting num_epoch"),
        (["-o", '{"trainr": {}}'], "trainr"),
        (["-o", '{"model.lemma.type": "edit"}'], "edit not in acceptable choices"),
        (["-o", '{"model.word_dim": "big"}'], "word_dim"),
        (["-o", "{oops"], "--overrides"),
        (["--treebank", "nowhere.conllu"], "nowhere.conllu: No such file"),
        (["--dev", FIXTURES / "sample.txt"], "sample.txt:1: 1 column"),
        (["--vectors", "nowhere.vec"], "nowhere.vec: No such file"),
        (["--udpipe", DEV], "not a UDPipe 1 model"),
        (["--from-model", DEV], "damaged"),
    ],
)
def test_a_slip_gets_one_line_and_costs_no_earlier_run(tmp_path, demo_run, args, message):
    shutil.copytree(demo_run[0] / "jointud", tmp_path / "jointud")
    earlier = write(tmp_path / "model.tar.gz", "precious")
    result = allennlp("train", DEMO, "-s", tmp_path, "--force", *args)
    assert result.returncode == 1 and message in result.stderr.splitlines()[-1]
    assert len(result.stderr.splitlines()) <= 2 and earlier.read_text() == "precious"


def test_force_deletes_only_our_runs(tmp_path, monkeypatch):
    mine = write(tmp_path / "config.json", "{}")
    for flag in ("--force", "--recover"):
        assert "not a JointUD run" in allennlp("train", DEMO, "-s", tmp_path, flag).stderr
    assert mine.exists()
    monkeypatch.chdir(tmp_path)
    assert allennlp("train", DEMO, "-o", json.dumps(QUICK)).returncode == 0
    [run] = (tmp_path / "runs").iterdir()
    assert "holds a run" in allennlp("train", DEMO, "-s", run).stderr
    assert "has changed" in allennlp("train", DEMO, "-s", run, "--recover").stderr
    assert (
        "in use"
        in allennlp(
            "train", DEMO, "-s", run, "--force", "--from-model", run / "model.tar.gz"
        ).stderr
    )
    earlier = shutil.copytree(run, tmp_path / "earlier")
    write(run / "stale", "")
    train(run, "--force", **QUICK)
    assert not (run / "stale").exists()
    assert same_weights(run, earlier), "the same seed gives the same model"


def test_recovery_ends_where_an_unbroken_run_does(tmp_path, monkeypatch):
    settings, run = QUICK | {"trainer.num_epochs": 4}, tmp_path / "broken"
    train(tmp_path / "whole", **settings)

    def interrupt(self, trainer, metrics, epoch, **kwargs):
        if epoch == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", interrupt)
        assert allennlp("train", DEMO, "-s", run, "-o", json.dumps(settings)).returncode == 130
    for name in ("model_state_e3_b0.th", "best.th", "config.json", "model.tar.gz"):
        write(run / name, "PK cut short")
    assert "epoch  2" not in train(run, "--recover", **settings).stderr
    assert same_weights(run, tmp_path / "whole")


def test_training_continues_from_a_model_with_new_words_and_labels(model, annotator, tmp_path):
    words = "Þórr Þórr GOD GD Mood=New 2 vocative, ζω ζάω VERB VB _ 0 root"
    new = conllu(f"{words}, . PUNKT PUNCT MAD _ 2 punct") * 12
    data = write(tmp_path / "new.conllu", new)
    settings = QUICK | {"trainer.optimizer.lr": 0, "trainer.moving_average": None}
    train(tmp_path / "still", "--treebank", data, "--from-model", model, **settings)
    names = [treebank.name for treebank in read_facts(tmp_path / "still").treebanks]
    assert names[0] == "new" and len(names) == 2, "the first model's treebank is still credited"
    old, still = weights(model.parent), weights(tmp_path / "still")
    assert all(
        torch.equal(still[name][: len(values)].half(), values.half())
        for name, values in old.items()
    )

    train(
        tmp_path / "run",
        "--treebank",
        data,
        "--from-model",
        model,
        **QUICK | {"trainer.num_epochs": 30, "from_model_rate": 1},
    )
    assert annotated(Annotator.load(tmp_path / "run"), data) == new
    other = allennlp(
        "train", EXPERIMENTS / "fast.jsonnet", "--treebank", data, "--from-model", model
    )
    assert "its network differs" in other.stderr

import gzip
import io
import json
import sys
import tarfile

import pytest
import torch
from allennlp.models.archival import load_archive
from allennlp.predictors import Predictor
from helpers import DEV, FIXTURES, ROOT, annotated, repack, write

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.archival import load_model
from jointud_plugin.training.experiment import overridden

TINY = ROOT / "tests/released/0.1.0/models/tiny/model.tar.gz"


def test_allennlps_own_loader_and_predictor_work(model, annotator):
    predictor = Predictor.from_archive(load_archive(model))
    words = ["Vi", "såg", "hunden"]
    expected = annotator.annotate(words)
    assert predictor.predict_json({"words": words})["conllu"] == expected.serialize()
    instance = predictor._dataset_reader.text_to_instance(words)
    assert predictor.predict_batch_instance([instance])[0]["sentences"][0][1]["lemma"] == "se"
    assert predictor._model.forward_on_instance(instance)["upos"] == [t["upos"] for t in expected]


def test_without_its_graphs_it_runs_in_torch_with_the_same_result(model, annotator, tmp_path):
    in_torch = Annotator.load(repack(model, tmp_path / "m.tar.gz", **{"jointud/scheme.json": None}))
    assert isinstance(in_torch.network, torch.nn.Module) != isinstance(
        annotator.network, torch.nn.Module
    )
    lines = zip(*(annotated(a, DEV).split("\n") for a in (in_torch, annotator)), strict=True)
    assert sum(a != b for a, b in lines) <= 3


@pytest.mark.parametrize("load", [Annotator.load, load_model])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda d: d[: len(d) // 2],
        lambda d: d[:-4],
        lambda d: d[:40_000] + b"JUNK" + d[40_004:],
        lambda d: b"",
        lambda d: b"text",
    ],
)
def test_a_damaged_archive_is_refused_by_name(model, tmp_path, load, spoil):
    with pytest.raises(JointUDError, match="m.tar.gz: damaged"):
        load(write(tmp_path / "m.tar.gz", spoil(model.read_bytes())))


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("jointud/manifest.json", b'{"format_version": 99}', "format version 99.*upgrade"),
        ("jointud/manifest.json", None, "not a JointUD model"),
        ("jointud/words.onnx", b"junk", "damaged"),
        ("jointud/lemmas.onnx", None, "damaged"),
        ("../outside", b"x", "points outside"),
    ],
)
def test_a_foreign_archive_is_refused_by_name(model, tmp_path, name, content, message):
    with pytest.raises(JointUDError, match=f"m.tar.gz: .*{message}"):
        Annotator.load(repack(model, tmp_path / "m.tar.gz", **{name: content}))


@pytest.mark.parametrize(
    "change",
    [
        {"model.type": "planted.Model"},
        {"model.encoder": "planted.Encoder"},
        {"model.embedders": {"type": "pretrained", "model_name": "planted.Embedder"}},
        {"model.tasks": {"type": "misc", "key": "planted.Head"}},
        {"model.lemma": {"type": "transformer", "x": {"model_name": "planted.Part"}}},
        {"model.encoder": {"_pretrained": {"archive_file": "other", "module_path": "x"}}},
        {"model": {"type": "from_archive", "archive_file": "other"}},
    ],
)
def test_a_config_cannot_import_code(model, tmp_path, monkeypatch, change):
    write(tmp_path / "planted.py", "")
    monkeypatch.syspath_prepend(tmp_path)
    edit = {"config.json": lambda data: json.dumps(overridden(json.loads(data), change)).encode()}
    with pytest.raises(JointUDError, match="--include-package|not a JointUD model"):
        load_model(repack(model, tmp_path / "m.tar.gz", **edit))
    assert "planted" not in sys.modules


def test_weights_are_not_unpickled_as_code(model, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    torch.save(Planted(), data := io.BytesIO())
    with pytest.raises(JointUDError, match="damaged"):
        load_model(repack(model, tmp_path / "m.tar.gz", **{"weights.th": data.getvalue()}))
    assert not (tmp_path / "touched").exists()


def test_a_regularizer_neither_stops_a_model_from_loading_nor_imports_code(model, tmp_path):
    regexes = [["encoder.*weight", {"type": "l2", "alpha": 0.01}], ["a", {"type": "planted.L3"}]]
    change = {"model.regularizer": {"regexes": regexes}}
    edit = {"config.json": lambda data: json.dumps(overridden(json.loads(data), change)).encode()}
    loaded = load_model(repack(model, tmp_path / "m.tar.gz", **edit))
    assert "upos" in loaded.network.scheme.columns and "planted" not in sys.modules


@pytest.mark.parametrize("content", [b"", b"{", b"\xff", b"[]", b"null", b'{"upos": "x"}'])
@pytest.mark.parametrize("member", ["manifest", "scheme", "calibration", "multiword"])
def test_a_damaged_json_member_is_refused_by_name(tmp_path, member, content):
    spoilt = repack(TINY, tmp_path / "m.tar.gz", **{f"jointud/{member}.json": content})
    with pytest.raises(JointUDError, match="m.tar.gz: damaged"):
        annotated(Annotator.load(spoilt, confidence=True), FIXTURES / "sample.txt")


def test_an_archive_that_unpacks_past_the_limit_is_refused_unread(tmp_path):
    member = tarfile.TarInfo("jointud/words.onnx")
    member.size = 9 * 10**9
    with pytest.raises(JointUDError, match="more than 8 GB"):
        Annotator.load(write(tmp_path / "m.tar.gz", gzip.compress(member.tobuf())))

"""The Predictor, and `allennlp predict` through a user's own."""

import json
import re
from unittest import mock

import pytest
from allennlp.predictors import Predictor
from helpers import DEV, FIXTURES, allennlp, annotated, rows, write

from jointud_plugin.archival import load_model
from jointud_plugin.commands import subcommand
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.predictor import JointUDPredictor


@pytest.fixture(scope="module")
def loaded(model):
    return load_model(model)


@pytest.fixture
def predict(model, loaded, tmp_path, monkeypatch):
    """Runs the command with a predictor's class, and gives what it writes."""
    monkeypatch.setattr(subcommand, "load_model", lambda *_: loaded)

    def run(kind, *arguments):
        Predictor.register("under-test", exist_ok=True)(kind)
        options = ["--predictor", "under-test", "--output-file", tmp_path / "out"]
        result = allennlp("predict", model, *arguments, *options)
        assert result.returncode == 0, result.stderr
        return (tmp_path / "out").read_text("utf-8")

    return run


def test_a_batch_is_one_call_of_the_network_and_equals_single_calls(loaded):
    predictor = JointUDPredictor(loaded, TreebankReader())
    batch = [
        {"text": "Vi går.\n\nDe går."},
        {"words": ["En", "katt"]},
        {"text": ""},
        {"text": "Hej"},
    ]
    expected = list(map(predictor.predict_json, batch))
    assert [len(outputs["sentences"]) for outputs in expected] == [2, 1, 0, 1]
    network = predictor.annotator.network
    with mock.patch.object(network, "score", wraps=network.score) as score:
        assert predictor.predict_batch_json(batch) == expected
    assert score.call_count == 1 and json.loads(predictor.dump_line(expected[1])) == expected[1]


@pytest.mark.parametrize(
    "method", ["predict_json", "predict_batch_json", "predict_instance", "predict_batch_instance"]
)
def test_an_overridden_method_is_called_and_loses_nothing(predict, annotator, method):
    def passing_on(self, inputs):
        calls.append(inputs)
        return getattr(JointUDPredictor, method)(self, inputs)

    calls, inputs = [], [DEV, FIXTURES / "sample.txt"]
    output = predict(type("Mine", (JointUDPredictor,), {method: passing_on}), *inputs)
    assert output == "".join(annotator.annotate_files(inputs))
    assert len(calls) == (1 if "batch" in method else output.count("# sent_id"))


def test_a_subclass_may_edit_either_output_or_add_to_them(predict):
    class Shouting(JointUDPredictor):
        def __init__(self, model, dataset_reader):
            super().__init__(model, dataset_reader)

        def predict_json(self, inputs):
            outputs = super().predict_json(inputs)
            for token in outputs["sentences"][0]:
                token["lemma"] = token["lemma"].upper()
            return outputs | {"length": len(inputs["words"])}

    class Renaming(JointUDPredictor):
        def predict_json(self, inputs):
            outputs = super().predict_json(inputs)
            return outputs | {"conllu": outputs["conllu"].replace("\tNOUN\t", "\tTHING\t")}

    output = predict(Shouting, DEV, "--confidence")
    assert all(row[2] == row[2].upper() and "UposProb" in row[9] for row in rows(output))
    assert sum(map(int, re.findall(r"# length = (\d+)\n1", output))) == len(rows(output))
    assert "\tTHING\t" in predict(Renaming, DEV, "--output-format", "tsv")


def test_a_predictor_may_have_lines_of_its_own(predict, annotator, tmp_path):
    class Tags(JointUDPredictor):
        def dump_line(self, outputs):
            return " ".join(token["upos"] for token in outputs["sentences"][0]) + "\n"

    class Slashes(Tags):
        def load_line(self, line):
            return {"words": line.strip().split("/")}

    class Foreign(Predictor):
        def predict_json(self, inputs):
            return {"twice": 2 * inputs["n"]}

    assert predict(Tags, DEV).split() == [row[3] for row in rows(annotated(annotator, DEV))]
    assert predict(Slashes, write(tmp_path / "in", "Vi/såg/katten\n\n")) == "PRON VERB NOUN\n"
    assert predict(Foreign, write(tmp_path / "in.jsonl", '{"n": 2}\n')) == '{"twice": 4}\n'


def test_an_unknown_predictor_is_one_line(model):
    result = allennlp("predict", model, DEV, "--predictor", "nobody", "--output-file", "/dev/null")
    assert result.stderr.count("\n") == 1 and "--include-package" in result.stderr

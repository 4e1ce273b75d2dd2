import numpy as np
import pytest
from helpers import TEST, TRAIN

from jointud_plugin.annotation.graphs import GraphNetwork
from jointud_plugin.archival import load_model
from jointud_plugin.coding.calibration import calibrate
from jointud_plugin.coding.graph import Graph
from jointud_plugin.export import graphs as export
from jointud_plugin.export.dev_runs import DevRun, fit_calibration, run_over
from jointud_plugin.export.quantization.grids import CARRIED, RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import trace
from jointud_plugin.ud.examples import Example, read_gold

TRAINING, TESTING = ([example for _, example in read_gold(path)] for path in (TRAIN, TEST))


@pytest.fixture(scope="module")
def network(model):
    return load_model(model).network


@pytest.mark.parametrize("carried", [CARRIED, ()])
def test_integer_graphs_are_close_and_blind_to_the_batch(network, carried):
    recorders = {stage: RangeRecorder(graph) for stage, graph in trace(network).items()}
    recording, reference = GraphNetwork(network.scheme, recorders), run_over(network, TESTING)
    assert run_over(recording, TESTING).values == reference.values
    graphs = {stage: Graph(graph) for stage, graph in quantize(recorders, carried).items()}
    stored = graphs["words"](network.scheme.words.encode(["ord"]).by_name())
    assert {values.itemsize for values in stored.values()} == {1 if carried else 4}
    rounded = GraphNetwork(network.scheme, graphs)
    assert run_over(rounded, TESTING).disagreement(reference) < 0.04
    forms = [example.form for example in TRAINING]  # Beyond the recorded ranges, too.
    tags = network.tags.task
    alone = np.concatenate([scores.take(tags) for scores in rounded.score([[s] for s in forms])])
    assert np.array_equal(next(rounded.score([forms])).take(tags), alone)


def test_costly_rounding_is_not_shipped(network, monkeypatch):
    monkeypatch.setattr("jointud_plugin.export.quantization.grids._WEIGHT_LIMIT", 1)
    assert export.export(network, TRAINING, TESTING, int8=True) == trace(network)


def test_graphs_that_stay_exact_are_handed_floats(network, monkeypatch):
    verdicts = iter([False, False, False, True])
    monkeypatch.setattr(export, "_is_as_good", lambda *_: next(verdicts))
    graphs, exact = export.export(network, TRAINING, TESTING, int8=True), trace(network)
    assert [stage for stage in graphs if graphs[stage] != exact[stage]] == ["words", "lemmas"]
    mixed = GraphNetwork(network.scheme, {stage: Graph(graph) for stage, graph in graphs.items()})
    assert run_over(mixed, TESTING).disagreement(run_over(network, TESTING)) < 0.04


def test_calibration_undoes_overconfidence(network):
    generator, size = np.random.default_rng(0), 4000
    true = generator.uniform(0.3, 0.95, size)
    predicted = ["A" if right else "B" for right in generator.random(size) < true]
    gaps = [""] * size
    gold = Example(["x"] * size, gaps, ["A"] * size, gaps, gaps, [-1] * size, gaps)
    values = dict.fromkeys(network.scheme.columns, predicted)
    raw = {"upos": true**3 / (true**3 + (1 - true) ** 3)}
    weights = fit_calibration(network, DevRun(gold, values, raw))
    assert np.abs(calibrate(weights, raw, np.ones(size))["upos"] - true).max() < 0.04

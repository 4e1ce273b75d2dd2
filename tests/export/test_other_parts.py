"""Exporting the paper's model, pretrained vectors and AllenNLP's own encoders."""

import numpy as np
import pytest
import torch
from helpers import EXPERIMENTS, build, fit, write

from jointud_plugin.annotation.network import analyse
from jointud_plugin.coding.graph import Graph
from jointud_plugin.export.dev_runs import run_over
from jointud_plugin.export.graphs import export, running
from jointud_plugin.export.quantization.grids import CARRIED, RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import trace

PAPER = EXPERIMENTS / "sv_lines.jsonnet"
TAGS_ONLY = {"model.lemma": None, "model.parser": None, "model.characters": {}}
STOCK = {
    "lstm": {"hidden_size": 8, "num_layers": 2, "bidirectional": True, "bias": False},
    "rnn": {"hidden_size": 8, "nonlinearity": "relu"},
    "pass_through": {},
    "gated-cnn-encoder": {"layers": [[[3, 64]]]},
}


def loaded(network, graphs):
    return running(network, {name: Graph(graph) for name, graph in graphs.items()})


@pytest.mark.parametrize("kind", STOCK)
def test_a_stock_encoder_exports(kind, capsys):
    model, examples = build(**TAGS_ONLY, **{"model.encoder": {"type": kind} | STOCK[kind]})
    network = model.eval().network
    assert export(network, examples, examples, int8=kind == "lstm") and not capsys.readouterr().err
    graphs = trace(network)
    for sentences in ([["Hej"]], [["en", "hund"] * 40, ["."]]):
        expected, exported = (
            next(either.score([sentences])).take(network.tags.task)
            for either in (network, loaded(network, graphs))
        )
        assert np.allclose(exported, expected, atol=1e-4)


@pytest.mark.parametrize(
    "changes, cause",
    [
        (
            {
                "model.encoder": {
                    "type": "pytorch_transformer",
                    "num_layers": 1,
                    "feedforward_hidden_dim": 8,
                }
            },
            "trace",
        ),
        ({"model.upos": {"type": "crf"}}, "CrfTags cannot be exported"),
    ],
)
def test_the_run_says_what_does_not_export(changes, cause, capsys):
    model, examples = build(**TAGS_ONLY, **changes)
    assert export(model.eval().network, examples, examples, int8=True) == {}
    message = capsys.readouterr().err
    assert cause in message and message.endswith("so the model will run in torch.\n")


@pytest.mark.parametrize(
    "steps, decoder", [(0, {"feedback": "softmax", "word_state_input": False}), (30, {})]
)
def test_the_papers_decoder_writes_the_same_without_torch(steps, decoder):
    settings = {"model.encoder.hidden_dim": 32, "model.encoder.layers": 1}
    model, examples = build(
        PAPER, sentences=3, **settings, **{"model.lemma": {"type": "gru"} | decoder}
    )
    fit(model, examples, steps)
    network, forms = model.network, [["hundarna", "Ωμέγα", "a", "en東京bo"], ["x" * 64], ["och"]]
    recorders = {name: RangeRecorder(graph) for name, graph in trace(network).items()}
    recording = running(network, recorders)
    expected, exported = (analyse(either, forms)[1] for either in (network, recording))
    assert exported.values == expected.values
    assert np.allclose(exported.probabilities["lemma"], expected.probabilities["lemma"], atol=1e-4)
    reference = run_over(recording, examples)
    assert (
        run_over(loaded(network, quantize(recorders, CARRIED)), examples).disagreement(reference)
        < 0.2
    )


def test_vectors_take_two_bytes_in_the_weights_and_one_in_the_graph(tmp_path):
    table = (
        np.random.default_rng(0).normal(size=(2000, 100)) * np.geomspace(0.01, 100, 2000)[:, None]
    )
    lines = "".join(f"w{row} {' '.join(map(str, vector))}\n" for row, vector in enumerate(table))
    vectors = {"type": "pretrained", "pretrained_file": str(write(tmp_path / "v.vec", lines))}
    settings = TAGS_ONLY | {"model.embedders": {"vectors": vectors}, "model.word_dim": None}
    network = build(**settings)[0].eval().network
    embedder, graph = network.words.embedders["vectors"], trace(network)["words"]
    assert embedder.embedding.weight.nbytes < 2.1 * table.size and len(graph) < 1.1 * table.size
    words = network.scheme.words.encode([f"w{row}" for row in range(len(table))])
    exported = Graph(graph)(words.by_name())["vectors"]
    assert np.array_equal(exported, embedder.embedding.weight[2:].float().numpy())
    assert (np.abs(exported - table).max(axis=1) < 0.01 * np.abs(table).max(axis=1)).all()

    unrounded = torch.randn(embedder.embedding.weight.shape)  # As format 1 stores them.
    embedder.load_state_dict({"embedding.weight": unrounded})
    assert embedder.embedding.weight.equal(unrounded)

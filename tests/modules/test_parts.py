from itertools import product

import pytest
import torch
from helpers import build, conllu, fit, write

from jointud_plugin import JointUDError
from jointud_plugin.annotation.network import analyse
from jointud_plugin.coding.batches import lay_out
from jointud_plugin.export.dev_runs import run_over
from jointud_plugin.export.graphs import export
from jointud_plugin.modules.characters.ngrams import distances
from jointud_plugin.modules.head import to_tensors
from jointud_plugin.modules.layers import Dropout, has_fast_bfloat16

BARE = {"encoder.dropout": 0, "bfloat16": False, "lemma.lexicon": False, "agreement": 0}
COMBINATIONS = {
    "default": {},
    "attention": {
        "lemma": {
            "type": "attention",
            "weight": 3,
            "hidden_dim": 64,
            "lexicon": False,
            "dropout": 0,
        }
    },
    "gru": {"lemma": {"type": "gru", "weight": 5}, "parser": None},
    "crf": {"upos": {"type": "crf"}, "xpos": {"type": "crf"}, "feats": {"type": "per_feature"}},
    "bilstm": {
        "characters": {"type": "bilstm"},
        "embedders.casing": {"type": "casing"},
        "feats": {"type": "per_feature"},
    },
    "words only": {
        "characters": {},
        "word_dim": None,
        "lemma": None,
        "embedders.words.word_dropout": 0,
    },
    "lemmas only": {
        "upos": None,
        "xpos": None,
        "feats": None,
        "parser": None,
        "embedders.words": None,
    },
    "lstm stack": {
        "encoder": {"type": "lstm_stack", "layers": 1, "dropout": 0.1, "variational": True}
    },
    "stock encoder": {"encoder": {"type": "gru", "hidden_size": 48, "bidirectional": True}},
}
IN_TORCH = {"attention", "crf"}


def settings(changes):
    return {f"model.{key}": value for key, value in changes.items()}


@pytest.mark.parametrize("name", COMBINATIONS)
def test_parts_combine_learn_and_ignore_their_neighbours(name):
    model, examples = build(sentences=4, **settings(BARE | COMBINATIONS[name]))
    assert fit(model, examples, 90)["accuracy"] > 95
    _, unseen = build(sentences=20)
    together, alone = run_over(model.network, unseen), run_over(model.network, unseen, 1)
    assert together.values == alone.values
    assert bool(export(model.network, examples, unseen, int8=False)) == (name not in IN_TORCH)


@pytest.mark.parametrize("decoder", ["edits", "attention", "gru"])
def test_even_an_untrained_decoder_spoils_nothing(decoder):
    model, _ = build(**{"model.lemma": {"type": decoder, "lexicon": False}})
    forms = [
        [
            "hundarna",
            "東京",
            "🦦",
            "Ωμέγα",
            "http://a.se/B",
            "2031-07-19",
            "@@PADDING@@",
            "x" * 20_000,
        ]
    ]
    network = model.eval().network
    lemmas = analyse(network, forms)[1].values["lemma"]
    assert all(lemmas) and not any("\0" in lemma or "UNKNOWN" in lemma for lemma in lemmas)
    assert "東京" in lemmas[1] and "ωμ" in lemmas[3].lower()
    assert [lemmas[i] for i in (2, 4, 5, 7)] == [forms[0][i] for i in (2, 4, 5, 7)]


@torch.no_grad()
def test_the_crf_agrees_with_enumeration(tmp_path):
    model, _ = build(
        treebank=write(tmp_path / "t", conllu("a a A, b b B, c c C")),
        **{"model.upos": {"type": "crf"}},
    )
    crf, lengths = model.network.tags["upos"], [4, 2, 1]
    crf.transitions.normal_()
    states, places = 3 * torch.randn(7, 96), to_tensors(lay_out(lengths), "cpu")
    gold = torch.tensor([0, -1, 2, 1, 1, 1, 2])
    best, loss = [], 0
    for emissions, tags in zip(crf.linear(states).split(lengths), gold.split(lengths), strict=True):
        paths = torch.tensor(list(product(range(3), repeat=len(tags))))
        scores = emissions.gather(1, paths.t()).sum(0) + crf.transitions[
            paths[:, :-1], paths[:, 1:]
        ].sum(1)
        best += paths[scores.argmax()].tolist()
        loss += scores.logsumexp(0) - scores[((paths == tags) | (tags < 0)).all(1)].logsumexp(0)
    assert crf(states, places).argmax(1).tolist() == best
    assert torch.isclose(crf.loss(states, places, gold[:, None], torch.ones(7)), loss, rtol=1e-4)


def test_gaps_are_left_out_and_underscores_are_values(tmp_path):
    text = conllu("äter _ VERB _ _ 0 root, nu nu _ AB _ 1 advmod", "sover sova VERB")
    model, examples = build(treebank=write(tmp_path / "t", text), **{"model.agreement": 0})
    assert model.unlearned == ["feats"]
    assert {s.column: sorted(s.labels) for s in model.network.scheme.tags.slots} == {
        "upos": ["VERB"],
        "xpos": ["AB", "_"],
    }
    metrics = fit(model, examples, 40)
    assert "feats" not in metrics and metrics["xpos"] == metrics["lemma"] == metrics["las"] == 100
    assert model(examples)["lemma"][0][0] not in ("", "_")
    model.get_metrics(reset=True)
    assert model.train()(examples[1:])["loss"].isfinite()
    assert model.get_metrics(reset=True)["tree_loss"] == 0


def test_forms_alone_teach_nothing(tmp_path):
    with pytest.raises(JointUDError, match="nothing to learn"):
        build(treebank=write(tmp_path / "t", conllu("a, _")))


def test_a_heads_weight_scales_its_loss():
    def loss(weight):
        model, examples = build(**{"model.parser.weight": weight})
        return model.eval()(examples)["loss"].item(), model.get_metrics(reset=True)["tree_loss"]

    (low, tree), (high, _) = loss(1), loss(3)
    assert high - low == pytest.approx(2 * tree, rel=1e-4)


def test_an_ngram_has_a_vector_only_if_two_words_share_it(tmp_path):
    treebank = write(tmp_path / "t", conllu("abcd a X, Abce a X, xyz a X, xyz a X"))
    model, _ = build(treebank=treebank, **{"model.characters.ngrams": [3]})
    ngrams, coder = model.eval().network.words.characters.ngrams, model.network.scheme.words
    ngrams.table.weight.data[1:] = 1
    ids, before, after = distances(to_tensors(coder.spell(["abcd", "xyz"]), "cpu"))
    known = ngrams(torch.zeros(len(ids), 1), ids, before, after).any(dim=1)
    assert known[after > 0].tolist() == [True, True, False, False, False, False, False]


def test_dropout_keeps_its_rate_and_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(1001, 101))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "instructions", "is_faster"),
    [
        ("AMD EPYC", ["avx2"], False),
        ("AMD EPYC", ["avx512_bf16"], True),
        ("Intel Xeon", ["avx512_bf16"], False),
        ("Intel Xeon", ["avx512_bf16", "amx_bf16"], True),
    ],
)
def test_bfloat16_is_used_only_where_it_is_faster(name, instructions, is_faster, monkeypatch):
    capabilities = {"cpu_name": name} | dict.fromkeys(instructions, True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert has_fast_bfloat16(torch.device("cpu")) == is_faster
    assert not has_fast_bfloat16(torch.device("cuda"))

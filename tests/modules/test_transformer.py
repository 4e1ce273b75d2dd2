import json
import shutil
import string
import tarfile

import pytest
import torch
from helpers import DEV, QUICK, TRAIN, annotated, build, conllu, rows, train, weights, write
from transformers import BertConfig, BertModel, BertTokenizerFast

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.modules.embedders.word_pieces import WordPieces
from jointud_plugin.modules.layers import FrozenLinear, has_fast_bfloat16
from jointud_plugin.training.data_loader import SentenceLoader


@pytest.fixture
def encoder(tmp_path):
    """A tiny BERT with a window of 24 pieces, each a letter."""
    (folder := tmp_path / "bert").mkdir()
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizerFast(str(write(folder / "vocab.txt", "\n".join(pieces)))).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 24}
    config = BertConfig(len(pieces), num_hidden_layers=3, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


def embedder(encoder, **settings):
    part = {"type": "transformer", "model_name": str(encoder), "layers": [1, 2], "dim": 16}
    return {"model.sentence_embedder": part | settings}


@torch.no_grad()
def test_words_get_the_mean_of_their_pieces_in_any_window(encoder):
    tokenizer, bert = BertTokenizerFast.from_pretrained(encoder), BertModel.from_pretrained(encoder)
    states = bert(**tokenizer("ab c", return_tensors="pt")).last_hidden_state[0]
    [found] = WordPieces(tokenizer, bert, [3])([["ab", "c"]], 100)
    assert torch.allclose(found[:, 0], torch.stack([states[1:3].mean(0), states[3]]), atol=1e-5)

    bert.embeddings.position_embeddings.weight.zero_()  # Layer 0 now tells which piece it is.
    pieces, words = (
        WordPieces(tokenizer, bert, [0]),
        [*string.ascii_lowercase * 3, "\u200b", "xyz" * 20],
    )
    [long] = pieces([words], 100)
    assert torch.allclose(long, torch.cat(pieces([[word] for word in words], 100)), atol=1e-5)


def test_frozen_features_are_computed_once(encoder, tmp_path, monkeypatch):
    model, examples = build(folder=str(tmp_path), **embedder(encoder))
    model.network.sentence_embedder.prepare([example.form for example in examples])
    monkeypatch.setattr(WordPieces, "_run", None)
    again, _ = build(folder=str(tmp_path), **embedder(encoder))
    again.network.sentence_embedder.prepare([example.form for example in examples])
    assert model.eval()(examples)["loss"] == again.eval()(examples)["loss"]
    noise = {"invented_words": 1.0, "case_noise": 0.5}
    (batch,) = SentenceLoader(TreebankReader(max_instances=12), str(TRAIN), **noise)
    assert batch["sentences"] != batch["unaltered"] and model.train()(**batch)["loss"].isfinite()


def test_a_frozen_encoder_is_named_in_the_archive_not_stored(encoder, tmp_path):
    train(run := tmp_path / "run", **QUICK, **embedder(encoder))
    with tarfile.open(run / "model.tar.gz") as archive:
        record = json.load(archive.extractfile("jointud/encoder.json"))
    assert record == {"name": str(encoder), "revision": None, "layers": [1, 2]}
    assert not any("attention" in name for name in weights(run))
    long = write(tmp_path / "long.conllu", conllu(", ".join(["hunden", "\u200b"] * 40)))
    assert all(row[3] != "_" for row in rows(annotated(Annotator.load(run), long)))
    assert annotated(Annotator.load(run), DEV) == annotated(Annotator.load(run, batch_size=1), DEV)
    shutil.rmtree(encoder)
    with pytest.raises(JointUDError, match="needs the encoder .*bert"):
        Annotator.load(run)


def test_a_fine_tuned_encoder_changes_and_travels_with_the_archive(encoder, tmp_path):
    train(run := tmp_path / "run", **QUICK, **embedder(encoder, fine_tune=True))
    name = "encoder.layer.0.output.dense.weight"
    before = BertModel.from_pretrained(encoder).state_dict()[name]
    assert not torch.equal(weights(run)[f"network.sentence_embedder.tuned.{name}"], before)
    shutil.rmtree(encoder)
    assert Annotator.load(run).annotate(["Hunden", "sover"])[1]["upos"] != "_"


def test_frozen_layers_compute_what_the_encoder_did(encoder):
    model, ids = BertModel.from_pretrained(encoder), torch.arange(5, 17)[None]
    if has_fast_bfloat16(model.device):
        model.bfloat16()
    with torch.no_grad():
        expected = model(ids).last_hidden_state
        FrozenLinear.replace_in(model)
        assert isinstance(model.encoder.layer[0].output.dense, FrozenLinear)
        torch.testing.assert_close(model(ids).last_hidden_state, expected, atol=0.03, rtol=0)

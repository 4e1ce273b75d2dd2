import hashlib
import os
import shutil
import string
import threading

import httpx
import huggingface_hub
import numpy as np
import pytest
import torch
from allennlp.common.checks import ConfigurationError
from helpers import DEV, QUICK, TRAIN, annotated, build, conllu, repack, rows, train, weights, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from transformers import AutoConfig, AutoModel, BertTokenizer

from jointud_plugin import Annotator, JointUDError, archive, encoders
from jointud_plugin.archival import load_model
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.modules.huggingface import adapters as adapting
from jointud_plugin.modules.huggingface import exporting
from jointud_plugin.modules.huggingface.bert_layout import read_bert
from jointud_plugin.modules.huggingface.exporting import export_encoder
from jointud_plugin.modules.huggingface.frozen import FrozenEncoder
from jointud_plugin.modules.huggingface.integer_graph import integer_weights
from jointud_plugin.modules.huggingface.source import EncoderSource
from jointud_plugin.modules.huggingface.torch_encoder import TorchEncoder
from jointud_plugin.training.data_loader import SentenceLoader

LETTERS = string.ascii_lowercase
PIECES = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]
SENTENCES = [
    text.split()
    for text in ("a dog sleeps", "no", "the quick brown fox jumps over the lazy dog \u200b", "oh")
]


def save_encoder(folder, model_type="bert", seed=0):
    """A tiny encoder with a window of 20 pieces, each a letter."""
    BertTokenizer(vocab={piece: n for n, piece in enumerate(PIECES)}).save_pretrained(folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"hidden_dim" if model_type == "distilbert" else "intermediate_size": 31}
    if model_type == "electra":
        sizes["embedding_size"] = 24
    config = AutoConfig.for_model(
        model_type, vocab_size=len(PIECES), max_position_embeddings=24, pad_token_id=1, **sizes
    )
    torch.manual_seed(seed)
    model = AutoModel.from_config(config)
    for parameter in model.parameters():  # As they start, layers change their input too little.
        parameter.data += 0.15 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def encoder(tmp_path):
    return save_encoder(tmp_path / "bert")


def in_torch(folder, layers=(1, 3), poolings=("mean",)):
    source = EncoderSource.find(str(folder), None, list(layers))
    return TorchEncoder(*source.load(), layers, poolings)


def embedder(encoder, **settings):
    part = {"type": "transformer", "model_name": str(encoder), "layers": [1, 2], "dim": 16}
    return {"model.sentence_embedder": part | settings}


def prepared(encoder, run, **settings):
    """An untrained model whose embedder has seen its examples, and those."""
    model, examples = build(folder=str(run), **embedder(encoder, **settings))
    model.network.sentence_embedder.prepare([example.form for example in examples])
    return model.eval(), examples


@torch.no_grad()
def test_words_get_the_states_of_their_pieces(encoder):
    reader = in_torch(encoder, [3], ["first", "mean", "last"])
    states = reader.model(**reader.tokenizer("abc d", return_tensors="pt")).last_hidden_state[0]
    expected = [[states[1], states[1:4].mean(0), states[3]], [states[4]] * 3]
    torch.testing.assert_close(
        reader([["abc", "d"]]), torch.stack(list(map(torch.stack, expected)))
    )


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "distilbert", "electra"])
@torch.no_grad()
def test_the_graph_is_close_to_torch_and_blind_to_the_batch(model_type, tmp_path):
    reader = in_torch(save_encoder(tmp_path, model_type), [0, 1, 3], ["mean", "last"])
    exported = encoders.open_encoder(export_encoder(reader, SENTENCES))
    unseen = [[word[::-1] for word in sentence] for sentence in SENTENCES * 12]
    unseen.append(["xyz" * 20] * 12)  # Words that span windows, and calls of the graph.
    features, exact = exported(unseen), reader(unseen).numpy()
    assert (features - exact).std() < 0.03 * exact.std(axis=0).mean()
    assert np.array_equal(features, np.concatenate([exported([sentence]) for sentence in unseen]))


@given(arrays(np.float32, (7, 3), elements=st.floats(-4, 4, width=32)))
def test_no_pair_of_integer_products_overflows_sixteen_bits(matrix):
    integers, steps = integer_weights(matrix)
    assert np.all(np.abs(integers * steps - matrix) <= 0.501 * steps)
    for signed in (integers.astype(int), -integers.astype(int)):
        assert 255 * np.add.reduceat(signed.clip(0), [0, 2, 4, 6]).max() < 2**15


def test_an_encoder_that_cannot_be_exported_says_why(encoder, tmp_path, capsys, monkeypatch):
    other_kind = save_encoder(tmp_path / "other", "deberta-v2")
    model, examples = prepared(other_kind, tmp_path / "run")
    assert "deberta-v2 encoder is not built as BERT is" in capsys.readouterr().err
    assert model.network.sentence_embedder.export() == {} and model(examples)["loss"].isfinite()

    monkeypatch.setattr(exporting, "_MAX_ERROR", 0.001)
    assert export_encoder(in_torch(encoder), SENTENCES) == {}
    assert "loses too much" in capsys.readouterr().err


def test_frozen_features_are_computed_once(encoder, tmp_path, monkeypatch):
    model, examples = prepared(encoder, tmp_path)
    monkeypatch.setattr(FrozenEncoder, "_compute", None)
    monkeypatch.setattr(EncoderSource, "load", None)
    again, _ = prepared(encoder, tmp_path)
    assert model(examples)["loss"] == again(examples)["loss"]
    noise = {"invented_words": 1.0, "case_noise": 0.5}
    (batch,) = SentenceLoader(TreebankReader(max_instances=12), str(TRAIN), **noise)
    assert batch["sentences"] != batch["unaltered"] and model.train()(**batch)["loss"].isfinite()


@pytest.mark.parametrize("int8", [True, False])
def test_cached_features_follow_a_change_to_a_local_encoder(int8, encoder, tmp_path):
    def features(run):
        model, examples = prepared(encoder, run, int8=int8)
        return model.network.sentence_embedder.features([examples[0].form])

    before, file = features(tmp_path / "run"), encoder / "model.safetensors"
    times = file.stat()
    save_encoder(encoder, seed=1)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    after = features(tmp_path / "run")
    assert torch.equal(after, features(tmp_path / "fresh")) and not torch.allclose(after, before)


@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize("plain", [True, False])
def test_the_encoder_shares_the_models_view_of_characters(plain, int8, encoder, tmp_path):
    settings = embedder(encoder, int8=int8) | {"model.plain_characters": plain}
    part = build(folder=str(tmp_path), **settings)[0].network.sentence_embedder
    part.prepare(SENTENCES)
    assert torch.equal(part.features([["ﬁne"]]), part.features([["fine"]])) == plain


def test_bad_settings_and_folders_are_named(encoder, tmp_path):
    with pytest.raises(ConfigurationError, match="pooling must be"):
        prepared(encoder, tmp_path, pooling=["max"])
    with pytest.raises(JointUDError, match="has layers 0 to 3"):
        prepared(encoder, tmp_path, layers=[4])
    (encoder / "tokenizer.json").unlink()
    with pytest.raises(JointUDError, match="tokenizer's files are missing"):
        prepared(encoder, tmp_path)


@pytest.fixture
def hub_requests(encoder, tmp_path, monkeypatch):
    """The paths asked of a stand-in hub, whose one repository has its weights in a `.bin` file."""
    torch.save(AutoModel.from_pretrained(encoder).state_dict(), encoder / "pytorch_model.bin")
    (encoder / "model.safetensors").unlink()
    requests, commit = [], "c" * 40

    def answer(request):
        requests.append(request.url.path)
        file, headers = encoder / request.url.path.split("/")[-1], {"X-Repo-Commit": commit}
        if "/resolve/" in request.url.path and file.is_file():
            content = file.read_bytes()
            headers["ETag"] = hashlib.sha1(content).hexdigest()
            return httpx.Response(200, headers=headers, content=content)
        return httpx.Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})

    client = httpx.Client(transport=httpx.MockTransport(answer))
    monkeypatch.setattr(huggingface_hub.utils._http, "_GLOBAL_CLIENT", client)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    return requests


def test_the_hub_is_asked_only_for_files_and_only_once(hub_requests, monkeypatch):
    conversions = []
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda name, **_: conversions.append(name)
    )
    source = EncoderSource.find("someone/bert", None, [2])
    source.load()
    for thread in threading.enumerate():
        if "conversion" in thread.name:
            thread.join()
    assert source.revision == "c" * 40 and not conversions
    assert any(path.endswith("pytorch_model.bin") for path in hub_requests)
    hub_requests.clear()
    source.load()
    assert hub_requests == []


def test_without_int8_the_archive_names_its_encoder(encoder, tmp_path):
    train(run := tmp_path / "run", **QUICK, **embedder(encoder, int8=False))
    assert encoders.GRAPH not in archive.own_files(archive.read_archive(run))
    assert not any("attention" in name for name in weights(run))
    assert annotated(Annotator.load(run), DEV) == annotated(Annotator.load(run, batch_size=1), DEV)
    save_encoder(encoder, seed=1)
    with pytest.raises(JointUDError, match="has changed since the model was trained"):
        Annotator.load(run)
    shutil.rmtree(encoder)
    with pytest.raises(JointUDError, match="needs the encoder .*bert"):
        Annotator.load(run)


def test_a_frozen_encoder_travels_in_the_archive(encoder, tmp_path):
    train(run := tmp_path / "run", **QUICK, **embedder(encoder, pooling=["first", "last"]))
    shutil.rmtree(encoder)
    annotator = Annotator.load(run)
    long = write(tmp_path / "long.conllu", conllu(", ".join(["hunden", "\u200b"] * 40)))
    assert all(row[3] != "_" for row in rows(annotated(annotator, long)))
    assert annotated(annotator, DEV) == annotated(Annotator.load(run, batch_size=1), DEV)
    features = load_model(run).network.sentence_embedder.features(SENTENCES)
    assert np.array_equal(features, annotator.network.encoder(SENTENCES))
    for member in encoders.MEMBERS:
        broken = repack(run / "model.tar.gz", tmp_path / "a.tar.gz", **{f"jointud/{member}": None})
        with pytest.raises(JointUDError, match="damaged"):
            Annotator.load(broken)


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "distilbert", "electra"])
@torch.no_grad()
def test_adapters_do_the_same_beside_the_matrices_and_merged(model_type, tmp_path, monkeypatch):
    monkeypatch.setattr(adapting, "has_fast_bfloat16", lambda device: False)
    reader = in_torch(save_encoder(tmp_path, model_type), [0, 1, 3])
    source = EncoderSource.find(str(tmp_path), None, [0, 1, 3])
    adapters = adapting.Adapters(adapting.EncoderSizes.of(source.config()), rank=2).eval()
    unadapted = reader(SENTENCES)
    for part in adapters.parts:
        part.up.normal_(std=0.1)
    adapters.merge_into(read_bert(reader.model))
    beside = adapting.AdaptingEncoder(source, ["mean"], adapters)(SENTENCES)
    torch.testing.assert_close(beside, reader(SENTENCES), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(beside, unadapted, atol=0.1)


@pytest.mark.parametrize("int8", [True, False])
def test_adapters_learn_in_the_last_epochs_and_reach_the_archive(
    int8, encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("JOINTUD_CACHE", str(shared := tmp_path / "shared"))
    settings = embedder(encoder, adapter_epochs=1, int8=int8) | {"trainer.num_epochs": 2}
    train(run := tmp_path / "run", **QUICK | settings)
    assert len(list(shared.glob("encoder-*.lock"))) == int8 and not (run / "cache").exists()
    with torch.no_grad():
        before = (reader := in_torch(encoder, [1, 2]))(SENTENCES)
        if int8:
            shutil.rmtree(encoder)
        part = load_model(run).network.sentence_embedder
        part.adapters.merge_into(read_bert(reader.model))
        adapted = reader(SENTENCES)
        assert (part.features(SENTENCES) - adapted).std() < 0.5 * (before - adapted).std()
    assert Annotator.load(run).annotate(["Hunden", "sover"])[1]["upos"] != "_"


def test_an_encoder_of_another_build_trains_without_adapters(tmp_path, capsys):
    model, _ = prepared(save_encoder(tmp_path / "other", "deberta-v2"), tmp_path, adapter_epochs=1)
    assert "gets no adapters" in capsys.readouterr().err
    assert model.network.sentence_embedder.adapters is None


def test_a_fine_tuned_encoder_changes_and_travels_in_the_archive(encoder, tmp_path):
    train(run := tmp_path / "run", **QUICK, **embedder(encoder, fine_tune=True))
    with torch.no_grad():
        before = in_torch(encoder, [1, 2])(SENTENCES).numpy()
        shutil.rmtree(encoder)
        tuned = load_model(run).network.sentence_embedder.features(SENTENCES).numpy()
    exported = Annotator.load(run).network.encoder(SENTENCES)
    assert (exported - tuned).std() < 0.5 * (before - tuned).std()
    assert Annotator.load(run).annotate(["Hunden", "sover"])[1]["upos"] != "_"

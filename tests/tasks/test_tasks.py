"""Keys of MISC as tasks, several treebanks, and what a teacher's sentences may not do."""

import json
from dataclasses import replace

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from helpers import DEMO, conllu, fit

from jointud_plugin import JointUDError
from jointud_plugin.annotation.graphs import GraphNetwork
from jointud_plugin.annotation.labeller import Labeller
from jointud_plugin.annotation.loading import graph_network
from jointud_plugin.archive.facts import read_facts
from jointud_plugin.dataset_reader import SentenceField
from jointud_plugin.export.files import exported_files
from jointud_plugin.tasks.base import KINDS
from jointud_plugin.tasks.misc import MiscTask
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.training.experiment import overridden, read_jsonnet
from jointud_plugin.training.warm_start import ContinuedVocabulary, copy_weights
from jointud_plugin.ud.examples import to_example
from jointud_plugin.ud.sentences import FORM, LEMMA, MISC, UPOS, parse_sentences

ENTITIES = {"model.tasks": {"entities": {"type": "misc", "key": "NER"}}}
NAMES = conllu(
    "Anna Anna PROPN _ _ 2 nsubj _ NER=PER|Secret=1, sover sova VERB _ _ 0 root",
    "se se VERB _ _ 0 root, Lund Lund PROPN _ _ 1 obj _ NER=LOC",
)
NORTH = conllu("Min jag PRON _ _ 2 det, hund hund NOUN _ _ 0 root")
SOUTH = conllu("Min min DET _ _ 2 det, hund hund NOUN _ _ 0 root", "Min min PRON _ _ 0 root")


def sentences(text):
    return list(parse_sentences(text.split("\n"), "text"))


def examples(text, **fields):
    return [replace(to_example(sentence, "text"), **fields) for sentence in sentences(text)]


def instances(data):
    return [Instance({"sentences": SentenceField(example)}) for example in data]


def build(data, vocabulary=None, **overrides):
    config = overridden(read_jsonnet(str(DEMO)), {"model.bfloat16": False} | overrides)
    torch.manual_seed(0)
    vocabulary = vocabulary or Vocabulary.from_instances(instances(data))
    return Model.from_params(Params(config["model"]), vocab=vocabulary)


def trained(data, **overrides):
    """A model that knows `data` by heart, its scores, and its exported network."""
    model = build(data, **overrides)
    metrics = fit(model, data, 40)
    return model, metrics, graph_network(exported_files(model.network, data, data[:1], int8=True))


def label(network, text, column, **options):
    labelled = Labeller(network, {}, **options).label(sentences(text))
    return [word[column] for sentence in labelled for word in sentence.words]


@pytest.fixture(scope="module")
def entities():
    return trained(examples(NAMES), **ENTITIES)


@pytest.fixture(scope="module")
def two_styles():
    return trained(examples(NORTH, style="UD_North-A") + examples(SOUTH, style="UD_South-B"))


def test_a_key_of_misc_is_learned_scored_and_exported(entities):
    model, metrics, graphs = entities
    assert metrics["NER"] == 100 and 0 < metrics["NER_loss"] < 0.5
    assert graphs.scheme.misc_keys == ["NER"] and "NER" not in graphs.scheme.columns
    text = conllu("Anna _ _ _ _ _ _ _ A=1|NER=LOC|B=2, sover _ _ _ _ _ _ _ NER=LOC", "se, Lund")
    for network in (model.network, graphs):
        assert label(network, text, MISC) == ["A=1|NER=PER|B=2", "_", "_", "NER=LOC"]
    assert label(graphs, text, MISC, fill_gaps=True) == [
        "A=1|NER=LOC|B=2",
        "NER=LOC",
        "_",
        "NER=LOC",
    ]
    assert all("NERProb=" in misc for misc in label(graphs, text, MISC, confidence=True))


def test_the_rest_of_misc_stays_out_of_the_vocabulary(entities, tmp_path):
    entities[0].vocab.save_to_files(tmp_path)
    saved = "".join(file.read_text("utf-8") for file in tmp_path.glob("*.txt"))
    assert "PER" in saved and "Secret" not in saved


@pytest.mark.parametrize(
    "keys, message",
    [(["Ner"], "has Ner= in MISC"), (["NER", "NER"], "more than one task is for NER")],
)
def test_a_wrong_key_is_refused(keys, message):
    tasks = {f"t{index}": {"type": "misc", "key": key} for index, key in enumerate(keys)}
    with pytest.raises(JointUDError, match=message):
        build(examples(NAMES), **{"model.tasks": tasks})


def test_a_users_own_task_decodes_once_it_is_imported(entities, monkeypatch):
    fields = json.loads(entities[2].scheme.to_json())
    fields["tasks"][-1][0] = "quiet"
    with pytest.raises(JointUDError, match="quiet.*--include-package"):
        Scheme.from_json(json.dumps(fields))
    monkeypatch.setitem(KINDS, "quiet", None)  # So that it is forgotten afterwards.

    class Quiet(MiscTask):
        kind = "quiet"

        def finish(self, analysis, batches):
            analysis.values[self.name] = [value.lower() for value in analysis.values[self.name]]

    network = GraphNetwork(Scheme.from_json(json.dumps(fields)), entities[2].graphs)
    assert label(network, conllu("se, Lund"), MISC) == ["_", "NER=loc"]


def test_probabilities_go_with_the_values_that_they_were_for(entities):
    notes = "UposProb=0.1|LemmaProb=0.2|XposProb=0.3|Gloss=x"
    text = conllu(f"sover _ X Y _ _ _ _ {notes}, se _ _ _ _ _ _ _ UposProb=0.4|Unseen=Yes")
    kept = [misc.partition("|NER")[0] for misc in label(entities[2], text, MISC)]
    assert kept == ["XposProb=0.3|Gloss=x", "_"]  # The model has no XPOS.
    filled = label(entities[2], text, MISC, fill_gaps=True)
    assert filled[0].startswith("UposProb=0.1|XposProb=0.3|Gloss=x")


def test_each_style_keeps_its_conventions(two_styles):
    model, _, graphs = two_styles
    assert graphs.scheme.styles == ["UD_North-A", "UD_South-B"]
    for network in (model.network, graphs):
        for style, upos, lemma in [(None, "PRON", "jag"), ("south-b", "DET", "min")]:
            assert label(network, conllu("Min, hund"), UPOS, style=style)[0] == upos
            assert label(network, conllu("Min, hund"), LEMMA, style=style)[0] == lemma
        # The two have the same tags here, so only the lexicon can tell them apart.
        assert label(network, conllu("Min _ PRON"), LEMMA, style="UD_South-B", fill_gaps=True) == [
            "min"
        ]
    with pytest.raises(JointUDError, match="no style East; its styles are UD_North-A, UD_South-B"):
        Labeller(graphs, {}, style="East")


def test_one_treebank_needs_no_vector():
    network = build(examples(NORTH, style="UD_North-A")).eval().network
    assert network.styles is None and label(network, NORTH, FORM, style="North-A") == [
        "Min",
        "hund",
    ]


@pytest.mark.parametrize("old_styles", [["A"], ["A", "B"]])
def test_a_continued_model_takes_the_new_default_and_keeps_its_vectors(
    old_styles, tmp_path, monkeypatch
):
    old = build([example for style in old_styles for example in examples(NORTH, style=style)])
    for weights in old.network.styles.parameters() if old.network.styles else ():
        torch.nn.init.normal_(weights)
    old.vocab.save_to_files(tmp_path / "vocabulary")
    torch.save(old.state_dict(), tmp_path / "weights.th")
    members = (path for path in tmp_path.rglob("*") if path.is_file())
    files = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in members}
    monkeypatch.setattr("jointud_plugin.archive.read_archive", lambda *_: files)
    data = examples(SOUTH, style="C")
    new = build(data, ContinuedVocabulary.from_model(instances(data), "old"))
    copy_weights("old", new)
    if old.network.styles:
        assert new.network.scheme.styles == ["C", "A", "B"]
        assert new.network.styles.after.weight.equal(old.network.styles.after.weight[[0, 0, 1]])
    else:
        assert new.network.scheme.styles == ["C"]


@pytest.mark.parametrize("decoder", ["edits", "gru", "attention"])
def test_a_teachers_sentence_teaches_but_is_never_counted(decoder):
    taught = examples(
        conllu("Ωμέγα ζ ADJ X Case=Voc 2 amod, sover sova VERB _ _ 0 root"), model_labelled=True
    )
    taught[0].misc.clear()
    model = build(examples(NAMES) + taught, **ENTITIES, **{"model.lemma": {"type": decoder}})
    scheme = model.network.scheme
    assert "Ωμέγα" not in scheme.lexicon.forms and "ζ" not in scheme.words.alphabet
    assert "amod" not in scheme.relations
    assert 0 < model.train()(taught)["loss"] < 100
    assert model.get_metrics(reset=True)["NER_loss"] == 0


def test_a_model_of_one_treebank_takes_that_one_as_its_style(model, annotator):
    [treebank] = read_facts(model).treebanks
    words = ["Min", "hund"]
    assert annotator.annotate(words, style=treebank.name) == annotator.annotate(words)

import pickle
import shutil
import subprocess
import sys
from itertools import chain

import pytest
import spacy
from helpers import FIXTURES, conllu
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from jointud_plugin.segmentation.protocol import Segments
from jointud_plugin.segmentation.splitter import Splitter
from jointud_plugin.serving.spacy_docs import read_sentences, write_annotation
from jointud_plugin.ud.sentences import COLUMNS, parse_sentences

SAMPLE = (FIXTURES / "sample.txt").read_text()


def pipeline(model, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("jointud", config={"model": str(model), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(model):
    return pipeline(model)


@pytest.fixture(scope="module")
def tokenizing(model):
    return pipeline(model, tokenizer=True)


def values(doc):
    return [
        [
            (t.text, t.lemma_, t.pos_, t.tag_, t.morph.to_dict(), t.dep_, t.head.text)
            for t in sentence
            if not t.is_space
        ]
        for sentence in doc.sents
    ]


def test_a_doc_has_what_the_annotator_gives(nlp, tokenizing, annotator):
    expected = [
        [
            (
                *(word[column] or "" for column in ("form", "lemma", "upos", "xpos")),
                word["feats"] or {},
                word["deprel"] if word["head"] else "ROOT",
                sentence[(word["head"] or word["id"]) - 1]["form"],
            )
            for word in sentence
        ]
        for sentence in annotator.annotate(SAMPLE)
    ]
    assert values(tokenizing(SAMPLE)) == values(nlp(SAMPLE)) == expected


def test_a_word_broken_over_lines_is_read_as_the_annotator_reads_it(tokenizing, annotator):
    text = "Vi såg träd-\ngården i ett EU-\r\nland."
    expected, doc = chain(*annotator.annotate(text)), tokenizing(text)
    assert {"träd-\ngården", "EU-\r\nland"} <= {token.text for token in doc}
    assert [token.lemma_ for token in doc] == [word["lemma"] for word in expected]


ODD_TEXT = st.lists(
    st.sampled_from(
        [
            *" \n\t\r\xa0\ufeff\u200b\u2029\x1c\0._#|😀",
            "\r\n",
            "Hunden",
            "sa\u030ag",
            "中",
            "10 000",
        ]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=60)
@given(text=ODD_TEXT)
def test_any_text_is_unchanged_and_gets_trees(nlp, tokenizing, text):
    for doc in (nlp(text), tokenizing(text)):
        assert doc.text == text
        assert all(token.pos_ == "SPACE" for token in doc if token.is_space)
        for sentence in doc.sents:
            assert [token for token in sentence if token.dep_ == "ROOT"] == [sentence.root]
            assert all(sentence.start <= token.head.i < sentence.end for token in sentence)


def test_pipe_sends_many_docs_to_the_model_at_once(model, monkeypatch):
    nlp, texts = pipeline(model), ["Hunden sover.", "", "Katten såg oss. Vi sprang."]
    one_by_one = [values(nlp(text)) for text in texts]
    network, calls = nlp.get_pipe("jointud").annotator.network, []
    score = network.score
    monkeypatch.setattr(network, "score", lambda *args: calls.append(1) or score(*args))
    assert list(map(values, nlp.pipe(texts))) == one_by_one
    assert len(calls) == 1


def test_tokens_and_boundaries_that_a_doc_has_are_kept(nlp):
    words = ["Hunden", "sover", ".", "New York", "sover", "nu"]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True, False, False, False, True, None]))
    assert [[token.text for token in sentence] for sentence in doc.sents] == [words[:4], words[4:]]


def test_the_tokenizer_cuts_only_the_multiword_tokens_that_their_words_spell(
    tokenizing, monkeypatch
):
    class French:
        def segment(self, texts, one_sentence):
            return [Segments([0, 6], [5, 8], [2], {0: ["do", "n't"], 1: ["de", "le"]})]

    monkeypatch.setattr(Splitter, "_segmenter", property(lambda _: French()))
    doc = tokenizing("Don't du")
    assert [token.text_with_ws for token in doc] == ["Do", "n't ", "du"]
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(tokenizing.vocab)
    assert [word["form"] for word in stored[2]._.ud_words] == ["de", "le"]
    assert doc[0]._.ud_words is None


def test_a_multiword_token_takes_the_place_of_its_highest_word(nlp):
    doc = Doc(nlp.vocab, ["ville", "auquel", "là"])
    (aligned,) = read_sentences(doc, set(), {(6, 12): ["à", "lequel"]})
    parsed = conllu(
        "ville ville NOUN _ _ 0 root, à à ADP _ _ 3 case, lequel lequel PRON _ _ 1 nmod, "
        "là là ADV _ _ 2 advmod"
    )
    aligned.sentence = next(parse_sentences(parsed.split("\n"), ""))
    write_annotation(doc, [aligned], COLUMNS[2:8])
    assert [(t.lemma_, t.pos_, t.dep_, t.head.i) for t in doc] == [
        ("ville", "NOUN", "ROOT", 0),
        ("à lequel", "PRON", "nmod", 0),
        ("là", "ADV", "advmod", 1),
    ]


def test_a_model_without_a_parser_gives_sentences_and_no_trees(paper_model):
    doc = pipeline(paper_model)("Hunden sover.\n\nKatten såg oss.")
    assert doc.has_annotation("POS") and not doc.has_annotation("DEP")
    assert [sentence[0].text for sentence in doc.sents] == ["Hunden", "Katten"]


def test_a_saved_pipeline_needs_nothing_outside_itself(model, tmp_path):
    (lexicon := tmp_path / "lemmas.tsv").write_text("katten\tmisse\n")
    nlp = pipeline(shutil.copy(model, tmp_path), tokenizer=True, lexicon=str(lexicon))
    expected, data = values(nlp(SAMPLE)), nlp.to_bytes()
    nlp.to_disk(tmp_path / "saved")
    lexicon.unlink()
    (tmp_path / model.name).unlink()

    loaded = spacy.load(tmp_path / "saved")
    loaded.to_disk(tmp_path / "saved")
    from_bytes = type(nlp).from_config(nlp.config).from_bytes(data)
    for copy in (loaded, from_bytes, pickle.loads(pickle.dumps(loaded))):
        assert values(copy(SAMPLE)) == expected
    assert loaded("Vi såg katten.")[2].lemma_ == "misse"


def test_spacy_finds_the_component_without_an_import_or_torch(model):
    program = (
        "import sys; sys.modules.update(torch=None); import spacy;"
        "nlp = spacy.blank('xx'); nlp.add_pipe('jointud', config={'model': sys.argv[1]});"
        "print(nlp('Hunden sover.')[0].lemma_)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, model], text=True) == "hund\n"

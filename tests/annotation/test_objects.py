"""The Python API's documents, options and arguments."""

import inspect
import os
import pickle
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from jointud_plugin import Annotator, Document, JointUDError
from jointud_plugin.annotation import word_store


def test_documents_keep_their_identity(annotator):
    given = Document("Vi går.\r\n\r\nDe går.", "a", {"year": 1901})
    items = [given, {"id": "a", "text": "Hej.", "x": None}, {"id": 3, "text": ""}, "Hej."]
    first, second, empty, nameless = annotator.annotate_documents(items, offsets=True)
    assert (first.id, first.text, first.metadata) == (given.id, given.text, given.metadata)
    assert first.sentences[0].metadata["meta::year"] == "1901" and not given.sentences
    assert first.sentences[1][0]["misc"]["TokenRange"] == "11:13"
    sentences = first.sentences + second.sentences + nameless.sentences
    assert [s.metadata["sent_id"] for s in sentences] == ["a-1", "a-2", "a~2-1", "1"]
    assert (empty.id, empty.sentences, second.metadata) == ("3", [], {"x": None})
    assert first._repr_html_().count("<svg") == 2


def test_options_hold_for_one_call_or_one_copy(annotator):
    assert "UposProb" in annotator.annotate(["Hej"], confidence=True)[0]["misc"]
    assert annotator.annotate(["Hej"])[0]["misc"] is None
    copy = annotator.with_options(offsets=True)
    assert copy.network is annotator.network and copy.work.splitter is annotator.work.splitter
    assert "TokenRange" in pickle.loads(pickle.dumps(copy)).annotate("Hej")[0][0]["misc"]
    with pytest.raises(JointUDError, match="Klingon"):
        annotator.annotate(["Hej"], style="Klingon")


def test_results_share_nothing(annotator):
    words = ["Hundarna", "jagade", "katten"]
    annotator.annotate(words)[0]["feats"].clear()
    assert annotator.annotate(words)[0]["feats"]["Number"] == "Plur"


def test_a_list_of_sentences_is_not_taken_for_words(annotator):
    for texts in (["Sentence one.", "Sentence two."], ["Ja.", "Nej.", "Vi såg en katt igår."]):
        with pytest.raises(JointUDError, match=r"call stream\(texts\)"):
            annotator.annotate(texts)
    assert len(annotator.annotate(["10 000"])) == 1
    assert len(annotator.annotate(("Vi", "går", "t. ex.", "hem"))) == 4
    assert len(annotator.annotate(["học sinh", "đi học"], "words")) == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda annotator: annotator.annotate(None),
        lambda annotator: annotator.annotate(b"Hej"),
        lambda annotator: annotator.annotate({"text": "Hej"}),
        lambda annotator: annotator.annotate(Path("a.txt")),
        lambda annotator: annotator.annotate([["Hej"]]),
        lambda annotator: annotator.annotate("Hej", confidense=True),
        lambda annotator: annotator.stream(3),
        lambda annotator: annotator.annotate_files([None]),
        lambda annotator: list(annotator.annotate_documents([Document(b"Hej")])),
        lambda annotator: annotator.with_options(threads="2"),
        lambda annotator: Annotator.load(None),
    ],
    ids=range(11),
)
def test_a_wrong_argument_is_explained(annotator, call):
    with pytest.raises(JointUDError, match="expected|must be|no option|not str") as caught:
        call(annotator)
    assert isinstance(caught.value, TypeError)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_child_forked_while_a_thread_stores_words_can_annotate(model, monkeypatch):
    annotator, storing = Annotator.load(model, threads=1), threading.Event()
    extend = word_store._Table.extend

    def slowly(table, rows):
        if not storing.is_set():
            storing.set()
            time.sleep(0.2)
        extend(table, rows)

    monkeypatch.setattr(word_store._Table, "extend", slowly)
    (thread := threading.Thread(target=annotator.annotate, args=[["Hunden"]])).start()
    storing.wait()
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            os._exit(annotator.annotate(["Hundarna", "jagade", "katten"])[0]["lemma"] != "hund")
        finally:
            os._exit(2)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_other_libraries_can_read_the_signatures(annotator):
    for name, method in inspect.getmembers(Annotator, inspect.isfunction):
        assert "self" in inspect.signature(method).parameters, name
    [document] = annotator.annotate_documents(["Hunden sover."])
    assert "sentences" in inspect.signature(type(document)).parameters

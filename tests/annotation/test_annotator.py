import copy
import multiprocessing
import pickle
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle, islice
from unicodedata import normalize

import conllu as library
import pytest
from helpers import DEV, ROOT, TEST, TRAIN, annotated, conllu, rows, write

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.annotation import streams, word_store
from jointud_plugin.annotation.graphs import GraphNetwork
from jointud_plugin.ud.examples import find_cycle
from jointud_plugin.ud.sentences import Sentence

AWKWARD = (
    "#\n# a = 1\n# a = 2\n#no space  \n"
    "1-2\tVemsom\t_\t_\t_\tTypo=Yes\t_\t_\t_\tSpaceAfter=No\n"
    "1\tVem\tx\tX\tx\t_\t9\tx\t2:nsubj\tGloss=a=b|Gloss=|z\n"
    "2\t10  000\t_\t_\t_\t_\t_\t_\t0:root\t_\n"
    "2.1\tsåg\tse\tVERB\t_\t_\t_\t_\t2:conj\t_\n"
    "3\t_\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "4\t#\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "5\t@@UNKNOWN@@\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "6\ta\u2028b\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    "# a comment at the end\n\n"
)


@pytest.fixture(params=["graphs", "torch"])
def either(request, model):
    """An archive that runs as graphs, and one that runs in torch."""
    return model if request.param == "graphs" else ROOT / "tests/released/0.1.0/models/tiny_paper"


def test_both_kinds_of_network_are_tested(either, model):
    assert isinstance(Annotator.load(either).network, GraphNetwork) == (either == model)


@pytest.mark.parametrize("form", ["a\0b", "", "a\tb", "\ud800"])
def test_a_sentence_of_the_callers_own_is_checked(annotator, form):
    with pytest.raises(JointUDError, match="word 2 "):
        list(annotator.label([Sentence.from_forms(["Vi", form])]))


def test_only_the_predicted_columns_change(either, tmp_path):
    annotator = Annotator.load(either)
    output = annotated(annotator, write(tmp_path / "f.conllu", AWKWARD))
    predicted = [2, 3, 4, 5, 6, 7] if "head" in annotator.columns else [2, 3, 5]
    for before, after in zip(AWKWARD.split("\n"), output.split("\n"), strict=True):
        before, after = before.split("\t"), after.split("\t")
        if before[0].isdecimal():
            assert after[3] not in ("_", "X") and "" not in after
            after = [before[i] if i in predicted else cell for i, cell in enumerate(after)]
        assert after == before
    assert [row[2] for row in rows(output)[1:4]] == ["10  000", "_", "#"]


def test_batches_threads_and_neighbours_do_not_matter(either, tmp_path, monkeypatch):
    expected = annotated(Annotator.load(either, threads=1), TEST)
    mixed = write(tmp_path / "f", TRAIN.read_bytes() + TEST.read_bytes())
    assert annotated(Annotator.load(either, threads=1), mixed).endswith(expected)
    for name in ("WINDOW_ROWS", "_LEAST_ROWS", "_WORTH_SHARING"):
        monkeypatch.setattr(streams, name, 30)
    monkeypatch.setattr(word_store, "_MAX_BYTES", 20_000)
    for options in ({"batch_size": 1}, {"batch_size": 2}, {"threads": 2}, {"threads": 1}):
        assert annotated(Annotator.load(either, **options), TEST) == expected


def test_given_values_and_confidence_stay_with_their_words_in_any_batch(model, tmp_path):
    lines = [line.split("\t") for line in TEST.read_text("utf-8").split("\n")]
    for number, cells in enumerate(lines):
        if cells[0].isdecimal():  # Each word keeps one column.
            cells[2:8] = [cell if i == number % 6 else "_" for i, cell in enumerate(cells[2:8])]
    gaps = write(tmp_path / "f", "\n".join(map("\t".join, lines)))
    together, apart = (
        rows(annotated(Annotator.load(model, fill_gaps=True, confidence=True, batch_size=n), gaps))
        for n in (None, 2)
    )
    for one, other in zip(together, apart, strict=True):
        assert one[:9] == other[:9]
        shares = [list(map(float, re.findall(r"Prob=([\d.]+)", row[9]))) for row in (one, other)]
        assert shares[0] == pytest.approx(shares[1], abs=0.002)


def test_decomposed_accents_change_only_the_form(annotator, tmp_path):
    decomposed = normalize("NFD", DEV.read_text("utf-8"))
    output = annotated(annotator, write(tmp_path / "f", decomposed))
    assert [row[1] for row in rows(output)] == [row[1] for row in rows(decomposed)]
    assert normalize("NFC", output) == annotated(annotator, DEV)


def test_a_huge_word_and_sentence_leave_their_neighbours_alone(annotator):
    short, long = ["Hunden", "sover", "."], list(islice(cycle("Vi såg en katt och".split()), 3000))
    first, word, sentence = annotator.stream([short, ["ab" * 10_000], long])
    assert first == annotator.annotate(short)
    assert word[0]["lemma"] == "ab" * 10_000
    heads = [token["head"] for token in sentence]
    assert heads.count(0) == 1 and not find_cycle(heads)


def test_text_words_and_token_lists_agree(annotator):
    [from_text] = annotator.annotate("Hundarna jagade katten .")
    from_words = annotator.annotate(["Hundarna", "jagade", "katten", "."])
    assert [token["lemma"] for token in from_words] == ["hund", "jaga", "katt", "."]
    assert from_words[0]["feats"]["Number"] == "Plur" and from_words[1]["head"] == 0
    assert [t["feats"] for t in from_text] == [t["feats"] for t in from_words]
    bare = library.TokenList([{"id": t["id"], "form": t["form"]} for t in from_words])
    assert annotator.annotate(bare).serialize() == from_words.serialize()


def test_token_lists_are_copied_with_all_they_had(annotator):
    sentences = library.parse(DEV.read_text("utf-8"))
    before = copy.deepcopy(sentences)
    assert "".join(s.serialize() for s in annotator.stream(sentences)) == annotated(annotator, DEV)
    assert sentences == before


def test_a_stream_is_lazy_and_takes_empty_items(annotator):
    assert len(list(islice(annotator.stream(cycle([["Hej"] * 40])), 3))) == 3
    assert annotator.annotate([]) == [] and annotator.annotate(" \n") == []


@pytest.mark.parametrize(
    "item", [["a\tb"], [""], ["a\0"], ["\ud800"], ["a"] * 5001, "a\0b"], ids=range(6)
)
def test_bad_items_are_refused(annotator, item):
    with pytest.raises(JointUDError):
        annotator.annotate(item)


def test_it_is_shared_by_threads_and_sent_to_a_process(annotator):
    texts = [
        line[9:] for line in TRAIN.read_text("utf-8").split("\n") if line.startswith("# text")
    ][:60]
    expected = list(map(annotator.annotate, texts))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(annotator)).annotate, texts)) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(annotator.annotate, texts[0]).result() == expected[0]


def test_filling_gaps_keeps_values_and_agrees_with_them(model, annotator, tmp_path):
    text = conllu(
        "En, såg _ VERB", "Vi, såg _ NOUN, igår RÄTTAT", "Vi _ _ _ _ 0, såg såg, den _ _ _ _ 1 x"
    )
    path = write(tmp_path / "f", text)
    words = rows(annotated(Annotator.load(model, fill_gaps=True), path))
    assert words[1][2:5] == ["se", "VERB", "VB"] and "Tense=Past" in words[1][5]
    assert words[3][2:5] == ["såg", "NOUN", "NN"] and words[4][2] == "RÄTTAT"
    assert words[5][6:8] == ["0", "root"] and words[6][3] == "NOUN" and words[6][6] != "0"
    assert words[7][6:8] == ["1", "x"]
    blank = write(tmp_path / "g", conllu("En, såg", "Vi, såg, igår", "Vi, såg, den"))
    assert annotated(annotator, path) == annotated(annotator, blank)


def test_a_lexicon_overrules_lemmas(model, tmp_path):
    lines = ["\ufeffForm\tUPOS\tLemma", "# mine", "sa\u030ag\tNOUN\tSÅG", "", '"vi"\t\tjag ']
    entries = "\r\n".join([*lines, "en\t_\tETT\t"])
    annotator = Annotator.load(model, lexicon=write(tmp_path / "l.tsv", entries))
    lemmas = [token["lemma"] for token in annotator.annotate("Vi såg en såg .".split())]
    assert lemmas == ["jag", "se", "ETT", "SÅG", "."]


def test_a_lexicons_header_gives_the_order_of_its_columns(model, tmp_path):
    path = write(tmp_path / "l.tsv", "lemma\tnote\tform\tUPOS\njag\tx\tvi\t\n")
    assert Annotator.load(model, lexicon=path).annotate(["Vi"])[0]["lemma"] == "jag"


@pytest.mark.parametrize("line", ["såg se", "såg\tse\tVERB", "såg\tVERB", "en\tb", "a\tX\tb\tc"])
def test_a_faulty_lexicon_is_refused_by_line(model, tmp_path, line):
    with pytest.raises(JointUDError, match="l.tsv:2: "):
        Annotator.load(model, lexicon=write(tmp_path / "l.tsv", f"en\ta\n{line}\n"))


def test_confidence_is_added_once_and_is_lower_for_errors(model, annotator, tmp_path):
    confident = Annotator.load(model, confidence=True)
    output = annotated(confident, TEST)
    assert annotated(confident, write(tmp_path / "f", output)) == output
    assert [row[:9] for row in rows(output)] == [
        row[:9] for row in rows(annotated(annotator, TEST))
    ]
    seen, by_outcome = {row[1] for row in rows(TRAIN.read_text("utf-8"))}, {True: [], False: []}
    for row, gold in zip(rows(output), rows(TEST.read_text("utf-8")), strict=True):
        notes = dict(note.split("=") for note in row[9].split("|"))
        assert ("Unseen" in notes) == (row[1] not in seen) and ("SpaceAfter" in notes) == (
            gold[9] != "_"
        )
        assert sum(0 <= float(value) <= 1 for key, value in notes.items() if "Prob" in key) == 6
        by_outcome[row[6] == gold[6]].append(float(notes["HeadProb"]))
    right, wrong = (sum(values) / len(values) for values in by_outcome.values())
    assert right > wrong + 0.1


def test_white_space_gives_output_that_can_be_read_or_is_refused(annotator, tmp_path):
    output = annotated(annotator, write(tmp_path / "f.txt", "Hej." + " " * 400_000))
    assert annotated(annotator, write(tmp_path / "f.conllu", output)) == output
    with pytest.raises(JointUDError, match="f.txt:1: more white space"):
        annotated(annotator, write(tmp_path / "f.txt", "Hej." + " " * 2_000_000))

import re
from unicodedata import normalize

import pytest
from helpers import DEV, FIXTURES, annotated, command, rebuilt, repack, rows, write
from hypothesis import given
from hypothesis import strategies as st
from ufal import udpipe

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.segmentation import passages, splitter
from jointud_plugin.segmentation.multiword import resplit
from jointud_plugin.training.segmenters.multiword import learn_rules
from jointud_plugin.ud.sentences import parse_sentences, read_sentences
from jointud_plugin.ud.spacing import running_text

PIECES = [
    *" \n\t.,#_|\\\xa0\x85\x0c\u2028\u2029\ufeff\u200b\u0301",
    "\n\n",
    "Hunden",
    "a\u030a",
    "가",
    "🦦",
    "\u1100\u1161",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(TEXT, st.sampled_from(["text", "lines", "tokens"]), st.integers(1, 9))
def test_any_text_can_be_rebuilt_however_it_arrives(annotator, text, input_format, size):
    text += "x"
    output = "".join(map(str, annotator.split([text], input_format)))
    assert rebuilt(output) == text
    assert not re.search("[\x85\x0c\u2028\u2029\ufeff]", output)
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert "".join(map(str, annotator.split(chunks, input_format))) == output


def test_output_is_valid_at_level_2(annotator, tmp_path):
    odd = write(tmp_path / "odd.txt", "  Vi går.\u2028De\x0cgår.\n\n# rubrik _ 🦦 Slut")
    output = write(
        tmp_path / "out", "".join(annotator.annotate_files([odd, FIXTURES / "sample.txt"]))
    )
    result = command("udvalidate", "--lang", "sv", "--level", "2", output)
    assert result.returncode == 0, result.stderr + result.stdout


def test_a_line_break_does_not_end_a_sentence(annotator, tmp_path):
    text = "Hunden jagade\nkatten i trädgården.\n\nVi såg\nen såg.\n"
    output = annotated(annotator, write(tmp_path / "lf.txt", text))
    assert re.findall("# text = (.*)", output) == [
        "Hunden jagade katten i trädgården.",
        "Vi såg en såg.",
    ]
    assert output.count("# newpar") == 2
    crlf = write(tmp_path / "lf.txt", "\ufeff" + text.replace("\n", "\r\n"))
    assert annotated(annotator, crlf) == output.replace(r"\n", r"\r\n")
    assert (
        normalize("NFC", annotated(annotator, write(tmp_path / "lf.txt", normalize("NFD", text))))
        == output
    )


def test_lines_are_never_split_and_tokens_never_changed(annotator):
    text = "Vi går. De sover.\n\n \n# 3\n_"
    assert list(map(len, annotator.annotate(text, "lines"))) == [6, 2, 1]
    assert [t["form"] for t in annotator.annotate(text, "tokens")[0]] == [
        "Vi",
        "går.",
        "De",
        "sover.",
    ]


@pytest.mark.parametrize("input_format", ["text", "lines", "tokens"])
@pytest.mark.parametrize(
    "text", ["Vi går hem. " * 40, "ord " * 90, "x" * 350, "Vi går\n\n" * 40], ids=range(4)
)
def test_text_past_the_limits_is_cut_and_kept(annotator, monkeypatch, input_format, text):
    monkeypatch.setattr(passages, "MAX_PASSAGE", 100)
    monkeypatch.setattr(splitter, "MAX_WORDS", 7)
    sentences = list(annotator.split([text], input_format))
    assert len(sentences) > 3 and max(len(sentence.words) for sentence in sentences) <= 7
    assert rebuilt("".join(map(str, sentences))) == text


def test_the_papers_system_has_exactly_udpipes_trees(paper_model, model, tmp_path):
    file = paper_model.parent / "jointud" / "udpipe.model"
    text, loaded = "".join(running_text(read_sentences(DEV))), udpipe.Model.load(str(file))
    theirs = rows(udpipe.Pipeline(loaded, "tokenize", "", "", "conllu").process(text))
    path = write(tmp_path / "f.txt", text)
    for annotator in (Annotator.load(paper_model), Annotator.load(paper_model, udpipe=file)):
        ours = rows(annotated(annotator, path))
        assert [row[:2] + row[6:8] for row in ours] == [row[:2] + row[6:8] for row in theirs]
        assert [row[3] for row in ours] != [row[3] for row in theirs]
    assert not Annotator.load(model, udpipe=file).udpipe_parses


def test_a_model_without_a_tokenizer_says_so(model, tmp_path):
    annotator = Annotator.load(
        repack(model, tmp_path / "m.tar.gz", **{"jointud/segmenter.onnx": None})
    )
    assert len(annotator.annotate("Vi går", "tokens")[0]) == 2
    with pytest.raises(JointUDError, match="no tokenizer.*--udpipe"):
        annotator.annotate("Vi går")
    with pytest.raises(JointUDError, match="not a UDPipe 1 model"):
        Annotator.load(model, udpipe=DEV)


def test_context_decides_whether_a_token_is_split():
    blank = "\t_" * 8 + "\n"
    split = f"1\tprix{blank}2-3\tdes{blank}2\tde{blank}3\tles{blank}\n"
    rules = learn_rules(
        parse_sentences(((split + f"1\tavec{blank}2\tdes{blank}\n") * 4).split("\n"), "t")
    )
    assert resplit(rules, [("Prix", ()), ("DES", ())])[1] == ("DES", ["DE", "LES"])
    assert resplit(rules, [("avec", ()), ("des", ["de", "les"])])[1] == ("des", ())

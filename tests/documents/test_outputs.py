"""The output formats, and offsets."""

import io
import json
import re
from xml.etree import ElementTree

import pandas
import pytest
from helpers import DEV, annotated, rows, write
from hypothesis import given, settings
from hypothesis import strategies as st

from jointud_plugin import JointUDError
from jointud_plugin.documents.formats.tsv import defuse_formula
from jointud_plugin.documents.writing import convert_conllu
from jointud_plugin.segmentation import passages

AWKWARD = '=1+1 @SUM(A1) -x \'=a - -5 " "a"b NA # <s> a&amp;b \\ 🦦'
MULTIWORD = (
    "# newdoc id = d1\n# meta::year = 1901\n# sent_id = s1\n# note\n"
    "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\tTokenRange=0:2\n"
    "1\tde\tde\tADP\t_\t_\t2\tcase\t_\tGloss=a|Gloss=b\n"
    "2\tle\tle\tDET\t_\tNumber=Sing\t0\troot\t_\t_\n\n"
    "# newdoc id = d2\n1\t_\t_\tX\t_\t_\t_\t_\t_\t_\n\n"
)


def written(annotator, path, name, input_format=None, **options):
    return "".join(annotator.annotate_files(path, input_format, output_format=name, **options))


def table(text):
    return pandas.read_csv(io.StringIO(text), sep="\t", keep_default_na=False, dtype=str)


def test_the_table_reads_back_and_holds_no_formula(annotator, tmp_path):
    words = table(written(annotator, write(tmp_path / "=a.txt", AWKWARD), "tsv", "tokens"))
    assert list(words.form[:6]) == ["'=1+1", "'@SUM(A1)", "'-x", "''=a", "-", "-5"]
    assert (
        list(words.form.str.replace(r"^'(?='*[=+@-].*[\w\"])", "", regex=True)) == AWKWARD.split()
    )
    assert set(words.doc_id) == {"'=a.txt"} and set(words.sent_id) == {"'=a.txt-1"}
    assert not any(re.match("[=+@-].*[a-zA-Z]", cell) for cell in words.to_numpy().flat)
    assert [defuse_formula(cell) for cell in ("-1e-05", "=5", "->")] == ["-1e-05", "'=5", "->"]


def test_vertical_text_is_escaped_and_nested(annotator, tmp_path):
    record = {"id": 'a"<', "text": "Vi <går> & ser.\n\nDe går.", "Födelseår": "1\n2", "ID": 3}
    output = written(annotator, write(tmp_path / "f.jsonl", json.dumps(record)), "vertical")
    text = ElementTree.fromstring(output)
    assert text.attrib == {"id": 'a"<', "fodelsear": '"1\\n2"', "id-2": "3"}
    assert [child.tag for child in text] == ["p", "p"]
    lines = [line.split("\t") for s in text.iter("s") for line in s.text.strip().split("\n")]
    assert "".join(cells[0] for cells in lines) == "".join(record["text"].split())
    assert {len(cells) for cells in lines} == {10}


def test_jsonl_is_the_record_with_sentences_and_can_be_annotated_again(annotator, tmp_path):
    record = {"id": 7, "tags": [1.5, None], "text": 'Vi "går".\u2028\n\nDe\\ går.', "x": "\ud83d"}
    output = written(annotator, write(tmp_path / "f.jsonl", json.dumps(record)), "jsonl")
    [result] = map(json.loads, output.splitlines())
    sentences = result.pop("sentences")
    assert result == record and [s["id"] for s in sentences][:2] == ["7-1", "7-2"]
    assert written(annotator, write(tmp_path / "f.jsonl", output), "jsonl") == output
    mine = write(tmp_path / "mine.jsonl", '{"text": "Hej", "sentences": 1}')
    with pytest.raises(
        JointUDError, match="mine.jsonl:1: the field sentences would be overwritten"
    ):
        written(annotator, mine, "jsonl")


def test_every_format_holds_the_same_analysis(annotator):
    expected = [(row[1], row[2], row[3], row[6]) for row in rows(annotated(annotator, DEV))]
    words = table(written(annotator, DEV, "tsv"))
    assert list(zip(words.form, words.lemma, words.upos, words["head"], strict=True)) == expected
    documents = map(json.loads, written(annotator, DEV, "jsonl").splitlines())
    words = [word for d in documents for s in d["sentences"] for word in s["words"]]
    assert [(w["form"], w["lemma"], w["upos"], str(w["head"])) for w in words] == expected
    lines = [line.split("\t") for line in written(annotator, DEV, "vertical").split("\n")]
    assert [(*cells[:3], cells[6]) for cells in lines if len(cells) > 1] == expected


def test_conllu_keeps_its_documents_and_multiword_tokens_in_other_formats():
    words = table("".join(convert_conllu([MULTIWORD], "tsv", offsets=True)))
    assert words[["doc_id", "sent_id", "form", "multiword", "end"]].to_numpy().tolist() == [
        ["d1", "s1", "de", "du", "2"],
        ["d1", "s1", "le", "du", "2"],
        ["d2", "2", "_", "_", "_"],
    ]
    first, second = map(json.loads, "".join(convert_conllu(MULTIWORD, "jsonl")).splitlines())
    [sentence] = first["sentences"]
    assert (first["year"], sentence["comments"]) == ("1901", ["note"])
    assert sentence["multiword_tokens"][0]["ids"] == [1, 2]
    assert sentence["words"][0]["misc"] == {"Gloss": "a|b"}
    assert second["sentences"][0]["words"][0]["lemma"] == "_"
    assert "".join(convert_conllu([MULTIWORD], "conllu")) == MULTIWORD


PIECES = [
    "Vi",
    "så",
    "a\u030a",
    ".",
    "🦦",
    "|",
    "\\s",
    "中",
    " ",
    "\xa0",
    "\t",
    "\r\n",
    "\r",
    "\n\n",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["text", "lines", "tokens"]))
def test_offsets_point_at_the_tokens(annotator, tmp_path_factory, pieces, input_format):
    text = "".join(pieces)
    path = write(tmp_path_factory.getbasetemp() / "offsets.txt", "\ufeff" + text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passages, "MAX_PASSAGE", 12)
        document = json.loads(written(annotator, path, "jsonl", input_format, offsets=True))
    assert document["text"] == text
    spans = {}
    for sentence in document["sentences"]:
        tokens = {n: t["form"] for t in sentence.get("multiword_tokens", []) for n in t["ids"]}
        for word in sentence["words"]:
            spans[word["start"], word["end"]] = tokens.get(word["id"], word["form"])
    for (start, end), form in spans.items():
        assert "".join(text[start:end].split()) == form.replace(" ", "")
        assert text[start:end] == text[start:end].strip()
    assert "".join(spans.values()).replace(" ", "") == "".join(text.split())


def test_crlf_is_kept_in_the_notes_and_counts_as_two(annotator, tmp_path):
    path = write(tmp_path / "f.txt", "Vi\r\ngår\r\n")
    assert [row[9] for row in rows(written(annotator, path, "conllu", offsets=True))] == [
        r"SpacesAfter=\r\n|TokenRange=0:2",
        r"SpacesAfter=\r\n|TokenRange=4:7",
    ]
    with pytest.raises(JointUDError, match="--offsets needs raw text"):
        written(annotator, DEV, "conllu", offsets=True)


def test_the_ending_chooses_the_format(annotator, tmp_path):
    starts = {"o.json": '{"id"', "o.TSV": "doc_id\t", "o.vrt": "<text ", "o.out": "# "}
    for name, start in starts.items():
        annotator.annotate_corpus(DEV, output_file=tmp_path / name)
        assert (tmp_path / name).read_text("utf-8").startswith(start)
    with pytest.raises(JointUDError, match="o.xlsx: .xlsx is not written"):
        annotator.annotate_corpus(DEV, output_file=tmp_path / "o.xlsx")

"""Folders, records and tables as documents."""

import gzip
import json
import os

import conllu as library
import pytest
from helpers import DEV, annotated, command, rows, write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin import JointUDError
from jointud_plugin.annotation import streams
from jointud_plugin.documents.identity import UniqueNames, sentence_prefix
from jointud_plugin.documents.sources import list_sources

TABLE = 'id,author,text\nL1,"Berg, Åsa","Vi går.\n\nHon sa ""hej""."\nL2,Ek,\n'


def comments(output, key):
    lines = output.split("\n")
    return [line.partition(" = ")[2] for line in lines if line.startswith(f"# {key} = ")]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def tree(root, **files):
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        write(path, content)
    return root


def test_a_folder_gives_documents_with_ids_and_valid_output(annotator, tmp_path):
    files = {
        "1901/brev 1.txt": "Vi går.\n\nDe går",
        "1902/brev 1.TXT.GZ": gzip.compress(b"Hon ser.\n"),
        "a.jsonl": jsonl({"id": 1, "text": "Hej", "år": 1903}, {"id": 1, "text": "Hej."}),
        "b.jsonl": jsonl({"id": 1, "text": "Hej."}, {"text": "Hej."}),
        ".hidden.txt": "Nej.",
        "scan.jpg": b"\xff\xd8",
    }
    output = annotated(annotator, tree(tmp_path / "in", **files))
    assert comments(output, "newdoc id") == [*list(files)[:2], "1", "1", "1", "b.jsonl#2"]
    ids = comments(output, "sent_id")
    assert ids[:2] == ["1901:brev+1.txt-1", "1901:brev+1.txt-2"] and len({*ids}) == len(ids) == 7
    assert comments(output, "meta::år") == ["1903"]
    result = command("udvalidate", "--lang", "sv", "--level", "2", write(tmp_path / "o", output))
    assert result.returncode == 0, result.stderr


def test_a_walk_follows_links_once_and_names_what_it_passes_over(tmp_path):
    root = tree(tmp_path / "in", **{"a/x.txt": "", "a/y.md": "", "z.conllu": ""})
    (root / "a" / "loop").symlink_to(root)
    (root / "b").symlink_to(tree(tmp_path / "elsewhere", **{"x.txt": ""}))
    os.mkfifo(root / "pipe.txt")
    sources, passed_over = list_sources(root)
    assert [source.name for source in sources] == ["a/x.txt", "b/x.txt", "z.conllu"]
    assert passed_over == [str(root / "a/y.md")]
    assert [s.name for s in list_sources(root / "a", "lines").sources][-2:] == ["x.txt", "y.md"]
    twice = list_sources([root / "a/x.txt", root / "b/x.txt", root / "a/x.txt"]).sources
    assert [source.name for source in twice] == ["a/x.txt", "b/x.txt", "a/x.txt~2"]
    with pytest.raises(JointUDError, match="has no .* files"):
        list_sources(tree(tmp_path / "other", **{"a.pdf": ""}))


@given(st.lists(st.text("a1 /:+%~-\t2", max_size=4), max_size=9))
def test_no_two_documents_share_a_sentence_prefix(names):
    prefixes = list(map(sentence_prefix, map(UniqueNames(), names)))
    assert len(set(prefixes)) == len(names) and not {*"".join(prefixes)} & {*" \t/"}


def test_an_empty_document_is_in_every_format(annotator, tmp_path):
    records = {"id": "a", "text": " \n", "year": 1}, {"id": "b", "text": "Hej."}
    path = write(tmp_path / "f.jsonl", jsonl(*records))
    expected = {
        "conllu": "# newdoc id = a\n# meta::year = 1\n# sent_id = a-0\n",
        "jsonl": '{"id": "a", "text": " \\n", "year": 1, "sentences": []}\n{"id": "b"',
        "tsv": "\na" + "\t" * 12 + "\nb\tb-1\t1\tHej",
        "vertical": '<text id="a" year="1">\n</text>\n<text id="b">\n',
    }
    for name, part in expected.items():
        assert part in "".join(annotator.annotate_files(path, output_format=name))


def test_empty_documents_are_valid_conllu_and_read_back_as_empty(annotator, tmp_path):
    texts = ["", "Hej.", " ", "\n"]
    records = [{"id": f"d{n}", "text": text, "year": "1"} for n, text in enumerate(texts)]
    source = write(tmp_path / "f.jsonl", jsonl(*records))
    output = write(tmp_path / "f.conllu", annotated(annotator, source))
    validated = command("udvalidate", "--lang", "ud", "--level", "2", output)
    assert validated.returncode == 0, validated.stderr
    assert annotated(annotator, output) == output.read_text()
    for name in ("tsv", "vertical"):
        first, again = (
            "".join(annotator.annotate_files(f, output_format=name)) for f in (source, output)
        )
        assert again == first
    assert annotated(annotator, write(tmp_path / "lone.txt", "\n")) == ""


def test_metadata_cannot_break_out_of_its_comment(annotator, tmp_path):
    record = {"id": "a\nb", "text": "Hej.", "sent_id": "x\n1\ty", "a=b c": [1, "\u2028\ud83d\0"]}
    output = annotated(annotator, write(tmp_path / "f.jsonl", jsonl(record)))
    assert output.splitlines() == output[:-1].split("\n") and "\0" not in output
    [sentence] = library.parse(output)
    assert json.loads(sentence.metadata["meta::sent_id"]) == record["sent_id"]
    assert json.loads(sentence.metadata["meta::a_b_c"]) == record["a=b c"]


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeffID;author;Text\r\nL1;Berg, Åsa;"Vi går.\n\nHon sa ""hej""."\r\nL2;Ek\r\n',
        'Letters, 1901\n\n\tid\tauthor\ttext\t\n\tL1\tBerg, Åsa\t"Vi går.\n\nHon sa ""hej""."\t\n'
        "\t\t\t\t\n\tL2\tEk\t\t",
        "sep=,\n" + TABLE,
        'id, author, text\nL1, "Berg, Åsa", "Vi går.\n\nHon sa ""hej""."\nL2, Ek, \n',
        'id,author,text\rL1,"Berg, Åsa","Vi går.\n\nHon sa ""hej""."\rL2,Ek,\r',
    ],
    ids=["semicolons", "title-and-empty-cells", "sep", "spaces", "cr"],
)
def test_a_table_is_read_however_it_was_saved(annotator, tmp_path, saved):
    expected = annotated(annotator, write(tmp_path / "clean.csv", TABLE))
    assert comments(expected, "meta::author") == ["Berg, Åsa", "Ek"]
    assert "".join(word[1] for word in rows(expected)) == 'Vigår.Honsa"hej"._'
    assert annotated(annotator, write(tmp_path / "saved.csv", saved)) == expected


def test_the_text_may_be_in_any_field_and_long(annotator, tmp_path):
    path = write(tmp_path / "f.csv", f"body\nVi går, och de går.{' ' * 140_000}\n")
    output = "".join(annotator.annotate_files(path, text_field="body"))
    assert comments(output, "text") == ["Vi går, och de går."]


@pytest.mark.parametrize(
    "name, content, fault",
    [
        ("f.jsonl", '{"text": "a"}\n\n{"text": \n', "f.jsonl:3: .*one JSON object a line"),
        ("f.json", '[{"text": "a"}]', "f.json:1: expected one JSON object"),
        ("f.jsonl", '{"body": "a"}', "f.jsonl:1: .*--text-field .*body"),
        ("f.jsonl", '{"text": ["a"]}', "f.jsonl:1: text is list"),
        ("f.jsonl", '{"text": "\\u0000"}', "f.jsonl:1: .*NUL"),
        ("f.csv", "id,body\n1,a\n", "f.csv:1: .*--text-field"),
        ("f.csv", 'id,text\n1,"a\nb"\n2,c, d\n', "f.csv:4: 3 cells"),
        ("f.csv", 'id,text\n1,a\n2,"b\n3,c\n', "f.csv:3: .*must close"),
    ],
)
def test_a_bad_record_is_refused_by_line(annotator, tmp_path, name, content, fault):
    with pytest.raises(JointUDError, match=fault):
        annotated(annotator, write(tmp_path / name, content))


def test_other_encodings_are_named(annotator, tmp_path):
    text = "Vi går.\nHon såg."
    expected = annotated(annotator, path := write(tmp_path / "f.txt", text))
    for encoding in ("cp1252", "utf-16"):
        write(path, text.encode(encoding))
        assert "".join(annotator.annotate_files(path, encoding=encoding)) == expected
        with pytest.raises(JointUDError, match="f.txt:1: .*--encoding"):
            annotated(annotator, path)
    with pytest.raises(JointUDError, match="no text encoding hex"):
        annotator.annotate_files(path, encoding="hex")


def test_a_missing_input_or_a_loop_of_links_is_reported_before_any_work(annotator, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for name in ("missing", "loop"):
        with pytest.raises(JointUDError, match=f"{name}: "):
            annotator.annotate_files([DEV, tmp_path / name])


def test_small_documents_are_batched_together_and_threads_change_nothing(
    annotator, tmp_path, monkeypatch
):
    texts = comments(DEV.read_text("utf-8"), "text")
    folder = tree(tmp_path, **{f"{n:02}.txt": f"{text}\n{text}" for n, text in enumerate(texts)})
    calls, score = [], annotator.network.score
    monkeypatch.setattr(annotator.network, "score", lambda *a: calls.append(a) or score(*a))
    expected = "".join(annotator.annotate_files(folder, "lines", threads=1, offsets=True))
    assert len(calls) == 1 and len(rows(expected)) > 300
    for name in ("WINDOW_ROWS", "_LEAST_ROWS", "_WORTH_SHARING"):
        monkeypatch.setattr(streams, name, 25)
    assert "".join(annotator.annotate_files(folder, "lines", threads=3, offsets=True)) == expected
    assert len(calls) > 10

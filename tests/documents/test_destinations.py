"""Output folders, and output that would lose something."""

import os
import shutil

import pytest
from helpers import DEV, annotated, write

from jointud_plugin import Annotator, JointUDError


@pytest.fixture
def letters(tmp_path):
    (tmp_path / "in/1901").mkdir(parents=True)
    for name in ("1901/a.txt", "1901/b.txt", "c.txt"):
        write(tmp_path / "in" / name, "Vi går.\n")
    return tmp_path / "in"


def run(annotator, letters, **options):
    """The names of the files that it annotates."""
    report = annotator.annotate_corpus(letters, output_dir=letters.parent / "out", **options)
    return [os.path.basename(path) for path in report.annotated]


def results(folder):
    files = (file for file in sorted(folder.rglob("[!.]*")) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in files}


def test_the_tree_is_mirrored(annotator, letters, tmp_path):
    write(letters / "1901/empty.txt", "")
    write(letters / "c.csv", "text\nHej.\n")
    run(annotator, letters)
    files = results(tmp_path / "out")
    names = ["1901/a", "1901/b", "1901/empty", "c.csv", "c.txt"]
    assert list(files) == [f"{name}.conllu" for name in names]
    assert "".join(files.values()) == annotated(annotator, letters)
    run(annotator, letters, output_format="tsv")
    assert results(tmp_path / "out")["1901/b.tsv"].startswith("doc_id\t")


def test_only_what_is_missing_or_stale_is_done_again(annotator, model, letters, tmp_path):
    everything = ["a.txt", "b.txt", "c.txt"]
    assert run(annotator, letters) == everything
    assert run(annotator, letters, threads=1) == []
    write(letters / "c.txt", "De går.\n")
    (tmp_path / "out/1901/a.conllu").unlink()
    assert run(annotator, letters) == ["a.txt", "c.txt"]
    write(tmp_path / "out/c.conllu", "")
    assert run(annotator, letters) == ["c.txt"]
    assert run(annotator, letters, confidence=True) == everything
    lexicon = write(tmp_path / "l.tsv", "vi\tjag\n")
    assert [run(annotator, letters, lexicon=lexicon) for _ in range(2)] == [everything, []]
    assert run(annotator, letters, lexicon=write(lexicon, "vi\tdu\n")) == everything
    other = write(tmp_path / "other.tar.gz", model.read_bytes() + b"\0")
    assert run(Annotator.load(other), letters, lexicon=lexicon) == everything
    assert len(results(tmp_path / "out")) == 3


def test_a_corrected_result_is_never_lost(annotator, letters, tmp_path):
    (tmp_path / "out").mkdir()
    write(tmp_path / "out/c.conllu", "gold")
    run(annotator, letters)
    write(tmp_path / "out/1901/a.conllu", "corrected")
    assert run(annotator, letters) == []
    run(annotator, letters, confidence=True)
    files = results(tmp_path / "out")
    assert (files["c.conllu.1.bak"], files["1901/a.conllu.1.bak"]) == ("gold", "corrected")
    assert len(files) == 5 and "UposProb" in files["1901/a.conllu"]


def test_a_bad_file_is_named_and_the_rest_are_done(annotator, letters, tmp_path):
    write(letters / "1901/a.txt", b"Vi\ng\xe5r")
    write(letters / "bad.conllu", DEV.read_bytes() + b"1\toops\n\n" + DEV.read_bytes())
    (letters / "broken.txt").symlink_to("nowhere")
    write(letters / "blocked.txt", "Hej")
    (tmp_path / "out/blocked.conllu").mkdir(parents=True)
    report = annotator.annotate_corpus(letters, output_dir=tmp_path / "out")
    names = [os.path.basename(path) for path in report.failed]
    assert names == ["a.txt", "bad.conllu", "blocked.txt", "broken.txt"]
    assert "a.txt:2: not UTF-8" in report.failed[str(letters / "1901/a.txt")]
    assert list(results(tmp_path / "out")) == ["1901/b.conllu", "c.conllu"]
    assert not list(tmp_path.rglob("*.part"))


def test_results_inside_the_input_are_not_read_as_input(annotator, letters):
    for _ in range(2):
        report = annotator.annotate_corpus(letters, output_dir=letters / "out")
    assert (report.annotated, len(report.up_to_date)) == ([], 3)
    shutil.rmtree(letters / "out")
    output = write(letters / "all.conllu", "")
    assert len(annotator.annotate_corpus(letters, output_file=output).annotated) == 3
    with pytest.raises(JointUDError, match="all.conllu: is an input"):
        annotator.annotate_corpus(letters, output_file=output)
    with pytest.raises(JointUDError, match="a folder of their own"):
        annotator.annotate_corpus(letters, output_dir=letters)


def test_output_never_replaces_what_the_job_reads(model, tmp_path):
    (tmp_path / "run").mkdir()
    copy = write(tmp_path / "run/model.tar.gz", model.read_bytes())
    lexicon, table = write(tmp_path / "l", "vi\tjag\n"), write(tmp_path / "t.tsv", "text\nHej\n")
    gold = write(tmp_path / "gold.conllu", DEV.read_bytes())
    (tmp_path / "link").symlink_to(copy)
    annotator = Annotator.load(tmp_path / "run", lexicon=lexicon)
    before = {file: file.read_bytes() for file in (copy, lexicon, table, gold)}
    outputs = [{"output_file": file} for file in (copy, tmp_path / "link", lexicon, table)]
    for output in [*outputs, {"output_dir": tmp_path}]:
        with pytest.raises(JointUDError, match="is an input of this command"):
            annotator.annotate_corpus([table, gold], **output)
    assert {file: file.read_bytes() for file in before} == before

import json
import re

import pytest
import torch
from helpers import (
    DEV,
    QUICK,
    TEST,
    allennlp,
    annotated,
    command,
    conllu,
    rows,
    train,
    weights,
    write,
)


def scores(tmp_path, *args):
    result = allennlp("evaluate", *args, "--output-file", tmp_path / "scores.json")
    assert result.returncode == 0, result.stderr
    return json.loads((tmp_path / "scores.json").read_text()), result.stdout


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_scores_are_the_official_scorers(model, tmp_path, raw):
    found, _ = scores(tmp_path, model, TEST, "--predictions-output-file", tmp_path / "out", *raw)
    table = command("udeval", "-v", TEST, tmp_path / "out").stdout
    official = {
        cells[0].strip(): cells[3] for cells in (r.split("|") for r in table.splitlines()[2:])
    }
    assert sum(score is not None for score in found.values()) == (13 if raw else 10)
    assert all(
        score is None or f"{score:.2f}" == official[name].strip() for name, score in found.items()
    )


def test_the_model_sees_only_the_forms(model, annotator, tmp_path):
    assert (
        scores(tmp_path, model, write(tmp_path / "own", annotated(annotator, TEST)))[0]["LAS"]
        == 100
    )
    assert scores(tmp_path, model, TEST)[0]["LAS"] < 100


def test_what_is_not_predicted_is_not_scored(paper_model, tmp_path):
    found, printed = scores(tmp_path, paper_model, DEV)
    assert [name for name, score in found.items() if score is not None] == [
        "UPOS",
        "UFeats",
        "Lemmas",
    ]
    assert "LAS           n/a" in printed
    assert 0 < scores(tmp_path, paper_model, DEV, "--raw")[0]["LAS"] < 100


def test_empty_gold_columns_and_unseen_labels(model, tmp_path):
    found, _ = scores(
        tmp_path,
        model,
        write(tmp_path / "g", conllu("Vi _ PRON _ Case=Abl, sover _ NEW _ Mood=Opt")),
    )
    assert (found["UPOS"], found["UFeats"], found["Lemmas"], found["LAS"]) == (50, 0, None, None)


@pytest.mark.parametrize("output", ["--output-file", "--predictions-output-file", "--report"])
def test_no_input_is_overwritten(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    names = ["model", "gold", "against", "lexicon", "udpipe", "weights-file"]
    for name in names:
        write(tmp_path / name, name)
    options = [word for name in names[2:] for word in (f"--{name}", name)]
    for name in names:
        result = allennlp("evaluate", "model", "gold", *options, output, tmp_path / name)
        assert "is an input" in result.stderr
        assert (tmp_path / name).read_text() == name


def test_a_model_may_be_a_folder_or_an_address(model, server, tmp_path, monkeypatch):
    folder, address = server
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("JOINTUD_UD_URL", address)
    (release := folder / "UD_Demo/raw/r2.2").mkdir(parents=True)
    write(release / TEST.name, TEST.read_bytes())
    copy = write(folder / "model.tar.gz", model.read_bytes())
    gold = f"ud:UD_Demo/{TEST.name}"
    compared, _ = scores(tmp_path, folder, gold, "--against", f"{address}/model.tar.gz")
    assert compared["systems"][0]["scores"]["LAS"] > 0 and not compared["sentences"]
    assert "is an input" in allennlp("evaluate", folder, TEST, "--report", copy).stderr


def test_other_weights_run_in_torch(demo_run, model, tmp_path):
    torch.save({name: 0 * value for name, value in weights(demo_run[0]).items()}, tmp_path / "zero")
    compared, _ = scores(
        tmp_path, model, TEST, "--weights-file", tmp_path / "zero", "--against", model
    )
    assert compared["differences"]["UPOS"]["value"] < -50


def test_a_key_of_misc_is_scored(tmp_path):
    gold = conllu(*["Eva _ PROPN _ _ _ _ _ NER=PER, sover _ VERB"] * 3)
    treebank, run = write(tmp_path / "gold", gold), tmp_path / "run"
    task = {"model.tasks": {"entities": {"type": "misc", "key": "NER"}}}
    train(run, "--treebank", treebank, **QUICK | task)
    other = write(tmp_path / "other", gold.replace("PER", "NEW", 1))
    found, printed = scores(tmp_path, run, other, "--predictions-output-file", tmp_path / "out")
    pairs = zip(rows(other.read_text()), rows((tmp_path / "out").read_text()), strict=True)
    assert 0 < found["NER"] == pytest.approx(100 * sum(a[9] == b[9] for a, b in pairs) / 6)
    assert re.search(rf"(?m)^NER +{found['NER']:.2f}", printed)
    assert scores(tmp_path, run, TEST)[0]["NER"] is None


def test_an_exported_model_needs_no_torch(model):
    result = command("allennlp", "evaluate", model, TEST, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert re.search(r"(?m)^LAS +[\d.]+ +[\d.]+ to [\d.]+$", result.stdout)
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "onnxruntime" in imported and not imported & {"torch", "allennlp"}


def test_two_models_are_compared_as_their_files_are(model, paper_model, tmp_path):
    files = [tmp_path / "first", tmp_path / "second"]
    scores(tmp_path, paper_model, TEST, "--raw", "--predictions-output-file", files[1])
    options = ["--raw", "--against", paper_model, "--predictions-output-file", files[0]]
    of_models, printed = scores(tmp_path, model, TEST, *options)
    assert f"B: {paper_model}" in printed and "They differ in" in printed
    allennlp("score", TEST, *files, "--output-file", tmp_path / "files.json")
    of_files = json.loads((tmp_path / "files.json").read_text())
    for metric in ("Tokens", "UPOS", "LAS"):
        assert of_models["differences"][metric] == of_files["differences"][metric]
    assert of_models["differences"]["UPOS"]["value"] != 0


def test_a_text_line_that_the_tokens_do_not_spell_is_named(model, tmp_path):
    gold = write(tmp_path / "g", "# text = Vi sover\n" + conllu("Vi, sov, gott"))
    error = allennlp("evaluate", model, gold, "--raw").stderr
    assert error.startswith(f"{gold}:4: the tokens do not spell the text")


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_the_report_shows_errors_as_text(model, tmp_path, raw):
    extra = conllu("<b>كتاب</b> <script> <i> _ <u>=1 0 root, 학교에 학교+에 NOUN _ _ 1 dep")
    gold = write(tmp_path / "g", extra + TEST.read_text("utf-8"))
    scores(tmp_path, model, gold, "--report", tmp_path / "r.html", *raw)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(
        part in page
        for part in ("Seen and ambiguous", "UPOS confusion", "Definite", "학교+에", 'dir="auto"')
    )
    assert "&lt;b&gt;كتاب" in page or raw
    assert not any(tag in page for tag in ("<script>", "<b>", "<i>", "<u>"))
    assert not re.search(r"""(src|href)=["']?[^"'#]""", page)

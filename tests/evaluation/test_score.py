"""`allennlp score`, and the report that it shares with `allennlp evaluate`."""

import json
import re
from html import unescape
from unicodedata import normalize

import pytest
from helpers import allennlp, command, conllu, write

GOLD = conllu(
    "Vi vi PRON _ _ 2 nsubj:pass, sågs se VERB _ Voice=Pass|Own=1 0 root, där där ADV _ _ 2 advmod",
    "t.ex. t.ex. ADV _ _ 2 advmod, hon hon PRON _ _ 0 root",
    "Hej hej INTJ _ _ 0 root",
)
WRONG_RELATION = GOLD.replace("2\tadvmod", "2\tobl", 1)
WRONG_SPLIT = GOLD.split("\n\n")[0] + "\n\n"
WRONG_SPLIT += conllu(
    "t.ex t.ex ADV _ _ 3 advmod, . . PUNCT _ _ 1 punct, hon hon PRON _ _ 0 root, "
    "Hej hej INTJ _ _ 3 discourse"
)


@pytest.fixture
def score(tmp_path, monkeypatch):
    """Runs the command on files `gold`, `a` and `b`, and adds its JSON and its page."""
    monkeypatch.chdir(tmp_path)

    def run(*texts, options=()):
        names = [write(tmp_path / n, t).name for n, t in zip(["gold", *"ab"], texts, strict=False)]
        result = allennlp("score", *names, "--output-file", "out", "--report", "page", *options)
        if result.returncode == 0:
            result.json = json.loads((tmp_path / "out").read_bytes())
            result.page = (tmp_path / "page").read_text("utf-8")
        return result

    return run


def section(page, name):
    """The rows of a section's tables, as lists of text."""
    html = page.split(f'<h2 id="{name}">')[1].split("<h2")[0]
    return [
        [unescape(re.sub("<.*?>", "", cell)).strip() for cell in re.split("<t[dh]\\b.*?>", row)[1:]]
        for row in re.findall("<tr>(.*?)</tr>", html, re.DOTALL)
    ]


def test_it_is_listed_and_needs_no_torch(tmp_path):
    assert re.search(r"(?m)^ +score +Score CoNLL-U", allennlp("--help").stdout)
    gold = write(tmp_path / "gold", GOLD)
    arguments = ["score", gold, "-", gold, "--report", tmp_path / "page", "--train", gold]
    result = command("allennlp", *arguments, input=GOLD, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "They differ in 0 of 3 sentences" in result.stdout
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "udtools" in imported and not imported & {"torch", "allennlp", "matplotlib"}


def test_what_a_tool_leaves_out_is_not_scored(score):
    tags_only = re.sub(r"(?m)^(\d\t\S+)\t\S+(\t\S+).*", r"\1\t_\2" + "\t_" * 6, GOLD)
    result = score(GOLD, tags_only)
    scored = [metric for metric, value in result.json.items() if value is not None]
    assert scored == ["Tokens", "Sentences", "Words", "UPOS"]
    assert 'id="confusion"' in result.page and 'id="relations"' not in result.page
    assert list(score(GOLD, GOLD, tags_only).json["differences"]) == scored


@pytest.mark.parametrize(
    ("old", "new"), [("2\tnsubj", "0\tnsubj"), ("2\tnsubj", "_\tnsubj"), ("0\troot", "_\troot")]
)
def test_a_second_root_or_a_missing_head_is_one_wrong_arc(score, old, new):
    result = score(GOLD, GOLD.replace(old, new, 1))
    assert result.json["UAS"] == pytest.approx(500 / 6)
    assert section(result.page, "kinds")[1][-1] == "83.33"


def test_a_gold_file_with_some_trees_missing_says_so(score):
    result = score(GOLD.replace("2\tadvmod", "_\t_", 1), GOLD)
    assert result.json["LAS"] is None and "gold:3: this gold word has no HEAD" in result.stderr


def test_a_file_as_people_save_it_scores_the_same(score):
    saved = "\ufeff# tool = x\n\n" + normalize("NFD", GOLD).rstrip().replace("\n", "\r\n")
    assert score(GOLD, saved).json == score(GOLD, GOLD).json
    assert score(GOLD, GOLD.replace("Own=1", "Own")).json["UFeats"] == 100


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (GOLD.replace("2\thon", "2\than"), 'a:6: the file has "han" where gold:6 has "hon"'),
        (GOLD[: GOLD.index("1\tHej")], 'a:6: the file ends where gold:8 has "Hej"'),
        (GOLD + GOLD, 'a:10: the file has "Vi sågs där" where gold:8 ends'),
        (GOLD.replace("0\troot", "1\troot", 1), "a:1: the heads form a cycle"),
        (GOLD.replace("0\troot", "9\troot", 1), "a:2: HEAD 9 is out of range"),
        (GOLD.replace("3\tdär", "3\t "), "a:3: FORM is only white space"),
        ("# nothing\n", "a: the file has no sentences"),
    ],
)
def test_bad_input_gets_one_line_with_its_place(score, system, message):
    result = score(GOLD, system)
    assert result.stderr.startswith(message) and result.stderr.count("\n") == 1


@pytest.mark.parametrize("victim", ["gold", "a", "b"])
def test_no_input_is_overwritten(score, tmp_path, victim):
    assert "is an input" in score(GOLD, GOLD, GOLD, options=["--report", victim]).stderr
    assert (tmp_path / victim).read_text("utf-8") == GOLD


def test_outputs_that_cannot_be_written_are_refused_before_any_work(score, tmp_path):
    assert "two outputs" in score(GOLD, GOLD, options=["--report", "./out"]).stderr
    assert "folder that exists" in score(GOLD, GOLD, options=["--report", "no/page"]).stderr
    assert not (tmp_path / "out").exists()


def test_two_systems_get_differences_and_the_sentences_behind_them(score):
    result = score(GOLD, WRONG_RELATION, WRONG_SPLIT)
    first, second = (system["scores"]["LAS"] for system in result.json["systems"])
    assert (first, second) == pytest.approx((500 / 6, 800 / 13))
    assert result.json["differences"]["LAS"]["value"] == pytest.approx(first - second)
    assert result.json["sentences"] == [
        {"line": 5, "right": [2, 0]},
        {"line": 1, "right": [0, 1]},
        {"line": 8, "right": [1, 0]},
    ]
    assert "They differ in 3 of 3 sentences: A is better in 2, and B in 1." in result.stdout
    assert re.search(r"(?m)^5 +2 +0  t.ex. hon$", result.stdout)
    rows = section(result.page, "differing")
    assert ["1", "t.ex.", "FORM", "t.ex.", "t.ex.", "(split differently)"] in rows
    assert ["2", "hon", "Sentence end", "yes", "yes", "no"] in rows
    right, wrong = "advmod of sågs (-1)", "obl of sågs (-1)"
    assert ["3", "där", "Arc", right, wrong, right] in rows


def test_the_report_ignores_what_the_scores_ignore(score):
    result = score(GOLD, GOLD.replace("nsubj:pass", "nsubj").replace("Own=1", "Own=2"))
    assert (result.json["LAS"], result.json["UFeats"]) == (100, 100)
    assert section(result.page, "kinds")[1] == ["All", "6", *["100.00"] * 5]
    assert ["nsubj", "1", "1", "100.00", "100.00"] in section(result.page, "relations")
    assert ["Own", "1", "83.33", "0.00", "0.00"] in section(result.page, "features")
    assert 'id="confused_relations"' not in result.page and 'id="wrong_trees"' not in result.page


def test_the_report_analyses_trees(score):
    page = score(GOLD, WRONG_RELATION.replace("2\tnsubj", "3\tnsubj")).page
    assert ["advmod", "2", "1", "100.00", "50.00"] in section(page, "relations")
    assert ["obl", "0", "1", "0.00", "n/a"] in section(page, "relations")
    assert section(page, "confused_relations")[1] == [
        "1",
        "advmod",
        "obl",
        "right",
        "1 Vi sågs där",
    ]
    assert section(page, "arc_lengths")[1:] == [
        ["Root", "3", "3", "100.00", "100.00"],
        ["1", "3", "2", "100.00", "66.67"],
        ["2", "0", "1", "0.00", "n/a"],
    ]
    assert section(page, "sentence_lengths")[1][-2:] == ["83.33", "66.67"]
    assert "2 of 3 wrong" in page
    assert (page.count("<svg"), page.count('class="arc marked"')) == (2, 4)


def test_the_report_lists_segmentation_errors(score):
    page = score(GOLD, WRONG_SPLIT).page
    assert section(page, "segmentation")[1][:3] == ["1", "t.ex.", "t.ex · ."]
    assert "were missed: 1" in page and "t.ex. <mark>hon</mark> Hej" in page
    assert "does not have: 1" in score(WRONG_SPLIT, GOLD).page
    multiword = "1-2\tdu" + "\t_" * 8 + "\n" + conllu("de, le")
    assert section(score(multiword, conllu("du")).page, "segmentation")[1][1] == "du (de + le)"


def test_the_training_file_tells_seen_words_from_unseen(score, tmp_path):
    train = write(tmp_path / "train", conllu("Vi vi PRON, där där ADV, där där SCONJ"))
    rows = section(score(GOLD, WRONG_RELATION, options=["--train", train]).page, "kinds")
    assert [(row[1], row[-1]) for row in rows[2:]] == [
        ("2", "50.00"),
        ("1", "0.00"),
        ("4", "100.00"),
    ]


def test_a_files_text_stays_text(score):
    gold = conllu("<b>\x1b[1m <i> <u> _ <s>=1 0 <q>, <em>x a N _ _ 1 <a>, y")
    gold = gold.replace("y\t_\t_\t_\t_\t_", "y\t_\t_\t_\t_\t1")
    first = conllu("<b>\x1b[1m <p1> <p2> _ <s>=2 0 <p3>", "<em> a N _ _ 0 b, x a N _ _ 1 b, y")
    result = score(gold, first, gold)
    assert "&lt;b&gt;" in result.page and "\x1b" not in result.stdout
    assert not re.search(r"<(b|i|u|s|q|a|em|p\d)>", result.page)

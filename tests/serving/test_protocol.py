import io
import json
import re
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import httpx
import pandas
import pytest
from helpers import FIXTURES, TEST, annotated, conllu, rows
from udapi.core.document import Document
from udapi.core.root import Root
from udapi.tool.udpipeonline import UDPipeOnline

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.serving.models import ServedModel, choose_model, load_models

ALL_STEPS = {"tokenizer": "", "tagger": "", "parser": ""}
SAMPLE = FIXTURES / "sample.txt"
TWO_SENTENCES = "Hunden jagade katten. Morfar har köpt en ny såg."


def result(client, data, **parameters):
    reply = client.post("/process", data={"data": data, **parameters})
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]


@pytest.fixture
def udapi(client):
    return UDPipeOnline("demo", server=client.url)


def tree_of(text):
    root = Root()
    root.text = text
    return root


def test_udapi_lists_models_and_segments(udapi):
    assert udapi.list_models() == ["demo-small"]
    assert udapi.segment_text(TWO_SENTENCES) == [
        "Hunden jagade katten.",
        "Morfar har köpt en ny såg.",
    ]


def test_udapi_tags_and_parses_given_words(udapi, annotator):
    forms, root = ["Hunden", "såg", "10\xa0000", "#", "_", "katter", "."], Root()
    for form in forms:
        root.create_child(form=form)
    udapi.tag_parse_tree(root)
    expected = annotator.annotate([form.replace("\xa0", " ") for form in forms])
    assert [(n.lemma, n.upos, n.parent.ord, n.deprel) for n in root.descendants] == [
        (word["lemma"], word["upos"], word["head"], word["deprel"]) for word in expected
    ]


def test_udapi_tokenizes_a_tree_and_a_document(udapi):
    assert len(udapi.tokenize_tag_parse_tree(tree_of(TWO_SENTENCES))) == 1
    assert len(udapi.tokenize_tag_parse_tree(tree_of(TWO_SENTENCES), resegment=True)) == 2
    document = Document()
    for text in ("Hunden sover.", "Katten såg oss."):
        document.create_bundle().add_tree(tree_of(text))
    udapi.process_document(document, ranges=True)
    katten = list(document.nodes)[3]
    assert (katten.form, katten.upos, katten.misc["TokenRange"]) == ("Katten", "NOUN", "14:20")


def test_every_way_of_sending_gives_what_the_annotator_gives(client, udapi, annotator):
    text = SAMPLE.read_text()
    parameters = {"data": text, **ALL_STEPS}
    replies = [
        client.get("/process", params=parameters),
        client.post("/process?tokenizer&tagger&parser&data=overridden", data={"data": text}),
        client.post("/process", data=ALL_STEPS, files={"data": b"\xef\xbb\xbf" + text.encode()}),
        client.post("/process?tokenizer&tagger&parser", files={"data": (None, text)}),
    ]
    first = replies[0].json()
    assert all(reply.json() == first for reply in replies)
    assert first["model"] == "demo-small"
    assert re.match(
        "# generator = JointUD .*\n# udpipe_model = demo-small\n# udpipe_model_licence = CC0\n",
        first["result"],
    )
    expected = rows(annotated(annotator, SAMPLE))
    assert rows(first["result"]) == expected
    with_crlf = rows(udapi.perform_request(parameters))
    assert [row[:9] for row in with_crlf] == [row[:9] for row in expected]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_uploads_a_file(client, annotator):
    fields = [f"-Fdata=@{SAMPLE}", "-Ftokenizer=", "-Ftagger=", "-Fparser="]
    reply = subprocess.check_output(["curl", "-sf", *fields, f"{client.url}/process"])
    assert rows(json.loads(reply)["result"]) == rows(annotated(annotator, SAMPLE))


def test_a_reply_made_in_several_turns_is_whole(client, annotator, monkeypatch):
    monkeypatch.setattr("jointud_plugin.serving.protocol._ROWS_A_TURN", 50)
    monkeypatch.setattr("jointud_plugin.serving.protocol._BYTES_A_PIECE", 500)
    crlf = TEST.read_text().replace("\n", "\r\n")
    assert result(client, crlf, tagger="", parser="", output="conllu=v2") == annotated(
        annotator, TEST
    )
    table = result(client, crlf, output="tsv")
    forms = pandas.read_csv(io.StringIO(table), sep="\t", keep_default_na=False)["form"]
    assert list(forms) == [row[1] for row in rows(TEST.read_text())]
    corpus = ElementTree.fromstring(result(client, crlf, output="matxin"))
    assert len(corpus.findall(".//NODE")) == len(forms)


def test_only_the_steps_asked_for_change_the_input(client):
    given = conllu("Hunden l X x F=f 0 d, sover l X x F=f 1 d")
    assert rows(result(client, given)) == rows(given)
    tagged = rows(result(client, given, tagger="", confidence=""))[0]
    assert (tagged[2:4], tagged[6:8]) == (["hund", "NOUN"], ["0", "d"])
    assert "UposProb" in tagged[9] and "HeadProb" not in tagged[9]
    assert rows(result(client, given, parser=""))[0][2:8] == ["l", "X", "x", "F=f", "2", "nsubj"]


def test_spacing_and_ranges_are_those_of_the_text_as_sent(client):
    text = " Hunden\xa0 sa\u030ag\r\n\r\nkatten\u2003 \\u0041."
    assert result(client, text, tokenizer="", output="plaintext") == text
    for row in rows(result(client, text, tokenizer="ranges;normalized_spaces")):
        start, end = map(int, re.search(r"TokenRange=(\d+):(\d+)", row[9]).groups())
        assert text[start:end] == row[1] and "Spaces" not in row[9]


@pytest.mark.parametrize(
    "data, parameters, expected",
    [
        (
            "a\tX\r\nb c\r\n\r\nd\r\n",
            {"input": "vertical", "output": "horizontal"},
            "a b\xa0c\nd\n",
        ),
        ("a b\n\nc", {"input": "horizontal", "output": "vertical=paragraphs"}, "a\nb\n\n\nc\n\n"),
        ("Hej, du.", {"input": "generic_tokenizer", "output": "horizontal"}, "Hej , du .\n"),
        (" \n", ALL_STEPS, ""),
        (conllu(r"a _ _ _ _ _ _ _ SpacesAfter=\uD800"), {"output": "plaintext"}, r"a\uD800"),
    ],
)
def test_formats(client, data, parameters, expected):
    assert result(client, data, **parameters) == expected


@pytest.mark.parametrize(
    "request_options, cause",
    [
        ({"data": {"tagger": ""}}, "data: the parameter is missing"),
        ({"data": {"data": "a", "model": "fr"}}, "the models are demo-small"),
        ({"data": {"data": "a", "output": "pdf"}}, "output: 'pdf' is not one of conllu"),
        ({"data": {"data": "a", "input": "pdf"}}, "input: 'pdf' is not one of conllu"),
        ({"data": {"data": "a", "tokenizer": "range"}}, "tokenizer: 'range' is not one of"),
        ({"data": {"data": "Hunden sover."}}, "raw text needs the parameter tokenizer"),
        ({"data": {"data": "# a\n1\tb\n"}}, "data:2: 2 columns"),
        ({"data": {"data": "a " * 1001, "input": "horizontal"}}, "limit of 1,000"),
        ({"data": {"data": ["a", "b"]}}, "more than once"),
        ({"data": {"data": "a\0"}}, "data:1: a NUL"),
        ({"files": {"data": "a\nså".encode("latin-1")}}, "data:2: not UTF-8"),
        ({"params": {f"p{number}": "" for number in range(101)}}, "more than 100 parameters"),
        ({"json": {"data": "a"}}, "Content-Type must be"),
        ({"content": "x", "headers": {"Content-Type": "multipart/form-data"}}, "not valid"),
        (
            {
                "content": '--b\r\nContent-Disposition: form-data; name="data"\r\n\r\ncut sh',
                "headers": {"Content-Type": "multipart/form-data; boundary=b"},
            },
            "last boundary is missing",
        ),
    ],
)
def test_bad_input_gets_its_cause_in_plain_text(client, request_options, cause):
    reply = client.post("/process", **request_options)
    assert (reply.status_code, reply.headers["content-type"]) == (400, "text/plain; charset=utf-8")
    assert cause in reply.text


def test_health_models_and_description(client):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.post("/models").json() == {
        "models": {"demo-small": ["tokenizer", "tagger", "parser"]},
        "default_model": "demo-small",
    }
    operations = client.get("/openapi.json").json()["paths"]["/process"]
    assert "tokenizer" in [parameter["name"] for parameter in operations["get"]["parameters"]]
    assert "multipart/form-data" in operations["post"]["requestBody"]["content"]
    assert (client.get("/docs").status_code, client.get("/docs").text) == (404, "Not Found\n")


def test_the_papers_model_parses_what_it_tokenizes(serve, paper_model):
    client = serve([ServedModel("paper", Annotator.load(paper_model))])
    assert "root" in [row[7] for row in rows(result(client, "Hunden sover.", **ALL_STEPS))]
    assert rows(result(client, "Hunden sover.", tokenizer=""))[0][2:9] == ["_"] * 7
    reply = client.post("/process", data={"data": "Hej", "input": "horizontal", "parser": ""})
    assert reply.status_code == 400 and "only what it has tokenized" in reply.text


@pytest.mark.parametrize(
    "wanted, name",
    [
        ("", "a"),
        ("swedish", "swedish"),
        ("swedish-lines-ud-2.12-230717", "a"),
        ("swedish-talbanken", "swedish"),
        ("ell", "greek-gdt"),
        ("gre", "greek-gdt"),
        ("grc", "c"),
    ],
)
def test_models_answer_to_udpipes_names(wanted, name):
    models = [
        ServedModel("a", None, ["UD_Swedish-LinES"]),
        ServedModel("swedish", None, ["UD_Swedish-Talbanken"]),
        ServedModel("greek-gdt", None),
        ServedModel("c", None, ["UD_Ancient_Greek-PROIEL"]),
    ]
    assert choose_model(models, wanted).name == name


def test_a_treebanks_name_chooses_its_style(model):
    annotator, treebanks = Annotator.load(model), ["Swedish-LinES", "Swedish-Talbanken"]
    annotator.network.scheme.styles[:] = treebanks
    chosen = choose_model([ServedModel("both", annotator, treebanks)], "swedish-talbanken-ud-2.12")
    assert (chosen.name, chosen.annotator.options["style"]) == ("both", "Swedish-Talbanken")


def test_two_models_of_one_name_are_refused():
    with pytest.raises(JointUDError, match="both be called sv; write NAME=MODEL"):
        load_models(["runs/sv/model.tar.gz", "hf://owner/sv@main"])


def test_the_command_serves_on_loopback_without_torch_and_logs_no_text(model):
    program = (
        "import sys; sys.modules.update(torch=None);"
        "from jointud_plugin.commands.jointud import main; main()"
    )
    arguments = [sys.executable, "-c", program, "serve", model, f"other={model}", "--port", "0"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as p:
        try:
            line = p.stderr.readline()
            url = re.match(r"Serving run, other at (http://127\.0\.0\.1:\d+) ", line)[1]
            reply = httpx.get(f"{url}/process?data=hemlig&tokenizer&model=other", trust_env=False)
        finally:
            p.send_signal(signal.SIGINT)
        assert reply.json()["model"] == "other"
        assert p.communicate() == ("", "")

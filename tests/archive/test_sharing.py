"""Models by URL and on the Hugging Face Hub, against servers on loopback."""

import base64
import hashlib
import http.server
import json
import re
import shutil
import tarfile
import threading

import pytest
from helpers import FIXTURES, ROOT, allennlp, annotated, command, repack, write
from huggingface_hub import ModelCard, constants

from jointud_plugin import Annotator, JointUDError, archive
from jointud_plugin.archive.facts import Treebank, describe, read_facts

MODELS = ROOT / "tests/released/0.1.0/models"
TINY, PAPER = MODELS / "tiny/model.tar.gz", MODELS / "tiny_paper/model.tar.gz"
GOLD = FIXTURES / "sv_demo-ud-test.conllu"
TOKEN = "hf_test"
RECORD = {
    "treebanks": [{"name": "Demo|<b>\x1b", "licence": "CC BY 4.0", "words": 1200, "sentences": 90}],
    "teachers": ["big.tar.gz"],
    "model_labelled_words": 50000,
    "dev_scores": {"upos": 96.1},
    "columns": ["lemma", "upos"],
}


class HubHandler(http.server.BaseHTTPRequestHandler):
    """As much of the hub's protocol as uploading and downloading use, Git LFS included."""

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_GET(self):
        hub = self.server
        if not (asked := re.match(r"/(.+)/resolve/(.+)/(.+)", self.path)):
            return self.answer(401)
        name, revision, file = asked.groups()
        if name not in hub.commits:
            return self.answer(404, X_Error_Code="RepoNotFound")
        commit = list(hub.commits[name])[-1] if revision == "main" else revision
        if commit not in hub.commits[name]:
            return self.answer(404, X_Error_Code="RevisionNotFound")
        if (data := hub.commits[name][commit].get(file)) is None:
            return self.answer(404, X_Error_Code="EntryNotFound")
        hub.downloads += self.command == "GET"
        return self.answer(200, data, ETag=hashlib.sha256(data).hexdigest(), X_Repo_Commit=commit)

    do_HEAD = do_GET

    def do_PUT(self):
        self.server.large_files[self.path[1:]] = self.body()
        self.answer(200)

    def do_POST(self):
        hub, body = self.server, self.body()
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401)
        if self.path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization'] or 'me'}/{request['name']}"
            hub.commits.setdefault(name, {"0" * 40: {}})
            hub.private.setdefault(
                name, request.get("private") or request.get("visibility") == "private"
            )
            return self.answer(200, {"url": f"{hub.address}/{name}"})
        if "/preupload/" in self.path:
            modes = {"README.md": "regular", "model.tar.gz": "lfs"}
            files = [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]
            return self.answer(200, {"files": files})
        if self.path.endswith("/objects/batch"):
            [file] = json.loads(body)["objects"]
            file["actions"] = {"upload": {"href": f"{hub.address}/{file['oid']}"}}
            return self.answer(200, {"objects": [file]})
        if commit := re.match(r"/api/models/(.+)/commit/main", self.path):
            return self.answer(200, self.commit(commit[1], body))
        return self.answer(200, {})

    def commit(self, name, body):
        files, oid = {}, hashlib.sha1(body).hexdigest()
        for line in map(json.loads, body.splitlines()):
            file = line["value"]
            if line["key"] == "file":
                files[file["path"]] = base64.b64decode(file["content"])
            elif line["key"] == "lfsFile":
                files[file["path"]] = self.server.large_files[file["oid"]]
        self.server.commits[name][oid] = files
        return {"commitUrl": f"{self.server.address}/{name}/commit/{oid}", "commitOid": oid}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as running:
        address = running.address = f"http://127.0.0.1:{running.server_port}"
        running.commits, running.private, running.large_files, running.downloads = {}, {}, {}, 0
        # The library has read its environment already.
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def push(*args):
    result = allennlp("push-to-hf", *args)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def newest(hub, name):
    return list(hub.commits[name].values())[-1]


def test_a_pushed_model_is_fetched_once_and_then_works_offline(hub, tmp_path):
    assert push("-s", TINY.parent, "-n", "sv").startswith("hf://me/sv@")
    expected = annotated(Annotator.load(TINY), GOLD)
    assert annotated(Annotator.load("hf://me/sv"), GOLD) == expected
    assert (
        allennlp("evaluate", "hf://me/sv", GOLD).stdout == allennlp("evaluate", TINY, GOLD).stdout
    )
    allennlp("predict", "hf://me/sv", GOLD, "--output-file", output := tmp_path / "out.conllu")
    assert output.read_text("utf-8") == expected
    assert hub.downloads == 1
    hub.shutdown()
    hub.server_close()
    assert annotated(Annotator.load("hf://me/sv"), GOLD) == expected


def test_a_name_follows_new_pushes_and_a_revision_does_not(hub):
    first = push("-a", TINY, "-n", "sv", "-o", "lab")
    assert "head" in read_facts("hf://lab/sv").columns
    push("-a", PAPER, "-n", "lab/sv")
    assert "head" not in read_facts("hf://lab/sv").columns
    assert "head" in read_facts(first).columns


def test_a_new_repository_is_private_unless_asked(hub):
    push("-a", TINY, "-n", "closed")
    push("-a", TINY, "-n", "open", "--public")
    assert hub.private == {"me/closed": True, "me/open": False}


def test_the_card_gives_the_facts_as_text_and_keeps_what_its_owner_wrote(hub, tmp_path):
    model = repack(
        TINY, tmp_path / "m.tar.gz", **{"jointud/training.json": json.dumps(RECORD).encode()}
    )
    push("-a", model, "-n", "sv")
    card = newest(hub, "me/sv")["README.md"].decode()
    for fact in (r"Demo\|\<b\>", "CC BY 4.0", "LEMMA, UPOS", "UPOS 96.10", "annotate hf://me/sv "):
        assert fact in card
    edited = card.replace("---\n", "---\nlanguage: sv\n", 1) + "\n\nPlease cite us."
    newest(hub, "me/sv")["README.md"] = edited.encode()
    hub.commits["me/sv"]["1" * 40] = newest(hub, "me/sv")
    push("-a", PAPER, "-n", "sv")
    card = ModelCard(newest(hub, "me/sv")["README.md"].decode())
    assert card.data.language == "sv" and "jointud" in card.data.tags
    assert "Please cite us." in card.text and "96.10" not in card.text
    assert card.text.count("How to use it") == 1


def test_a_pushed_model_says_nothing_of_its_makers_machine(hub, tmp_path):
    def with_places(data):
        config = json.loads(data)
        config["train_data_path"] = "/home/secret/UD_Swedish-LinES/train.conllu"
        config["validation_data_path"] = r"C:\Users\secret\dev.conllu"
        config["from_model"] = "https://me:secret@127.0.0.1/m.tar.gz?key=secret"
        return json.dumps(config).encode()

    push("-a", repack(PAPER, tmp_path / "m.tar.gz", **{"config.json": with_places}), "-n", "sv")
    assert b"secret" not in archive.read_archive("hf://me/sv")["config.json"]
    with tarfile.open(archive.locate("hf://me/sv")) as pushed:
        assert {(member.uname, member.mtime) for member in pushed} == {("", 0)}
    assert read_facts("hf://me/sv").treebanks == [Treebank("Swedish-LinES")]
    assert "lemma" in Annotator.load("hf://me/sv").columns


@pytest.mark.parametrize(
    "name, message",
    [
        ("hf://me", "is named hf://OWNER/REPO"),
        ("hf://me/none", "no such repository"),
        ("hf://me/empty@v2", "no such revision"),
        ("hf://me/empty", "not a JointUD model"),
    ],
)
def test_a_wrong_name_gets_its_cause(hub, name, message):
    hub.commits["me/empty"] = {"0" * 40: {}}
    with pytest.raises(JointUDError, match=f"^{name}: .*{message}"):
        Annotator.load(name)


def test_nothing_is_pushed_without_a_login_or_a_model(hub, monkeypatch):
    assert "not a model archive" in allennlp("push-to-hf", "-a", GOLD, "-n", "sv").stderr
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    result = allennlp("push-to-hf", "-a", TINY, "-n", "sv")
    assert result.returncode and "hf auth login" in result.stderr and not hub.commits


def test_a_url_is_fetched_once_but_a_bad_download_is_not_kept(server, tmp_path, monkeypatch):
    monkeypatch.setattr("jointud_plugin.ud.downloads.cache_folder", lambda: tmp_path / "cache")
    folder, address = server
    url, served = f"{address}/m.tar.gz?key=secret", write(folder / "m.tar.gz", "<h1>Log in</h1>")
    with pytest.raises(JointUDError, match=f"^{address}/m.tar.gz: damaged"):
        Annotator.load(url)
    shutil.copy(TINY, served)
    expected = annotated(Annotator.load(url), GOLD)
    served.unlink()
    assert annotated(Annotator.load(url), GOLD) == expected == annotated(Annotator.load(TINY), GOLD)


@pytest.mark.parametrize("model", [TINY, PAPER], ids=["tiny", "paper"])
def test_the_facts_of_format_1_are_deduced(model):
    facts = read_facts(model)
    assert facts.columns == list(Annotator.load(model).columns)
    assert facts.needs_torch == (model == PAPER) and facts.splits_text
    assert facts.treebanks == [Treebank("sv_demo-ud-train.conllu")]


def test_a_column_that_format_1_did_not_learn_is_not_listed(tmp_path):
    model = repack(TINY, tmp_path / "m.tar.gz", **{"vocabulary/xpos_tags.txt": b'"_"\n'})
    assert ("Columns", "LEMMA, UPOS, FEATS, HEAD, DEPREL") in describe(read_facts(model))


def test_info_prints_the_facts(tmp_path):
    model = repack(
        TINY, tmp_path / "m.tar.gz", **{"jointud/training.json": json.dumps(RECORD).encode()}
    )
    assert command("jointud", "info", model).stdout.splitlines()[:4] == [
        "Columns:    LEMMA, UPOS",
        "Treebank:   Demo|<b>  (1,200 words in 90 sentences; licence: CC BY 4.0)",
        "Taught by:  big.tar.gz (50,000 model-labelled words)",
        "Dev scores: UPOS 96.10 (accuracy on gold tokens)",
    ]

import os

os.environ.update(
    OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1", TQDM_DISABLE="1", CUDA_VISIBLE_DEVICES=""
)
for variable in ("UD_HOME", "JOINTUD_CACHE"):
    os.environ.pop(variable, None)

import functools  # noqa: E402
import http.server  # noqa: E402
import json  # noqa: E402
import shutil  # noqa: E402
import threading  # noqa: E402
from pathlib import Path  # noqa: E402
from types import SimpleNamespace  # noqa: E402
from unittest import mock  # noqa: E402

import pytest  # noqa: E402
from filelock import FileLock  # noqa: E402
from helpers import EXPERIMENTS, FIXTURES, train  # noqa: E402
from hypothesis import settings  # noqa: E402

from jointud_plugin import Annotator  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_torch_thread():
    """An Annotator would give torch every core, and its threads would spin against other tests."""
    with mock.patch("torch.set_num_threads"):
        yield


@pytest.fixture(scope="session")
def train_once(tmp_path_factory):
    """Trains a named run for all workers. With JOINTUD_TEST_RUNS set, later sessions reuse it."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    shared = Path(os.environ.get("JOINTUD_TEST_RUNS", shared))

    def trained(name, *args, **options):
        (home := shared / name).mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            if not (record := home / "result.json").exists():
                shutil.rmtree(home / "run", ignore_errors=True)
                record.write_text(json.dumps(vars(train(home / "run", *args, **options))))
        return home / "run", SimpleNamespace(**json.loads(record.read_text()))

    return trained


@pytest.fixture(scope="session")
def demo_run(train_once):
    return train_once("demo")


@pytest.fixture(scope="session")
def model(demo_run):
    """The demo's archive: every column, a tokenizer and exported graphs."""
    return demo_run[0] / "model.tar.gz"


@pytest.fixture(scope="session")
def annotator(model):
    return Annotator.load(model)


@pytest.fixture(scope="session")
def paper_model(train_once):
    """The paper's network, with UDPipe's tokenizer, tagger and parser."""
    udpipe = {
        "parser": True,
        "multiword_context": False,
        "tokenizer_options": "epochs=1",
        "tagger_options": "iterations=2",
        "parser_options": "iterations=2;hidden_layer=30",
    }
    changes = {"udpipe": udpipe, "trainer.num_epochs": 8, "trainer.optimizer.lr": 0.005}
    folder, _ = train_once(
        "paper", "--treebank", FIXTURES, experiment=EXPERIMENTS / "sv_lines.jsonnet", **changes
    )
    return folder / "model.tar.gz"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the address at which it is served on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()

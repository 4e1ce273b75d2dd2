import contextlib
import threading

import httpx
import pytest

from jointud_plugin.serving.app import create_app
from jointud_plugin.serving.models import ServedModel
from jointud_plugin.serving.running import listen, make_server, url_of


@contextlib.contextmanager
def running(models, **options):
    """A client of a real server on loopback."""
    server = make_server(create_app(models, **options))
    with listen("127.0.0.1", 0) as listener, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = url_of(listener)
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as client:
                client.url = url
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="package")
def served(annotator):
    return ServedModel("demo-small", annotator, ["UD_Swedish-Demo"], "CC0")


@pytest.fixture(scope="package")
def client(served):
    with running([served]) as client:
        yield client


@pytest.fixture
def serve(served):
    """Starts a server with other models or options."""
    with contextlib.ExitStack() as servers:
        yield lambda models=(served,), **options: servers.enter_context(running(models, **options))

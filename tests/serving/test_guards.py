import contextlib
import socket
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from jointud_plugin.serving import protocol
from jointud_plugin.serving.admission import Limits

SMALL = {"data": "Hunden sover.", "tokenizer": ""}
LARGE = {"data": "Hunden sover. " * 20, "tokenizer": ""}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
OTHER = "https://other.example"


@contextlib.contextmanager
def begun_request(client, length, body=b""):
    """A connection on which a POST has been announced, with as much as `body` of it."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        head = (
            f"POST /process HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
            f"Content-Type: {FORM['Content-Type']}\r\n\r\n"
        )
        connection.sendall(head.encode() + body)
        yield connection


def test_a_large_body_is_refused_before_it_is_sent(client):
    with begun_request(client, 4_000_001) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_reads_only_after_sending_sees_the_limit(client):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(f"{client.url}/process", b"a" * 20_000_000)
    assert refusal.value.code == 413 and b"limit of 4 MB" in refusal.value.read()


def test_a_body_in_chunks_is_held_to_the_limit(client):
    def post(*chunks):
        return client.post("/process", content=iter(chunks), headers=FORM).status_code

    assert post(b"tokenizer&da", b"ta=Hej") == 200
    assert post(*[b"a" * 1_000_000] * 5) == 413


def test_a_stalled_upload_gives_up_its_room(serve):
    client = serve(limits=Limits(small_requests=1, transfer_seconds=0.3))
    with begun_request(client, 100) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    statuses = (client.post("/process", data=SMALL).status_code for _ in range(100))
    assert 200 in statuses


@pytest.fixture
def held(monkeypatch):
    """Holds up the work on large requests, which `pause` or block, until `release` is set."""
    state = SimpleNamespace(
        started=threading.Event(), release=threading.Event(), ended=threading.Event(), pause=False
    )
    process = protocol.process

    def held_process(models, parameters):
        if parameters["data"] == LARGE["data"]:
            state.started.set()
            try:
                while not state.release.wait(0.01):
                    if state.pause:
                        yield
            finally:
                state.ended.set()
        return (yield from process(models, parameters))

    monkeypatch.setattr(protocol, "process", held_process)
    yield state
    state.release.set()


def test_a_large_request_holds_up_no_small_one_and_overload_gets_503(serve, held):
    client = serve(limits=Limits(400, small_bytes=100, large_requests=1), threads=1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/process", data=LARGE)
        try:
            assert held.started.wait(60)
            assert client.post("/process", data=SMALL).status_code == 200
            assert client.get("/health").status_code == 200
            second = client.post("/process", data=LARGE)
        finally:
            held.release.set()
    assert (second.status_code, second.headers["retry-after"]) == (503, "1")
    assert first.result().status_code == 200
    assert client.post("/process", data=LARGE).status_code == 200


def test_large_requests_take_turns_and_stop_when_their_client_goes(serve, held):
    client, held.pause = serve(limits=Limits(small_bytes=100), threads=1), True
    body = f"data={LARGE['data']}".encode()
    with begun_request(client, len(body), body):
        assert held.started.wait(60)
        assert client.post("/process", data=LARGE | {"data": "Hej. " * 50}).status_code == 200
    assert held.ended.wait(30)


def test_many_clients_each_get_their_own_text(client):
    def echo(number):
        data = {"data": f"Hund{number} sover", "input": "horizontal", "tagger": "", "parser": ""}
        return client.post("/process", data=data).json()["result"]

    with ThreadPoolExecutor(32) as pool:
        assert all(f"\tHund{n}\t" in reply for n, reply in enumerate(pool.map(echo, range(64))))


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Origin": OTHER}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "http://["}, 403),
        ({"Referer": f"{OTHER}/page"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "localhost:8001", "Origin": "http://localhost:8001"}, 200),
        ({"Host": "[::1]:8001", "Sec-Fetch-Site": "none"}, 200),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    for method in ("GET", "POST"):
        reply = client.request(method, "/process", params=SMALL, headers=headers)
        assert reply.status_code == status
        assert "access-control-allow-origin" not in reply.headers


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    reply = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert reply.status_code == 200
    assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]


def test_allowed_sites_and_names(serve):
    client = serve(origins=[OTHER], hosts=["parser.example"])
    headers = {"Origin": OTHER, "Host": "parser.example", "Sec-Fetch-Site": "cross-site"}
    for reply in (
        client.post("/process", data=SMALL, headers=headers),
        client.options("/process", headers=headers | {"Access-Control-Request-Method": "POST"}),
    ):
        assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, OTHER)
    assert client.get("/models", headers={"Origin": f"{OTHER}.org"}).status_code == 403

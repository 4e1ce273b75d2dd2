import http.server
from concurrent.futures import ThreadPoolExecutor

import pytest

from jointud_plugin.ud.downloads import DownloadError, fetch, open_url


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("jointud_plugin.ud.downloads.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def test_a_url_is_read_as_lines(server):
    folder, address = server
    (folder / "a").write_bytes(b"one\ntwo\n")
    with open_url(f"{address}/a") as stream:
        assert list(stream) == [b"one\n", b"two\n"]


def test_a_file_is_fetched_once_and_then_needs_no_server(server, capsys):
    folder, address = server
    (folder / "a").write_bytes(b"content")
    with ThreadPoolExecutor(3) as pool:
        (copy,) = set(pool.map(fetch, [f"{address}/a"] * 3))
    (folder / "a").unlink()
    assert fetch(f"{address}/a") == copy and copy.read_bytes() == b"content"
    assert capsys.readouterr().err.count("Downloading") == 1


def test_a_missing_file_is_named_without_its_token(server):
    with pytest.raises(DownloadError, match=r"cannot download http://\S+/a \(") as raised:
        fetch(f"{server[1]}/a?token=secret")
    assert raised.value.missing and "secret" not in str(raised.value)


def test_a_download_that_is_cut_short_leaves_no_file(server, cache, monkeypatch):
    folder, address = server
    (folder / "a").write_bytes(b"content")
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler, "copyfile", lambda _, file, to: to.write(file.read(3))
    )
    with pytest.raises(DownloadError, match="closed early") as raised:
        fetch(f"{address}/a")
    assert not raised.value.missing
    assert all(file.suffix == ".lock" for file in (cache / "downloads").iterdir())


def test_only_the_web_is_opened(tmp_path):
    with pytest.raises(DownloadError, match="not an http"):
        open_url(tmp_path.as_uri())

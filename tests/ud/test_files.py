import errno
import gzip

import numpy as np
import pytest
from helpers import TRAIN, conllu, write

from jointud_plugin import JointUDError
from jointud_plugin.ud import treebanks
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.vectors import read_vectors

VECTORS = b"4 2\nen 1 2 \ntv\xc3\xa5 3 4 \ntre 5 6 \nhund 7 8 \n"
NAME = "ud:UD_French-Spoken/fr_spoken-ud-train.conllu"


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, fault):
    def pieces():
        yield "new" * 10_000
        raise fault

    path = write(tmp_path / "out", "old")
    with pytest.raises(type(fault)):
        write_text(path, pieces())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_replacing_keeps_the_link_and_the_mode(tmp_path):
    (private := write(tmp_path / "private", "old")).chmod(0o600)
    (link := tmp_path / "link").symlink_to(private)
    write_text(link, ["new"])
    assert link.is_symlink() and private.read_text() == "new"
    assert private.stat().st_mode & 0o777 == 0o600


def test_vectors_come_from_files_and_addresses(server):
    folder, address = server
    write(folder / "v.vec", VECTORS)
    write(folder / "v.vec.gz", gzip.compress(VECTORS))
    for source in (
        folder / "v.vec",
        folder / "v.vec.gz",
        f"{address}/v.vec",
        f"{address}/v.vec.gz",
    ):
        vectors = read_vectors(str(source), {"hund"}, max_others=2)
        assert list(vectors) == ["en", "två", "hund"]
        assert np.array_equal(vectors["hund"], [7, 8])


def test_a_short_vector_is_refused_by_line(tmp_path):
    with pytest.raises(JointUDError, match="v.vec:4: expected a word and 2"):
        read_vectors(str(write(tmp_path / "v.vec", VECTORS.replace(b"5 6", b"5"))), {}, 9)


@pytest.fixture
def repository(server, tmp_path, monkeypatch):
    folder, address = server
    monkeypatch.setattr(treebanks, "REPOSITORIES", address)
    monkeypatch.setattr(treebanks, "user_cache_path", lambda name: tmp_path / "cache")
    (release := folder / "UD_French-Rhapsodie" / "r2.2").mkdir(parents=True)
    return release


def test_a_treebank_is_downloaded_once(repository):
    served = write(repository / "fr_spoken-ud-train.conllu", conllu("oui"))
    first = treebanks.resolve(NAME)
    served.unlink()
    assert treebanks.resolve(NAME) == first and first.read_text() == conllu("oui")


def test_a_failed_download_names_the_ways_round_it(repository, tmp_path, monkeypatch):
    with pytest.raises(JointUDError, match="cannot download .*--treebank.*UD_HOME"):
        treebanks.resolve(NAME)
    (tmp_path / "UD_French-Spoken").mkdir()
    local = write(tmp_path / NAME.removeprefix("ud:"), "")
    monkeypatch.setenv("UD_HOME", str(tmp_path))
    assert treebanks.resolve(NAME) == local


def test_held_out_data_is_a_tenth_and_apart():
    train, held_out = (
        [sentence.line for sentence, _ in treebanks.read_data({"path": str(TRAIN), "part": part})]
        for part in ("train", "held_out")
    )
    assert (len(train), len(held_out), len({*train, *held_out})) == (144, 16, 160)

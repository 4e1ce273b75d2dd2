import errno
import gzip

import pytest
from helpers import write

from jointud_plugin.ud.files import read_lines, write_text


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


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := write(tmp_path / "out", "old")).chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_text(path, ["new"])
    assert path.read_text() == "old"


def test_a_loop_of_links_is_an_error_of_the_system(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    with pytest.raises(OSError, match="symbolic links"):
        write_text(loop, ["new"])


def test_gzip_is_known_in_capitals(tmp_path):
    write_text(path := tmp_path / "A.GZ", ["å\n"])
    assert gzip.decompress(path.read_bytes()) == "å\n".encode() and list(read_lines(path)) == ["å"]

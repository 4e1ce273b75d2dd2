import errno

import pytest
from helpers import write

from jointud_plugin.ud.files import write_text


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

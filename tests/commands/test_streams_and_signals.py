"""`jointud annotate` among a shell's redirections, pipes and signals."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from helpers import BIN, DEV, annotated, conllu, write

from jointud_plugin.commands.exits import plain_exits

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


@pytest.fixture
def shell(model, tmp_path):
    """Runs a line in which `annotate` is the command with its model."""

    def run(line):
        line = f'annotate() {{ "{BIN}/jointud" annotate "{model}" "$@"; }}; {line}'
        return subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("arguments", ["in", "< in", "in --output-file /dev/stdout", "."])
def test_it_does_not_append_to_what_it_reads(shell, tmp_path, arguments):
    path = write(tmp_path / "in", DEV.read_bytes())
    result = shell(f"ulimit -f 2000; annotate --input-format conllu {arguments} >> in")
    assert result.returncode == 1 and "is an input of this command" in result.stderr
    assert path.read_bytes() == DEV.read_bytes()


def test_standard_output_by_name_is_appended_to(shell, annotator, tmp_path):
    path = write(tmp_path / "all", "earlier\n")
    assert shell(f"annotate '{DEV}' --output-file /dev/stdout >> all").returncode == 0
    assert path.read_text("utf-8") == "earlier\n" + annotated(annotator, DEV)


def test_closed_streams(shell, annotator):
    assert shell("annotate <&-").stderr == "<stdin>: is closed\n"
    assert shell(f"annotate '{DEV}' >&-").stderr == "<stdout>: is closed\n"
    assert shell(f"annotate '{DEV}' 2>&-").stdout == annotated(annotator, DEV)


def test_a_bad_file_in_a_folder_is_named_and_sets_the_status(shell, tmp_path):
    (tmp_path / "in").mkdir()
    for name, content in {"a.txt": b"\xe5", "b.txt": b"Hej", "c.doc": b""}.items():
        write(tmp_path / "in" / name, content)
    result = shell("annotate in --output-dir out")
    passed_over, fault, summary = result.stderr.splitlines()
    assert "in/c.doc" in passed_over and fault.startswith("in/a.txt:1: not UTF-8")
    assert (result.returncode, summary) == (1, "Files: 1 annotated, 0 up to date, 1 failed.")


@pytest.mark.parametrize(
    "input_format, header, item",
    [
        ("lines", "", "Vi går.\n"),
        ("text", "", "Vi\ngår.\n\n"),
        ("conllu", "", conllu("Vi, går")),
        ("jsonl", "", '{"text": "Vi går."}\n'),
        ("csv", "text\n", "Vi går.\n"),
    ],
)
def test_a_pipe_is_answered_while_it_is_open(model, input_format, header, item):
    arguments = [BIN / "jointud", "annotate", model, "--input-format", input_format]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(arguments, **pipes) as process:
        (deadline := threading.Timer(60, process.kill)).start()
        for text in (header + item, item):
            print(text, end="", file=process.stdin, flush=True)
            assert any(line.startswith("2\tgår\tgå\t") for line in process.stdout)
        deadline.cancel()


def test_a_hang_up_leaves_no_draft(model, tmp_path):
    arguments = [BIN / "jointud", "annotate", model, "--output-file", tmp_path / "out"]
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, **heed) as process:
        while not os.listdir(tmp_path):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 128 + signal.SIGHUP
    assert not os.listdir(tmp_path)


def test_a_signal_that_comes_twice_does_not_cut_short_the_tidying(monkeypatch):
    handlers, tidied = {}, []
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    with pytest.raises(SystemExit) as stop, plain_exits():
        try:
            handlers[signal.SIGTERM](signal.SIGTERM, None)
        finally:
            handlers[signal.SIGTERM](signal.SIGTERM, None)
            tidied.append(True)
    assert tidied and stop.value.code == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_no_memory_is_one_line(error, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit, match="^out of memory"), plain_exits():
        raise error
    with pytest.raises(KeyError), plain_exits():
        raise KeyError("a bug keeps its traceback")

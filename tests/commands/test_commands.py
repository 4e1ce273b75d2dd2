import gzip
import os
import pty
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import torch
from helpers import BIN, DEV, FIXTURES, TEST, TRAIN, allennlp, annotated, command, weights, write

from jointud_plugin import Annotator
from jointud_plugin.annotation.streams import WINDOW_ROWS


def test_version():
    assert command("jointud", "--version").stdout == f"jointud {version('jointud')}\n"


def test_piped_text_is_told_its_option(model):
    result = command("jointud", "annotate", model, input="Vi såg en såg.\n")
    assert result.stderr.startswith("<stdin>:1: ") and "--input-format text" in result.stderr


def test_predict_writes_conllu_and_nothing_else(model, annotator):
    result = command("allennlp", "predict", model, "-", input=TEST.read_text("utf-8"))
    assert (result.returncode, result.stderr, result.stdout) == (0, "", annotated(annotator, TEST))


def test_predict_takes_the_annotate_options_and_allennlps_own(model, tmp_path):
    output, text = tmp_path / "out", FIXTURES / "sample.txt"
    options = [
        "--confidence",
        "--input-format",
        "lines",
        "--batch-size",
        2,
        "--cuda-device",
        -1,
        "--use-dataset-reader",
    ]
    assert allennlp("predict", model, text, "--output-file", output, *options).returncode == 0
    assert output.read_text("utf-8") == annotated(
        Annotator.load(model, confidence=True), text, "lines"
    )
    torch.save(weights(model.parent), tmp_path / "w.th")
    changes = ["--weights-file", tmp_path / "w.th", "-o", '{"model.agreement": 0}']
    assert allennlp("predict", model, DEV, "--output-file", output, *changes).returncode == 0


def test_annotate_starts_without_torch(model):
    result = command(
        "jointud", "annotate", model, FIXTURES / "sample.txt", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported and not {"torch", "allennlp", "udtools"} & imported


def test_no_usage_report_is_kept_for_sending(model, tmp_path):
    """ONNX Runtime would queue its events, and an ID for the machine, in the user's cache."""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    script = "import sys, jointud_plugin as j; j.Annotator.load(sys.argv[1]).annotate(['Hej'])"
    for arguments in (["jointud", "annotate", model, DEV], ["python", "-c", script, model]):
        subprocess.run([BIN / arguments[0], *arguments[1:]], env=home, check=True)
    assert not list(tmp_path.iterdir())


def test_several_inputs_in_any_locale(model, annotator, tmp_path):
    packed = write(tmp_path / "dev.conllu.gz", gzip.compress(DEV.read_bytes()))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    empty = write(tmp_path / "empty.conllu", "")
    result = command(
        "jointud",
        "annotate",
        model,
        "--threads",
        2,
        packed,
        empty,
        "-",
        input=TEST.read_text("utf-8"),
        env=ascii_only,
    )
    assert result.stdout == annotated(annotator, DEV) + annotated(annotator, TEST)


def test_the_output_may_be_the_input_and_survives_an_error(model, annotator, tmp_path):
    path = write(tmp_path / "f.conllu.gz", gzip.compress(TEST.read_bytes()))
    assert command("jointud", "annotate", model, path, "--output-file", path).returncode == 0
    before = path.read_bytes()
    assert gzip.decompress(before).decode() == annotated(annotator, TEST)
    bad = write(tmp_path / "bad.conllu", TRAIN.read_bytes() * 10 + b"1\toops\n")
    result = command("jointud", "annotate", model, bad, "--output-file", path)
    assert result.returncode == 1 and result.stderr.endswith(
        ": 2 columns, expected 10 separated by tabs\n"
    )
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


def test_a_closed_pipe_ends_it_quietly(model, tmp_path):
    arguments = [BIN / "jointud", "annotate", model, write(tmp_path / "f", TRAIN.read_bytes() * 20)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_workers_write_what_one_process_does_and_name_the_faulty_line(model, annotator, tmp_path):
    content = (TRAIN.read_bytes() + DEV.read_bytes()) * 30
    assert content.count(b"\n") > 2 * WINDOW_ROWS
    inputs = write(tmp_path / "f.conllu", content), FIXTURES / "sample.txt"
    result = command("jointud", "annotate", model, *inputs, "--threads", 2)
    assert (result.stderr, result.stdout) == ("", "".join(annotator.annotate_files(inputs)))
    bad, line = write(tmp_path / "bad", content + b"1\toops\n"), content.count(b"\n") + 1
    result = command("jointud", "annotate", model, bad, "--threads", 2)
    assert result.stderr == f"{bad}:{line}: 2 columns, expected 10 separated by tabs\n"


@pytest.mark.skipif(sys.platform != "linux", reason="workers are threads elsewhere")
@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_no_worker_outlives_a_kill(model, tmp_path, victim):
    big = write(tmp_path / "f", TRAIN.read_bytes() * 100)
    arguments = [BIN / "jointud", "annotate", model, big, "--threads", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, **pipes) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(workers := children.read_text().split()) < 2:
            assert process.poll() is None
        os.kill(process.pid if victim == "parent" else int(workers[0]), signal.SIGKILL)
        _, message = process.communicate(timeout=60)  # Every process holds the pipes open.
    assert process.returncode != 0 and (b"worker was killed" in message) == (victim == "worker")


def test_a_terminal_gets_a_progress_bar(model):
    screen, terminal = pty.openpty()
    env = {k: v for k, v in os.environ.items() if k != "TQDM_DISABLE"} | {
        "TQDM_NCOLS": "80",
        "TQDM_NROWS": "24",
    }
    subprocess.run(
        [BIN / "jointud", "annotate", model, DEV],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=env,
    )
    os.close(terminal)
    assert b"words/s" in os.read(screen, 4096)


def test_init_writes_once_and_overwrites_nothing(tmp_path):
    assert command("jointud", "init", tmp_path).returncode == 0
    assert (tmp_path / "experiments/sweeps/demo.jsonnet").exists()
    assert (tmp_path / "fixtures" / TRAIN.name).read_bytes() == TRAIN.read_bytes()
    mine = write(tmp_path / "experiments/fast.jsonnet", "mine")
    assert (
        "exists and differs" in command("jointud", "init", tmp_path).stderr
        and mine.read_text() == "mine"
    )


def test_a_plugins_file_registers_the_plugin_with_stock_allennlp(tmp_path):
    write(tmp_path / ".allennlp_plugins", "jointud_plugin\n")
    code = (
        "from allennlp.common.plugins import import_plugins; import_plugins();"
        "from allennlp.models import Model; Model.by_name('jointud')"
    )
    assert (
        subprocess.run([sys.executable, "-W", "ignore", "-c", code], cwd=tmp_path).returncode == 0
    )


@pytest.mark.parametrize("name", ["train", "predict", "evaluate", "sweep"])
def test_help(name):
    result = allennlp(name, "--help")
    assert (
        result.returncode == 0 and "--udpipe" in result.stdout and "JSON lines" not in result.stdout
    )


def test_the_fixtures_are_valid():
    assert command("udvalidate", "--lang", "sv", "--level", "2", TRAIN, DEV, TEST).returncode == 0

import json
import os
import signal
import subprocess
import time

import pytest
import torch
from helpers import BIN, DEMO, DEV, FIXTURES, QUICK, command, train

from jointud_plugin import Annotator
from jointud_plugin.archival import load_model
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training.data_loader import SentenceLoader


def test_a_killed_run_is_recovered_with_its_tokenizer(tmp_path):
    run = tmp_path / "run"
    settings = {"udpipe.tokenizer_options": "epochs=1", "trainer.num_epochs": 6}
    arguments = [BIN / "allennlp", "train", DEMO, "-s", run, "-o", json.dumps(settings)]
    with subprocess.Popen(arguments, start_new_session=True) as process:
        while not (run / "metrics_epoch_1.json").exists() and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (run / "model.tar.gz").exists()
    assert "epoch  6" in train(run, "--recover", **settings).stderr
    assert len(Annotator.load(run).annotate("Hunden sover.")[0]) == 3


def test_two_taught_workers_score_dev_data_as_one_process_does(model, tmp_path):
    loader = {"type": "sentences", "sentences_per_batch": 7}  # Three batches: uneven shares.
    settings = QUICK | {"distributed": {"cuda_devices": [-1, -1]}, "validation_data_loader": loader}
    # The archive's weights are rounded, which can tip a word. A checkpoint has those that scored.
    settings |= {
        "trainer.moving_average": None,
        "trainer.checkpointer.keep_most_recent_by_count": 2,
    }
    teaching = ["--teacher", model, "--text", FIXTURES / "sample.txt"]
    result = command(
        "allennlp", "train", DEMO, "-s", tmp_path, "-o", json.dumps(settings), *teaching
    )
    assert result.returncode == 0 and not result.stdout, result.stderr
    assert len(result.stderr.splitlines()) < 11
    reported = json.loads((tmp_path / "metrics.json").read_text())
    best = tmp_path / f"model_state_e{reported['best_epoch'] + 1}_b0.th"
    model = load_model(tmp_path, weights_file=str(best))
    with torch.no_grad():
        batches = SentenceLoader(TreebankReader(), str(DEV), sentences_per_batch=7)
        losses = [model(**batch)["loss"].item() for batch in batches]
    for name, value in (model.get_metrics(reset=True) | {"loss": sum(losses) / 3}).items():
        assert reported[f"best_validation_{name}"] == pytest.approx(value, rel=1e-3)
    assert {"scheme.json", "sentences.onnx", "calibration.json"} <= model.files.keys()

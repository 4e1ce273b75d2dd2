"""Small treebanks and models for the tests."""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from jointud_plugin.commands import allennlp as launcher
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training.experiment import overridden, read_jsonnet
from jointud_plugin.ud.sentences import parse_sentences

ROOT = Path(__file__).parents[1]
EXPERIMENTS = ROOT / "experiments"
FIXTURES = ROOT / "fixtures"
TRAIN, DEV, TEST = (FIXTURES / f"sv_demo-ud-{part}.conllu" for part in ("train", "dev", "test"))
DEMO = EXPERIMENTS / "demo.jsonnet"
BIN = Path(sys.executable).parent

QUICK = {
    "udpipe": None,
    "segmenter": None,
    "trainer.num_epochs": 2,
    "int8": False,
    "dataset_reader.max_instances": 40,
}


def conllu(*sentences):
    """Each sentence is words between commas; each word is its columns from FORM on."""
    blocks = []
    for sentence in sentences:
        words = [word.split() for word in sentence.split(", ")]
        rows = [[str(n), *word, *["_"] * (9 - len(word))] for n, word in enumerate(words, 1)]
        blocks.append("".join("\t".join(row) + "\n" for row in rows) + "\n")
    return "".join(blocks)


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows(text):
    """The word lines of some CoNLL-U, as lists of cells."""
    lines = (line.split("\t") for line in text.split("\n"))
    return [cells for cells in lines if cells[0].isdecimal()]


def rebuilt(text):
    """The input, from the output alone, by the rules in docs/annotating.md."""

    def unescape(value):
        plain = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
        return re.sub(r"\\(u....|.)", lambda m: plain.get(m[1]) or chr(int(m[1][1:], 16)), value)

    pieces = []
    for sentence in parse_sentences(text.split("\n"), "output"):
        for token, _ in sentence.tokens():
            notes = {k: unescape(v) for k, _, v in (n.partition("=") for n in token[9].split("|"))}
            after = notes.get("SpacesAfter", "" if "SpaceAfter" in notes else " ")
            pieces += [notes.get("SpacesBefore", ""), notes.get("SpacesInToken", token[1]), after]
    return "".join(pieces)


def annotated(annotator, path, input_format=None):
    return "".join(annotator.annotate_files([path], input_format))


def allennlp(*args):
    """Run the command in this process, which has paid for importing AllenNLP already."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    handler = signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.object(sys, "argv", ["allennlp", *map(str, args)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            launcher.main()
        except SystemExit as stop:
            status = stop.code
    signal.signal(signal.SIGTERM, handler)
    if isinstance(status, str):
        status, _ = 1, err.write(status + "\n")
    return SimpleNamespace(returncode=status, stdout=out.getvalue(), stderr=err.getvalue())


def command(name, *args, env=None, **options):
    """Run an installed command as a user does."""
    return subprocess.run(
        [BIN / name, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        timeout=240,
        **options,
    )


def train(folder, *args, experiment=DEMO, **overrides):
    result = allennlp("train", experiment, "-s", folder, "-o", json.dumps(overrides), *args)
    assert result.returncode == 0, result.stderr
    return result


def build(experiment=DEMO, treebank=TRAIN, sentences=12, folder=None, **overrides):
    """An untrained model, and the examples that its vocabulary comes from."""
    config = overridden(read_jsonnet(str(experiment)), overrides)
    instances = list(TreebankReader(max_instances=sentences).read(str(treebank)))
    torch.manual_seed(0)
    vocab = Vocabulary.from_instances(instances)
    model = Model.from_params(Params(config["model"]), vocab=vocab, serialization_dir=folder)
    return model, [instance["sentences"].metadata for instance in instances]


def fit(model, examples, steps, lr=0.01):
    """Train on one batch, and give the scores on it."""
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], lr)
    for _ in range(steps):
        optimizer.zero_grad()
        model.train()(examples)["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    model.eval()(examples)
    return model.get_metrics(reset=True)


def repack(source, target, **changes):
    """Copy an archive. A change is new content, a function of the old, or None to leave out."""
    with tarfile.open(source) as old:
        files = {m.name: old.extractfile(m).read() for m in old if m.isfile()}
    for name, change in changes.items():
        files[name] = change(files[name]) if callable(change) else change
    with tarfile.open(target, "w:gz", compresslevel=1) as new:
        for name, data in files.items():
            if data is not None:
                member = tarfile.TarInfo(name)
                member.size = len(data)
                new.addfile(member, io.BytesIO(data))
    return target


def weights(run):
    with tarfile.open(Path(run, "model.tar.gz")) as archive:
        return torch.load(io.BytesIO(archive.extractfile("weights.th").read()))


def same_weights(first, second):
    first, second = weights(first), weights(second)
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)

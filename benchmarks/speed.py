"""Annotation speed and memory against UDPipe and spaCy: whole processes, in alternation.

Run it on an idle Linux machine. docs/results.md has the command, and `peers.py` trains the peers.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from jointud_plugin import Annotator
from jointud_plugin.ud.files import read_chunks, write_text
from jointud_plugin.ud.sentences import COLUMNS, FORM, Sentence, read_sentences
from jointud_plugin.ud.spacing import running_text

BIN = Path(sys.executable).parent
HERE = Path(__file__).parent
Command = list[str | Path]


class Run(NamedTuple):
    """One row of the table."""

    name: str
    command: Command
    words: int
    cores: int = 1
    reports_time: bool = False
    """If true, the command prints the seconds that count; otherwise the whole process does."""


def measure(run: Run) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: run.cores]))
    environment = os.environ | {"OMP_NUM_THREADS": str(run.cores)}
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as memory:
        # A child of this process would inherit its peak memory, so GNU time reads the figure.
        wrapped = ["taskset", "-c", cores, "time", "-f", "%M", "-o", memory.name, *run.command]
        start = time.perf_counter()
        subprocess.run(wrapped, stdout=output, env=environment, check=True)
        seconds = time.perf_counter() - start
        output.seek(0)
        return float(output.read()) if run.reports_time else seconds, int(memory.read()) / 1024


def distinct_sentences(args: argparse.Namespace) -> list[Sentence]:
    """The first `--words` of the input, without repeats. Plain text is split by the first model."""
    sentences: dict[tuple[str, ...], Sentence] = {}
    words = 0
    for path in args.text:
        if ".conllu" in path.suffixes:
            source = read_sentences(path)
        else:
            source = Annotator.load(args.fast or args.joint).split(read_chunks(path), "lines")
        for sentence in takewhile(lambda _: words < args.words, source):  # noqa: B023
            if sentences.setdefault(tuple(w[FORM] for w in sentence.words), sentence) is sentence:
                words += len(sentence.words)
    return list(sentences.values())


def with_new_words(sentences: list[Sentence], copies: int) -> Iterator[str]:
    """Copies of the text in which every word of letters gets a prefix that few others have."""
    count = 0
    for sentence in sentences * copies:
        forms = []
        for word in sentence.words:
            count += 1
            prefix = "".join(chr(ord("a") + count // 26**place % 26) for place in range(4))
            forms.append(prefix + word[FORM] if word[FORM].isalpha() else word[FORM])
        yield str(Sentence.from_forms(forms))


def plan(args: argparse.Namespace, folder: Path) -> Iterator[Run]:
    """Write the inputs into `folder`, and give a run for each model that was named."""
    sentences = distinct_sentences(args)
    few = sentences[:: args.thinning]
    words, few_words = (sum(len(s.words) for s in part) for part in (sentences, few))
    text, full, small, one, new = (folder / n for n in ("text.txt", "full", "small", "one", "new"))
    write_text(text, running_text(sentences))
    write_text(small_text := folder / "small.txt", running_text(few))
    for sentence in sentences:
        sentence.blank(COLUMNS[2:9])
    for path, part in ((full, sentences), (small, few), (one, sentences[:1])):
        write_text(path, map(str, part))
    write_text(new, with_new_words(sentences, 1))

    def ours(model: Path, *rest: str | Path) -> Command:
        return [BIN / "jointud", "annotate", model, *rest]

    def script(name: str, *rest: str | Path) -> Command:
        return [sys.executable, HERE / name, *rest]

    if args.tagger:
        yield Run("UDPipe tagger", script("peers.py", "udpipe", args.tagger, "tag", full), words)
        yield Run(
            "UDPipe tagger, one sentence", script("peers.py", "udpipe", args.tagger, "tag", one), 0
        )
    if args.spacy:
        yield Run(
            "spaCy, no start-up or I/O",
            script("peers.py", "spacy", args.spacy, full),
            words,
            1,
            True,
        )
    if args.fast:
        yield Run("fast", ours(args.fast, full), words)
        yield Run("fast, one sentence", ours(args.fast, one), 0)
        yield Run("fast, two cores", ours(args.fast, full), words, cores=2)
        yield Run("fast, every word new", ours(args.fast, new), words)
        yield Run("fast, raw text", ours(args.fast, text), words)
        for name in ("files", "predict", "stream", "calls"):
            command = script("interfaces.py", name, args.fast, full)
            yield Run(f"fast, no start-up: {name}", command, words, 1, True)
    if args.pipeline:
        yield Run(
            "UDPipe tagger and parser",
            script("peers.py", "udpipe", args.pipeline, "parse", full),
            words,
        )
        yield Run(
            "UDPipe, raw text", script("peers.py", "udpipe", args.pipeline, "raw", text), words
        )
    if args.joint:
        yield Run("joint", ours(args.joint, full), words)
        yield Run("joint, raw text", ours(args.joint, text), words)
        yield Run("joint, two cores", ours(args.joint, full), words, cores=2)
    for name, model in args.other:
        is_slow = name.startswith("accurate")
        yield Run(name, ours(model, small if is_slow else full), few_words if is_slow else words)
        raw = ours(model, small_text if is_slow else text)
        yield Run(f"{name}, raw text", raw, few_words if is_slow else words)
    for name, command, model in args.baseline:
        is_slow = name.startswith("accurate")
        arguments = [command, "annotate", model, small if is_slow else full]
        yield Run(name, arguments, few_words if is_slow else words)


def main() -> None:
    """Time the runs in alternation, and print their medians."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="+", type=Path, help="CoNLL-U or a sentence a line")
    parser.add_argument("--words", type=int, default=200_000, help="how much of it to use")
    for name in ("fast", "joint", "tagger", "pipeline", "spacy"):
        parser.add_argument(f"--{name}", type=Path, help="a model; its rows are skipped without it")
    parser.add_argument("--other", nargs=2, action="append", default=[], metavar=("NAME", "MODEL"))
    parser.add_argument(
        "--baseline",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "JOINTUD", "MODEL"),
        help="a row for another release's `jointud` command",
    )
    parser.add_argument("--thinning", type=int, default=10, help="slow rows get every Nth sentence")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run just the rows that match this pattern")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [run for run in plan(args, Path(folder)) if re.search(args.only, run.name)]
        rounds = [[measure(run) for run in runs] for _ in range(args.rounds)]
    print("| Run | Words | Seconds | Words/s | Peak MB |\n|---|--:|--:|--:|--:|")
    for run, found in zip(runs, zip(*rounds, strict=True), strict=True):
        seconds, memory = (statistics.median(values) for values in zip(*found, strict=True))
        counts = (
            (f"{run.words:,}", f"{round(run.words / seconds, -2):,.0f}") if run.words else ("", "")
        )
        print(f"| {run.name} | {counts[0]} | {seconds:.2f} | {counts[1]} | {memory:.0f} |")


if __name__ == "__main__":
    main()

"""Trains and scores experiments on the treebanks under UD_HOME, and adds their rows to a table.

A run that has its rows is skipped, and one that was cut short is recovered. Several copies of
this script may work on one table. `tables.py` turns it into the manual's tables.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from jointud_plugin.evaluation.official import NEEDS, score
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import HEAD, read_sentences

ROOT = Path(__file__).parents[1]
EXPERIMENTS = ("paper", "fast", "joint", "accurate")
TREEBANKS = sorted(path.stem for path in ROOT.glob("experiments/*_*.jsonnet"))
SCORES = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS", "MLAS", "BLEX")
COLUMNS = (
    "experiment",
    "treebank",
    "input",
    *SCORES,
    "training_seconds",
    "threads",
    "seed",
    "commit",
)

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    if not path.exists():
        return []
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def allennlp(
    args: argparse.Namespace, *arguments: str | Path
) -> subprocess.CompletedProcess[bytes]:
    environment = {"JOINTUD_CACHE": str(args.runs / "cache")} | os.environ
    environment["OMP_NUM_THREADS"] = str(args.threads)
    return subprocess.run([Path(sys.executable).with_name("allennlp"), *arguments], env=environment)


def evaluate(args: argparse.Namespace, run: Path, test: Path, kind: str) -> dict[str, float | None]:
    output, predicted = (run / f"{args.part}-{kind}.{ending}" for ending in ("json", "conllu"))
    options = ["--threads", str(args.threads), *["--raw"] * (kind == "raw")]
    options += ["--output-file", str(output), "--predictions-output-file", str(predicted)]
    allennlp(args, "evaluate", run / "model.tar.gz", test, *options).check_returncode()
    found = json.loads(output.read_bytes())
    if found["MLAS"] is None and found["LAS"] is not None:
        # The treebank has no features to learn. As in the shared task, blank FEATS are an answer.
        gold, ours = (list(read_sentences(path)) for path in (test, predicted))
        found["MLAS"] = score(gold, ours, NEEDS["MLAS"], test)["MLAS"]
    return found


def train_and_score(args: argparse.Namespace, experiment: str, code: str, train: Path) -> list[Row]:
    run = args.runs / f"{experiment}-{code}"
    has_trees = next(read_sentences(train)).words[0][HEAD] != "_"
    overrides: dict[str, object] = dict.fromkeys(
        ("random_seed", "numpy_seed", "pytorch_seed"), args.seed
    )
    if experiment == "paper" and has_trees:
        overrides["udpipe.parser"] = True
    file = ROOT / "experiments" / f"{code if experiment == 'paper' else experiment}.jsonnet"
    if not (record := run / "record.json").exists():
        recovered, start = run.exists(), time.monotonic()
        options = ["--treebank", str(train.parent), "-s", str(run), "-o", json.dumps(overrides)]
        allennlp(args, "train", file, "--recover", *options).check_returncode()
        seconds = "-" if recovered else round(time.monotonic() - start)
        write_text(record, [json.dumps([seconds, args.threads, args.seed, args.commit])])

    rows, test = [], train.with_name(f"{code}-ud-{args.part}.conllu")
    for kind in ("gold", "raw") if (run / "jointud/udpipe.model").exists() else ("gold",):
        found = evaluate(args, run, test, kind)
        scores = ["-" if found[name] is None else f"{found[name]:.2f}" for name in SCORES]
        cells = [experiment, code, kind, *scores, *json.loads(record.read_bytes())]
        rows.append(dict(zip(COLUMNS, map(str, cells), strict=True)))
    return rows


def add_rows(table: Path, rows: list[Row]) -> None:
    rows = sorted(
        read_table(table) + rows, key=lambda r: (EXPERIMENTS.index(r["experiment"]), r["treebank"])
    )
    write_text(
        table, ("\t".join(line) + "\n" for line in [COLUMNS, *(row.values() for row in rows)])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    parser.add_argument("--treebanks", nargs="+", choices=TREEBANKS, default=TREEBANKS)
    parser.add_argument("--runs", type=Path, default=Path("runs/results"))
    parser.add_argument("--table", type=Path, default=ROOT / "docs/results.tsv")
    parser.add_argument("--part", choices=("test", "dev"), default="test", help="what to score")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--commit", help="what to record (default: the checkout's)")
    args = parser.parse_args()
    if not (home := os.environ.get("UD_HOME")):
        parser.error("set UD_HOME to an unpacked UD release")
    git = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    args.commit = args.commit or subprocess.check_output(git, text=True).strip()
    args.runs.mkdir(parents=True, exist_ok=True)
    for experiment in args.experiments:
        for code in args.treebanks:
            if not (train := next(Path(home).glob(f"*/{code}-ud-train.conllu"), None)):
                print(f"{code} is not under UD_HOME", file=sys.stderr)
                continue
            with suppress(Timeout), FileLock(args.runs / f"{experiment}-{code}.lock", timeout=0):
                if (experiment, code) not in {
                    (r["experiment"], r["treebank"]) for r in read_table(args.table)
                }:
                    rows = train_and_score(args, experiment, code, train)
                    with FileLock(args.runs / "table.lock"):
                        add_rows(args.table, rows)


if __name__ == "__main__":
    main()

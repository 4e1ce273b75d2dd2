"""Trains and scores experiments on a UD release, and adds their rows to docs/results.tsv.

    python benchmarks/results.py ud-treebanks-v2.2 2.2 --experiments fast joint --treebanks sv_lines

A run that has its rows is skipped, and one that was cut short is recovered. Several copies of
this script may work on one table. `tables.py` turns it into the manual's tables.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from jointud_plugin import Annotator
from jointud_plugin.evaluation.official import evaluate
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import HEAD, read_sentences

ROOT = Path(__file__).parents[1]
TABLE = ROOT / "docs/results.tsv"
EXPERIMENTS = ("paper", "paper+vectors", "fast", "fast+taught", "joint", "joint+taught", "accurate")
"""`+taught` learns from the `accurate` run of its treebank, which must come first."""
SCORES = ("Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS", "MLAS", "BLEX")
COLUMNS = ("experiment", "ud", "treebank", "test", "input", *SCORES, "seed", "commit")

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    """The rows of a TSV file with a header; none if there is no file."""
    if not path.exists():
        return []
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def train(args: argparse.Namespace, experiment: str, code: str, data: Path, run: Path) -> None:
    """Run `allennlp train` as the manual does, unless the run has its model."""
    if (run / "model.tar.gz").exists():
        return
    base, _, variant = experiment.partition("+")
    language = code.partition("_")[0]
    options: list[str | Path] = ["--treebank", data.parent, "-s", run, "--recover"]
    overrides: dict[str, object] = {"random_seed": args.seed}
    if base == "paper":
        has_trees = next(read_sentences(data)).words[0][HEAD] != "_"
        overrides |= {"udpipe": None} if args.gold_only else {"udpipe.parser": has_trees}
    if variant == "vectors":
        options += ["--vectors", dict(args.vectors)[language]]
    if variant == "taught":
        teacher = run.with_name(f"accurate-{args.release}-{code}")
        options += ["--teacher", teacher, "--text", dict(args.text)[language]]
        overrides["teaching.text_format"] = args.text_format
    file = ROOT / "experiments" / f"{code if base == 'paper' else base}.jsonnet"
    command = [Path(sys.executable).with_name("allennlp"), "train", file, *options]
    environment = {"JOINTUD_CACHE": str(args.runs / "cache"), **os.environ, "OMP_NUM_THREADS": "1"}
    subprocess.run([*command, "-o", json.dumps(overrides)], env=environment, check=True)


def scored(args: argparse.Namespace, experiment: str, code: str, run: Path) -> list[Row]:
    """A row for each input of the treebank's own test set, and of its language's PUD."""
    annotator, rows = Annotator.load(run, threads=1), []
    pud = f"{code.partition('_')[0]}_pud"
    for name in [code, pud] if args.part == "test" else [code]:
        files = (
            f for home in (args.ud, *args.pud) for f in home.glob(f"*/{name}-ud-{args.part}.conllu")
        )
        if not (path := next(files, None)):
            continue
        gold = list(read_sentences(path))
        for kind in ["gold", "raw"] if annotator.tokenizes else ["gold"]:
            scores = evaluate(annotator, gold, path, raw=kind == "raw").scores
            cells = [
                "-" if scores[metric] is None else f"{scores[metric]:.2f}" for metric in SCORES
            ]
            cells = [
                experiment,
                args.release,
                code,
                name,
                kind,
                *cells,
                str(args.seed),
                args.commit,
            ]
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    return rows


def add_rows(table: Path, rows: list[Row]) -> None:
    """Write the table with these rows added, in order."""
    rows = sorted(
        read_table(table) + rows,
        key=lambda row: (EXPERIMENTS.index(row["experiment"]), row["ud"], row["treebank"]),
    )
    lines = [COLUMNS, *(row.values() for row in rows)]
    write_text(table, ("\t".join(line) + "\n" for line in lines))


def arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ud", type=Path, help="an unpacked UD release")
    parser.add_argument("release", help="its number")
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, required=True)
    parser.add_argument("--treebanks", nargs="+", required=True, help="such as sv_lines")
    parser.add_argument("--pud", type=Path, nargs="*", default=[], help="more folders of test sets")
    for name, what in (("vectors", "its --vectors"), ("text", "the text to teach with")):
        parser.add_argument(
            f"--{name}", nargs=2, action="append", default=[], help=f"a language's code, and {what}"
        )
    parser.add_argument("--text-format", default="text", help="`lines` for a sentence a line")
    parser.add_argument("--gold-only", action="store_true", help="train no UDPipe for `paper`")
    parser.add_argument("--runs", type=Path, default=Path("runs/results"))
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--part", choices=("test", "dev"), default="test", help="what to score")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--commit", help="what to record (default: the checkout's)")
    args = parser.parse_args()
    git = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    args.commit = args.commit or subprocess.check_output(git, text=True).strip()
    return args


def main() -> None:
    """Train and score whatever the table lacks."""
    args = arguments()
    args.runs.mkdir(parents=True, exist_ok=True)
    for experiment in args.experiments:
        for code in args.treebanks:
            if not (data := next(args.ud.glob(f"*/{code}-ud-train.conllu"), None)):
                sys.exit(f"{args.ud} has no {code}")
            run = args.runs / f"{experiment}-{args.release}-{code}"
            with suppress(Timeout), FileLock(f"{run}.lock", timeout=0):
                done = {(r["experiment"], r["ud"], r["treebank"]) for r in read_table(args.table)}
                if (experiment, args.release, code) not in done:
                    train(args, experiment, code, data, run)
                    rows = scored(args, experiment, code, run)
                    with FileLock(args.runs / "table.lock"):
                        add_rows(args.table, rows)


if __name__ == "__main__":
    main()

"""Times `jointud annotate` on one text in each input and output format, in a folder, and on Ray.

    python benchmarks/corpora.py MODEL TEXT [--words 200000] [--repeats 3] [--no-ray]

TEXT has a sentence or a paragraph a line, and may be `.gz`. Times are of the whole process, the
best of the repeats, on one core unless the row says otherwise.
"""

import argparse
import csv
import filecmp
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jointud_plugin.ud.files import read_lines
from jointud_plugin.ud.sentences import read_sentences

DOCUMENT_WORDS = 200
TINY_DOCUMENT_WORDS = 15


def cut_documents(text: str, words: int, words_each: int) -> list[str]:
    """The first `words` words of a text, as documents of whole lines."""
    documents, lines, length = [], [], 0
    for line in filter(str.strip, read_lines(text)):
        lines.append(line)
        length += len(line.split())
        words -= len(line.split())
        if length >= words_each or words <= 0:
            documents.append("\n\n".join(lines) + "\n\n")
            lines, length = [], 0
        if words <= 0:
            break
    return documents


def write_inputs(folder: Path, text: str, words: int) -> None:
    """The same text as one file, a folder, JSONL of long and of short records, and CSV."""
    documents = cut_documents(text, words, DOCUMENT_WORDS)
    (folder / "one.txt").write_text("".join(documents), "utf-8")
    for number, document in enumerate(documents):
        path = folder / "letters" / str(number // 100) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(document, "utf-8")
    for name, size in (("long", DOCUMENT_WORDS), ("short", TINY_DOCUMENT_WORDS)):
        records = enumerate(cut_documents(text, words, size))
        lines = [json.dumps({"id": n, "year": 1901, "text": body}) + "\n" for n, body in records]
        (folder / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    with open(folder / "table.csv", "w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *enumerate(documents)])


def seconds(model: str, arguments: str, folder: Path, repeats: int, afresh: bool = True) -> float:
    """The shortest time that the command takes."""
    command = [str(Path(sys.executable).with_name("jointud")), "annotate", model, "--threads", "1"]
    times = []
    for _ in range(repeats):
        if afresh:
            shutil.rmtree(folder / "out", ignore_errors=True)
        start = time.perf_counter()
        subprocess.run([*command, *arguments.split()], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text")
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-ray", action="store_true")
    args = parser.parse_args()
    jobs = {
        "One text file, to CoNLL-U": "one.txt --output-file one.conllu",
        "With `--offsets`": "one.txt --offsets --output-file o.conllu",
        "To JSONL": "one.txt --output-file o.jsonl",
        "To JSONL with `--offsets`": "one.txt --offsets --output-file o.jsonl",
        "To TSV": "one.txt --output-file o.tsv",
        "To vertical text": "one.txt --output-file o.vrt",
        "From CoNLL-U": "one.conllu --output-file o.conllu",
        "From CoNLL-U, to JSONL": "one.conllu --output-file o.jsonl",
        "From `lines`": "one.txt --input-format lines --output-file o.conllu",
        "From `tokens`": "one.txt --input-format tokens --output-file o.conllu",
        f"From JSONL, {DOCUMENT_WORDS} words a record": "long.jsonl --output-file o.conllu",
        f"From JSONL, {TINY_DOCUMENT_WORDS} words a record": "short.jsonl --output-file o.conllu",
        "From CSV": "table.csv --output-file o.conllu",
        f"From a folder, {DOCUMENT_WORDS} words a file": "letters --output-file o.conllu",
        "The folder, to `--output-dir`": "letters --output-dir out",
        "The same again, all up to date": "letters --output-dir out",
        "The folder, `--threads 2`": "letters --threads 2 --output-dir out",
        "One text file, `--threads 2`": "one.txt --threads 2 --output-file threads.conllu",
    }
    if not args.no_ray:
        jobs["`--ray local --threads 2`"] = (
            "one.txt --threads 2 --ray local --output-file ray.conllu"
        )
        jobs["The same on one short file"] = "letters/0/0.txt --threads 2 --ray local"
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name), args.text, args.words)
        model = str(args.model.resolve())
        times = {
            job: seconds(model, arguments, folder, args.repeats, afresh="again" not in job)
            for job, arguments in jobs.items()
        }
        words = sum(len(sentence.words) for sentence in read_sentences(folder / "one.conllu"))
        for other in ["threads.conllu"] + ["ray.conllu"] * (not args.no_ray):
            if not filecmp.cmp(folder / "one.conllu", folder / other, shallow=False):
                sys.exit(f"{other} differs from the output of one core")
    print(f"{words:,} words\n\n| Job | Seconds | Speed, to the first |\n|---|--:|--:|")
    for job, taken in times.items():
        print(f"| {job} | {taken:.2f} | {next(iter(times.values())) / taken:.2f} |")


if __name__ == "__main__":
    main()

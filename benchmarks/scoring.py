"""Times `allennlp evaluate` and `allennlp score`, as whole processes, on small and large inputs.

The gold file is cut or repeated to each size. The two systems are the model's output from gold
tokens and from raw text. `jointud annotate` and `udeval` on the same files are the yardsticks.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import read_sentences

Command = list[str | Path]


def sentences_of_size(gold: Path, words: int) -> Iterator[str]:
    """The file's sentences, over and over, until they hold `words` words."""
    for sentence in cycle(read_sentences(gold)):
        yield str(sentence)
        if (words := words - len(sentence.words)) <= 0:
            return


def commands(model: str, gold: Path, folder: Path) -> dict[str, Command]:
    """What to time, by name. The earlier ones write the files that the later ones read."""
    from_tokens, from_text = folder / "tokens.conllu", folder / "text.conllu"
    report: Command = ["--report", folder / "report.html"]
    evaluate: Command = ["allennlp", "evaluate", model, gold, "--threads", "1"]
    return {
        "jointud annotate": ["jointud", "annotate", model, gold, "--threads", "1"],
        "evaluate": [*evaluate, "--predictions-output-file", from_tokens],
        "evaluate --raw": [*evaluate, "--raw", "--predictions-output-file", from_text],
        "evaluate --raw --report": [*evaluate, "--raw", *report],
        "evaluate --against": [*evaluate, "--against", model],
        "udeval": ["udeval", "-v", gold, from_text],
        "score": ["allennlp", "score", gold, from_text],
        "score, two systems": ["allennlp", "score", gold, from_tokens, from_text],
        "score, two systems --report": ["allennlp", "score", gold, from_tokens, from_text, *report],
    }


def measure(command: Command) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run."""
    program = Path(sys.executable).with_name(str(command[0]))
    start = time.perf_counter()
    process = subprocess.Popen([program, *command[1:]], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    """Print a Markdown table: a row for each command and size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model that parses, and splits raw text")
    parser.add_argument("gold", type=Path)
    parser.add_argument("--words", type=int, nargs="+", default=[5600, 25_000, 250_000])
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run counts")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Command | Words | Seconds | Words/s | Peak MB |\n|---|--:|--:|--:|--:|")
    for words in args.words:
        with tempfile.TemporaryDirectory() as folder:
            write_text(gold := Path(folder, "gold.conllu"), sentences_of_size(args.gold, words))
            for name, command in commands(args.model, gold, Path(folder)).items():
                seconds, megabytes = min(measure(command) for _ in range(args.repeats))
                figures = f"{words:,} | {seconds:.2f} | {words / seconds:,.0f} | {megabytes:,.0f}"
                print(f"| `{name}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()

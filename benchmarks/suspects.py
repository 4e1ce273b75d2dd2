"""How many planted errors `allennlp crossvalidate` puts at the top of its suspects.

    python benchmarks/suspects.py UD_Wolof-WTB/wo_wtb-ud-train.conllu runs/suspects-wo

In one copy of the treebank, 2% of the UPOS tags, 2% of the lemmas and 2% of the relations are
changed. A word is picked at random, and gets the differing value of a random word that is like it:

- UPOS: a word with the same form or, if those all agree, with the same relation;
- lemma: a word with the same form or else the same UPOS and last letter, whose rule is applied;
- relation: a word with the same UPOS whose head has the same UPOS too or, if those all agree,
  any word with the same UPOS. `root` is neither changed nor given.

For each column, the figure is the share of its N changes among its first N suspects. The
treebank's own errors count as misses. Repeating the command ranks anew without training.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from jointud_plugin.crossvalidation.contexts import Context, describe_words, number_contexts
from jointud_plugin.crossvalidation.folds import Entry, read_entries
from jointud_plugin.crossvalidation.patterns import patterns_for
from jointud_plugin.crossvalidation.suspects import Word
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import COLUMNS, MISC, read_sentences
from jointud_plugin.ud.treebanks import all_files

SHARE = 0.02
LIKE_WORDS: dict[str, list[Context]] = {
    "upos": [("word",), ("deprel",)],
    "lemma": [("word",), ("upos", "last_letter")],
    "deprel": [("upos", "head_upos"), ("upos",)],
}


def choose_changes(entries: Sequence[Entry], column: str, seed: int) -> dict[int, str]:
    """The new values of `SHARE` of the words, by their index in the treebank."""
    examples = [entry.example for entry in entries]
    traits = describe_words(examples)
    values, patterns = traits[column], patterns_for(column, examples, traits)
    fixed = ("", "root") if column == "deprel" else ("",)
    words = [word for word, value in enumerate(values) if value not in fixed]
    groupings = []
    for context in LIKE_WORDS[column]:
        numbers, groups = number_contexts(traits, context), defaultdict(list)
        for word in words:
            groups[numbers[word]].append(patterns.of(word, values[word]))
        groupings.append((numbers, groups))

    chance = random.Random(f"{seed} {column}")
    changes: dict[int, str] = {}
    for word in chance.sample(words, len(words)):
        for numbers, groups in groupings:
            borrowed = (patterns.apply(word, pattern) for pattern in groups[numbers[word]])
            if others := [value for value in borrowed if value and value != values[word]]:
                changes[word] = chance.choice(others)
                break
        if len(changes) >= round(SHARE * len(values)):
            break
    return changes


def write_changed(treebank: str, target: Path, seed: int) -> dict[str, set[int]]:
    """Write the changed copy of a treebank, and give the lines of each column's changes."""
    entries = read_entries(all_files(treebank))
    rows = [row for entry in entries for row in entry.sentence.words]
    changes = {column: choose_changes(entries, column, seed) for column in LIKE_WORDS}
    for column, values in changes.items():
        for word, value in values.items():
            rows[word][COLUMNS.index(column)] = value
    write_text(target, (str(entry.sentence) for entry in entries))
    lines = [word.line for word in words_of(target)]
    return {column: {lines[word] for word in values} for column, values in changes.items()}


def words_of(file: Path) -> list[Word]:
    """Every word of a file."""
    entries = read_entries([file])
    return [Word(entry, n) for entry in entries for n in range(1, len(entry.example) + 1)]


def by_confidence(changed: Path, predicted: Path, column: str) -> list[int]:
    """For comparison: the lines where the folds' models disagree, the most confident first."""
    rows = [row for sentence in read_sentences(predicted) for row in sentence.words]
    index, key = COLUMNS.index(column), f"{column.capitalize()}Prob="
    confidence = {
        word.line: float(row[MISC].partition(key)[2].partition("|")[0])
        for word, row in zip(words_of(changed), rows, strict=True)
        if row[index] != word.entry.sentence.words[word.number - 1][index]
    }
    return sorted(confidence, key=lambda line: -confidence[line])


def main() -> None:
    """Plant the errors, cross-validate, and print a row for each column."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("treebank")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--experiment", default="experiments/joint.jsonnet")
    parser.add_argument("--folds", default="5")
    parser.add_argument("--jobs", default="1")
    parser.add_argument("--epochs", type=int, help="default: the experiment's")
    parser.add_argument("--seed", type=int, default=1, help="of the changes")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    changed, results = args.folder / "changed.conllu", args.folder / "crossvalidation"
    planted = write_changed(args.treebank, changed, args.seed)
    overrides = json.dumps({"trainer.num_epochs": args.epochs} if args.epochs else {})
    command = [str(Path(sys.executable).with_name("allennlp")), "crossvalidate", args.experiment]
    options = ["--folds", args.folds, "--jobs", args.jobs, "-o", overrides]
    subprocess.run([*command, "--treebank", str(changed), "-s", str(results), *options], check=True)

    with open(results / "suspects.tsv", encoding="utf-8", newline="") as file:
        suspects = list(csv.DictReader(file, delimiter="\t"))
    print("\ncolumn\tchanges\tin top N\tin top 2N\tin top N by confidence alone")
    for column, lines in planted.items():
        ranked = [int(row["line"]) for row in suspects if row["column"] == column.upper()]
        plain = by_confidence(changed, results / "predicted.conllu", column)
        tops = ranked[: len(lines)], ranked[: 2 * len(lines)], plain[: len(lines)]
        shares = (f"{len(lines.intersection(top)) / len(lines):.1%}" for top in tops)
        print(column.upper(), len(lines), *shares, sep="\t")


if __name__ == "__main__":
    main()

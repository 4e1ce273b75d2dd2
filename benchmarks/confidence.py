"""How far `--confidence` can be trusted, on a gold file."""

import argparse

import numpy as np

from jointud_plugin import Annotator
from jointud_plugin.ud.examples import concatenate, read_gold
from jointud_plugin.ud.sentences import COLUMNS, MISC, Sentence

BINS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("gold")
    args = parser.parse_args()
    annotator = Annotator.load(args.model, confidence=True)
    examples = [example for _, example in read_gold(args.gold)]
    labelled = annotator.label(Sentence.from_forms(example.form) for example in examples)
    words = [word for sentence in labelled for word in sentence.words]
    values = {
        column: [word[COLUMNS.index(column)] for word in words] for column in annotator.columns
    }
    notes = [dict(note.split("=") for note in word[MISC].split("|")) for word in words]
    print("| Column | Calibration error | Errors among the least confident 5% |\n|---|--:|--:|")
    for column, right in annotator.network.scheme.matches(values, concatenate(examples)).items():
        known = np.isfinite(right)
        stated = np.array([float(own[f"{column.capitalize()}Prob"]) for own in notes])[known]
        right = right[known]
        bins = np.minimum(stated * BINS, BINS - 1).astype(int)
        error = np.abs(np.bincount(bins, stated - right)).sum() / len(right)
        doubted = np.argsort(stated, kind="stable")[: len(right) // 20]
        found = (1 - right[doubted]).sum() / (1 - right).sum()
        print(f"| {column.upper()} | {error:.1%} | {found:.0%} |")


if __name__ == "__main__":
    main()

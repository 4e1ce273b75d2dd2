"""What a model loses when its test set is roughened, and how it does on names and on UD's rules.

    python benchmarks/real_text.py MODEL GOLD.conllu

The roughened sets change FORM and `# text` only, and are scored from raw text.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from zlib import crc32

from jointud_plugin import Annotator
from jointud_plugin.evaluation.official import evaluate
from jointud_plugin.tasks.tree import TreeTask
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import FORM, LEMMA, UPOS, Sentence, read_sentences
from jointud_plugin.ud.spacing import text_comment

METRICS = ("Words", "Sentences", "UPOS", "Lemmas", "LAS")
_LONG_WORD = 8


def typeset(form: str, opens: bool) -> str:
    """With curly quotes and ligatures, and a soft hyphen in every third long word."""
    if form.isalpha() and len(form) >= _LONG_WORD and crc32(form.encode()) % 3 == 0:
        form = f"{form[: len(form) // 2]}\u00ad{form[len(form) // 2 :]}"
    form = form.replace('"', "“" if opens else "”").replace(
        "'", "‘" if opens and len(form) == 1 else "’"
    )
    return form.replace("fi", "ﬁ").replace("fl", "ﬂ")


ROUGHENINGS: dict[str, Callable[[str, bool], str]] = {
    "as it is": lambda form, _: form,
    "typeset": typeset,
    "capitals": lambda form, _: form.upper(),
    "lower case": lambda form, _: form.lower(),
}


def roughened(gold: list[Sentence], change: Callable[[str, bool], str]) -> list[Sentence]:
    """A copy in which `change` has had each token, and whether the next one touches it."""
    copies = deepcopy(gold)
    for sentence in copies:
        rest, text = text_comment(sentence), ""
        for token, _ in sentence.tokens():
            rest = rest.removeprefix(token[FORM])
            space, rest = " " * rest[:1].isspace(), rest.lstrip()
            token[FORM] = change(token[FORM], not space and rest[:1].isalnum())
            text += token[FORM] + space
        for row in sentence.rows:
            if len(row) == 1 and re.match(r"#\s*text\s*=", row[0]):
                row[0] = f"# text = {text}"
    return copies


def wrong_names(gold: list[Sentence], predicted: list[Sentence]) -> str:
    """How many proper nouns have a wrong lemma, case aside."""
    pairs = (
        pair
        for a, b in zip(gold, predicted, strict=True)
        for pair in zip(a.words, b.words, strict=True)
    )
    wrong = [a[LEMMA].lower() != b[LEMMA].lower() for a, b in pairs if a[UPOS] == "PROPN"]
    return f"{sum(wrong)} of {len(wrong)}"


def syntax_errors(sentences: list[Sentence]) -> Counter[str]:
    """By kind, the errors of syntax that the official validator finds at level 3."""
    with tempfile.NamedTemporaryFile(suffix=".conllu") as file:
        write_text(file.name, map(str, sentences))
        validator = Path(sys.executable).with_name("udvalidate")
        command = [str(validator), "--lang", "ud", "--level", "3", "--max-err", "0", file.name]
        report = subprocess.run(command, capture_output=True, encoding="utf-8")
    return Counter(re.findall(r"(?i)\[L3 SYNTAX ([\w-]+)\]", report.stdout + report.stderr))


def main() -> None:
    """Print the scores of each roughening, the names, and the validator's errors."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("gold", type=Path)
    parser.add_argument("--only", default="", help="run just the roughenings that match this")
    args = parser.parse_args()
    annotator, gold = Annotator.load(args.model, threads=1), list(read_sentences(args.gold))
    print("text", *METRICS, sep="\t")
    for name, change in ROUGHENINGS.items():
        if re.search(args.only, name):
            scores = evaluate(annotator, roughened(gold, change), args.gold, raw=True).scores
            print(name, *(f"{scores[metric] or 0:.2f}" for metric in METRICS), sep="\t", flush=True)
    print("wrong names:", wrong_names(gold, evaluate(annotator, gold, args.gold, False).predicted))
    tasks = annotator.network.scheme.tasks
    for place, task in enumerate(list(tasks)):
        if isinstance(task, TreeTask):
            print("excused:", task.settings()["excused"])
            for name, tasks[place] in (("with", task), ("without", TreeTask(task.labels))):
                evaluation = evaluate(annotator, gold, args.gold, raw=True)
                errors = syntax_errors(evaluation.predicted)
                print(
                    f"{name} constraints: LAS {evaluation.scores['LAS']:.2f},",
                    errors.total(),
                    dict(errors),
                )


if __name__ == "__main__":
    main()

"""What `allennlp evaluate` and `allennlp score` share: their gold file and their output."""

import argparse
import json
import os
from collections.abc import Iterable, Sequence
from sys import intern

from jointud_plugin.console import say
from jointud_plugin.documents.destinations import refuse_overwriting
from jointud_plugin.errors import JointUDError
from jointud_plugin.evaluation import tables
from jointud_plugin.evaluation.comparison import Comparison
from jointud_plugin.evaluation.official import Evaluation
from jointud_plugin.ud.examples import checked_heads
from jointud_plugin.ud.files import PathLike, source_name, write_text
from jointud_plugin.ud.sentences import HEAD, Sentence, read_sentences
from jointud_plugin.ud.treebanks import resolve


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """The options that say where the results go, besides standard output."""
    parser.add_argument("--output-file", metavar="FILE", help="write the scores here as JSON")
    parser.add_argument("--report", metavar="FILE", help="write an HTML analysis of the errors")


def local_file(name: str) -> PathLike:
    """The file that an argument names, downloaded if it starts with `ud:`."""
    return name if name == "-" else resolve(name)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, an output that has no folder or would replace a file in use."""
    named = list(filter(None, outputs))
    files = [os.path.realpath(output) for output in named]
    refuse_overwriting([*files, "/dev/stdout"], filter(None, inputs))
    for output, file in zip(named, files, strict=True):
        if os.path.isdir(file) or not os.path.isdir(os.path.dirname(file)):
            raise JointUDError(f"{output}: name a file in a folder that exists")
        if files.count(file) > 1 and (os.path.isfile(file) or not os.path.exists(output)):
            raise JointUDError(f"{output}: two outputs cannot go to one file")


def read_annotated(path: PathLike) -> list[Sentence]:
    """The sentences of a CoNLL-U file. Heads may be missing, but not out of range or cyclic."""
    sentences = []
    for sentence in read_sentences(path):
        if sentence.words:
            checked_heads(sentence, source_name(path))
            for word in sentence.words:  # The file stays in memory, and most of its values recur.
                word[:] = map(intern, word)
            sentences.append(sentence)
    if not sentences:
        raise JointUDError(f"{source_name(path)}: the file has no sentences")
    return sentences


def show_results(evaluations: Sequence[Evaluation], gold: str, args: argparse.Namespace) -> None:
    """Print the scores of one system or the comparison of two, and write the files asked for."""
    _explain_missing_trees(evaluations[0].gold, source_name(gold))
    comparison = Comparison(*evaluations) if len(evaluations) == 2 else None
    if comparison:
        table, record = tables.comparison_table(comparison), tables.comparison_record(comparison)
    else:
        table, record = tables.score_table(evaluations[0]), evaluations[0].scores
    # The files come first, so that they are written even if nobody reads the output.
    if args.output_file:
        write_text(args.output_file, [json.dumps(record, indent=2, ensure_ascii=False), "\n"])
    if args.report:
        from jointud_plugin.evaluation import report

        title = f"Errors on {source_name(gold)}"
        if comparison:
            report.write_comparison(args.report, comparison, title)
        else:
            report.write_report(args.report, evaluations[0], title)
    print(table, flush=True)


def _explain_missing_trees(gold: Sequence[Sentence], source: str) -> None:
    headless = [(s, word) for s in gold for word in s.words if word[HEAD] == "_"]
    if 0 < len(headless) < sum(len(sentence.words) for sentence in gold):
        sentence, word = headless[0]
        say(f"{source}:{sentence.line_of(word)}: this gold word has no HEAD, so no tree is scored.")

"""What `jointud annotate` and `allennlp predict` share: their options and their output."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from jointud_plugin.annotation.options import Options
from jointud_plugin.commands.garbage import collect_seldom
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.formats import FORMATS, OUTPUT_FORMATS

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator
    from jointud_plugin.annotation.corpus import Corpus


def positive(text: str) -> int:
    """An argument that is a whole number above zero."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def add_running_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `evaluate` has too."""
    parser.add_argument("--udpipe", metavar="FILE", help="a UDPipe model to split raw text with")
    parser.add_argument("--threads", type=positive, metavar="N", help="cores to use (default: all)")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="form, optional UPOS and lemma to enforce"
    )
    parser.add_argument(
        "--batch-size", type=positive, metavar="N", help="most sentences in a batch (same result)"
    )
    parser.add_argument(
        "--style", metavar="TREEBANK", help="whose conventions to follow, if the model has several"
    )


def add_annotate_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of reading, running and writing."""
    parser.add_argument("--output-file", metavar="FILE", help="instead of standard output")
    parser.add_argument(
        "--output-dir", metavar="DIR", help="a file for each input; only stale ones are redone"
    )
    parser.add_argument(
        "--input-format", choices=FORMATS, help="default: by each file's ending, or else conllu"
    )
    parser.add_argument(
        "--output-format", choices=OUTPUT_FORMATS, help="default: by the ending, or else conllu"
    )
    parser.add_argument("--encoding", metavar="NAME", help="of the inputs (default: UTF-8)")
    parser.add_argument(
        "--text-field", metavar="NAME", default="text", help="where JSONL or CSV has the text"
    )
    add_running_options(parser)
    parser.add_argument("--ray", metavar="ADDRESS", help="run on a Ray cluster; local starts one")
    parser.add_argument(
        "--fill-gaps", action="store_true", help="keep the values that the input has"
    )
    parser.add_argument("--confidence", action="store_true", help="add probabilities to MISC")
    parser.add_argument("--offsets", action="store_true", help="add each token's place in the text")


def add_package_option(parser: argparse.ArgumentParser) -> None:
    """Add AllenNLP's `--include-package` to a command that starts without AllenNLP."""
    parser.add_argument(
        "--include-package",
        action="append",
        default=[],
        metavar="NAME",
        help="import your own parts",
    )


def import_packages(args: argparse.Namespace) -> None:
    """Import what `--include-package` names."""
    for package in args.include_package:
        if not find_spec("allennlp"):
            raise JointUDError("--include-package needs the whole of jointud, not jointud-runtime")
        import_module("allennlp.common.util").import_module_and_submodules(package)


def annotator_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those of the Annotator's options that the command line sets."""
    return {name: value for name in Options.__annotations__ if (value := getattr(args, name, None))}


def corpus_of(inputs: Sequence[str], args: argparse.Namespace) -> Corpus:
    """The job that the command line describes. Call it first: it reports a missing input."""
    from jointud_plugin.annotation.corpus import Corpus

    return Corpus(
        inputs,
        args.input_format,
        args.output_format,
        args.encoding,
        args.text_field,
        args.output_file or (None if args.output_dir else "-"),
        args.output_dir,
        args.ray,
    )


def write_corpus(corpus: Corpus, annotator: Annotator) -> None:
    """Do the job as a command does: in processes, with progress, and failing for a bad file."""
    from jointud_plugin.commands.progress import TerminalWatcher

    # Rows hold no cycles, and searching thousands of them for some would take a tenth of the time.
    collect_seldom(200_000)
    if corpus.passed_over:
        say(
            f"Passed over {len(corpus.passed_over):,} of the files for their endings, such as "
            f"{corpus.passed_over[0]}; see --input-format."
        )
    has_room = corpus.output_file != "-" or not sys.stdout.isatty()
    with closing(TerminalWatcher(show_bar=has_room and sys.stderr.isatty())) as watcher:
        corpus.fork, corpus.watcher = True, watcher
        report = corpus.write(annotator)
    if corpus.output_dir:
        summary = (
            f"Files: {len(report.annotated):,} annotated, {len(report.up_to_date):,} up to date"
        )
        if report.failed:
            raise JointUDError(f"{summary}, {len(report.failed):,} failed.")
        say(f"{summary}.")

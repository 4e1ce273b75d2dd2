"""`jointud annotate`."""

import argparse
from importlib import import_module
from importlib.util import find_spec

from jointud_plugin.commands.annotating import (
    add_annotate_options,
    annotator_options,
    corpus_of,
    write_corpus,
)
from jointud_plugin.errors import JointUDError


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the subcommand and its options."""
    parser = commands.add_parser("annotate", help="write lemmas, tags, features and trees")
    parser.add_argument("model", help="a model.tar.gz, a run's folder, a URL or hf://OWNER/REPO")
    parser.add_argument(
        "inputs", nargs="*", metavar="input", help="files, folders, or - for standard input"
    )
    add_annotate_options(parser)
    parser.add_argument(
        "--include-package",
        action="append",
        default=[],
        metavar="NAME",
        help="import your own parts",
    )
    parser.set_defaults(run=_annotate)


def _annotate(args: argparse.Namespace) -> None:
    from jointud_plugin.annotation.annotator import Annotator

    corpus = corpus_of(args.inputs or ["-"], args)
    for package in args.include_package:
        if not find_spec("allennlp"):
            raise JointUDError("--include-package needs the whole of jointud, not jointud-runtime")
        import_module("allennlp.common.util").import_module_and_submodules(package)
    write_corpus(corpus, Annotator.load(args.model, **annotator_options(args)))
    args.exit_at_once = not (args.include_package or args.ray)

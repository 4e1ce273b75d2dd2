"""`jointud annotate`."""

import argparse
from importlib import import_module

from jointud_plugin.commands.annotating import (
    add_annotate_options,
    annotator_options,
    write_annotated,
)


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the subcommand and its options."""
    parser = commands.add_parser("annotate", help="write lemmas, tags, features and trees")
    parser.add_argument("model", help="a model.tar.gz")
    parser.add_argument("inputs", nargs="*", metavar="input", help="files, or - for standard input")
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

    for package in args.include_package:
        import_module("allennlp.common.util").import_module_and_submodules(package)
    write_annotated(
        Annotator.load(args.model, **annotator_options(args)), args.inputs or ["-"], args
    )
    args.exit_at_once = not args.include_package

"""`jointud annotate`."""

import argparse

from jointud_plugin.commands.annotating import (
    add_annotate_options,
    add_package_option,
    annotator_options,
    corpus_of,
    import_packages,
    write_corpus,
)


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the subcommand and its options."""
    parser = commands.add_parser("annotate", help="write lemmas, tags, features and trees")
    parser.add_argument("model", help="a model.tar.gz, a run's folder, a URL or hf://OWNER/REPO")
    parser.add_argument(
        "inputs", nargs="*", metavar="input", help="files, folders, or - for standard input"
    )
    add_annotate_options(parser)
    add_package_option(parser)
    parser.set_defaults(run=_annotate)


def _annotate(args: argparse.Namespace) -> None:
    from jointud_plugin.annotation.annotator import Annotator

    corpus = corpus_of(args.inputs or ["-"], args)
    import_packages(args)
    write_corpus(corpus, Annotator.load(args.model, **annotator_options(args)))
    args.exit_at_once = not (args.include_package or args.ray)

"""`jointud info`: what a model predicts, and what it learned from."""

import argparse


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the command to those of `jointud`."""
    description = "show a model's columns, treebanks, licences and dev scores"
    parser = commands.add_parser("info", help=description, description=description)
    parser.add_argument("model", help="a model.tar.gz, a run's folder, a URL, or hf://OWNER/REPO")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the facts, one to a line."""
    from jointud_plugin.archive.facts import describe, read_facts

    for label, text in describe(read_facts(args.model)):
        print(f"{label + ':':<12}{text}")

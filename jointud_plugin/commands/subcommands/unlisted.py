"""Hides the stock subcommands that are of no use here. `python -m allennlp` still has them."""

from allennlp.commands import Subcommand

UNLISTED = (
    "build-vocab",  # Training counts its own vocabulary in a moment, and stores it in the archive.
    "checklist",  # Its suites test classifiers and question answering.
)

for _name in UNLISTED:
    del Subcommand._registry[Subcommand][_name]

"""`allennlp push-to-hf`: upload a model to the Hugging Face Hub, with a model card."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.commands.push_to_hf import PushToHf

from jointud_plugin import archive
from jointud_plugin.archive.facts import read_facts
from jointud_plugin.archive.hub import upload
from jointud_plugin.archive.publishing import model_card, write_shareable
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError

_HELP = {
    "repo_name": "the repository, as NAME or OWNER/NAME; it is created if need be",
    "serialization_dir": "a run's folder; only its model is uploaded",
    "archive_path": "a model.tar.gz",
    "local_repo_path": argparse.SUPPRESS,  # Nothing is cloned.
}


@Subcommand.register("push-to-hf", exist_ok=True)
class PushModel(PushToHf):
    """AllenNLP's command and options, on the hub's present API."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the command to those of `allennlp`."""
        subparser = super().add_subparser(parser)
        subparser.description = parser._choices_actions[-1].help = (
            "Upload a model to the Hugging Face Hub, with a model card."
        )
        for action in subparser._actions:
            action.help = _HELP.get(action.dest, action.help)
        subparser.add_argument(
            "--public",
            action="store_true",
            help="let anyone download a new repository; the model lists its treebank's words",
        )
        subparser.set_defaults(func=push)
        return subparser


def push(args: argparse.Namespace) -> None:
    """Upload the model, and print the name of that version of it."""
    if args.organization and "/" in args.repo_name:
        raise JointUDError("give the owner in --repo-name or as --organization, not both")
    repository = "/".join(filter(None, [args.organization, args.repo_name]))
    model = args.serialization_dir or args.archive_path
    read_facts(model)  # A fault is reported under the model's own name, not its copy's.
    with tempfile.TemporaryDirectory() as folder:
        write_shareable(model, copy := Path(folder, archive.MODEL))
        card = partial(model_card, read_facts(copy))
        print(upload(copy, repository, card, args.commit_message, args.public))
    if not args.public:
        say("A new repository is private. To share it, make it public in its settings on the hub.")

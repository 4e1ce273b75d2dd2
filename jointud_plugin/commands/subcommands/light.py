"""Makes the subcommands that run without AllenNLP known to it, so that its help lists them."""

import argparse

from allennlp.commands import Subcommand

from jointud_plugin.commands.allennlp import LIGHT_COMMANDS, light_command


class LightCommand(Subcommand):
    """A subcommand whose arguments and work are in the module of its name in `commands`."""

    requires_plugins = False

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the subcommand to AllenNLP's parser."""
        command = light_command(self.name)
        subparser = parser.add_parser(self.name, description=command.SUMMARY, help=command.SUMMARY)
        command.add_arguments(subparser)
        subparser.set_defaults(func=command.run)
        return subparser


for _name in LIGHT_COMMANDS:  # AllenNLP tells subcommands apart by their classes.
    Subcommand.register(_name, exist_ok=True)(type(_name.title(), (LightCommand,), {}))

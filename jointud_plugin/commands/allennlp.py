"""The `allennlp` command: AllenNLP's own, with this package's subcommands registered first."""

import argparse
import gc
import logging
import os
import pkgutil
import sys
import warnings
from importlib import import_module
from types import ModuleType

from jointud_plugin.commands import subcommands
from jointud_plugin.commands.exits import plain_exits

LIGHT_COMMANDS = ("evaluate", "score")
"""These run without importing AllenNLP, which would take longer than their work."""


def main() -> None:
    """Run the subcommand that the command line names."""
    with plain_exits():
        quieten()
        if len(sys.argv) > 1 and sys.argv[1] in LIGHT_COMMANDS:
            _run_light(sys.argv[1], sys.argv[2:])
        else:
            _run_allennlp()


def light_command(name: str) -> ModuleType:
    """The module of one of `LIGHT_COMMANDS`, with its `SUMMARY`, `add_arguments` and `run`."""
    return import_module(f"jointud_plugin.commands.{name}")


def _run_light(name: str, arguments: list[str]) -> None:
    command = light_command(name)
    parser = argparse.ArgumentParser(prog=f"allennlp {name}", description=command.SUMMARY)
    command.add_arguments(parser)
    # They hold whole files, and searching those often for cycles would take much of the time.
    gc.set_threshold(200_000)
    command.run(parser.parse_intermixed_args(arguments))


def _run_allennlp() -> None:
    # A plugin file cannot do this: AllenNLP parses its arguments before it loads plugins.
    for module in pkgutil.iter_modules(subcommands.__path__):
        import_module(f"{subcommands.__name__}.{module.name}")
    import_module("allennlp.commands").main(prog="allennlp")


def quieten() -> None:
    """Through the environment, which workers inherit. Call it before importing AllenNLP."""
    os.environ.setdefault("TQDM_LEAVE", "")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    if not sys.stderr.isatty() and "--file-friendly-logging" not in sys.argv:
        os.environ.setdefault("TQDM_DISABLE", "1")
    if not sys.warnoptions:  # AllenNLP uses much that torch has since deprecated.
        os.environ["PYTHONWARNINGS"] = "ignore"
        warnings.simplefilter("ignore")
    logging.basicConfig(level=os.environ.get("ALLENNLP_LOG_LEVEL", "ERROR"), format="%(message)s")

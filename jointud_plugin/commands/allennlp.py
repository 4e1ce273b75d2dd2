"""The `allennlp` command: AllenNLP's own, with this package's subcommands registered first."""

import logging
import os
import pkgutil
import sys
import warnings
from importlib import import_module

from jointud_plugin.commands import subcommands
from jointud_plugin.commands.exits import plain_exits


def main() -> None:
    with plain_exits():
        quieten()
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

"""The `jointud` command, which starts without torch or AllenNLP.

Each subcommand is a module of this package with `add_parser(commands)`, which sets the default
`run` to a function of the parsed arguments. All are imported at every start, so each imports
anything heavy inside `run`.
"""

import argparse
import os
import sys
from importlib import import_module

from jointud_plugin.commands.exits import plain_exits
from jointud_plugin.version import VERSION

_SUBCOMMANDS = ("annotate", "serve", "info", "init")


def main() -> None:
    """Run the subcommand that the command line names."""
    # NumPy reads these as it loads. It would start a thread for each core, and the word store's
    # huge pages can take a virtual machine longer to clear than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    parser = argparse.ArgumentParser(
        prog="jointud",
        description="Annotate with a JointUD model. To train one, see `allennlp train`.",
    )
    parser.add_argument("--version", action="version", version=f"jointud {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _SUBCOMMANDS:
        import_module(f"{__package__}.{name}").add_parser(commands)

    args, rest = parser.parse_known_args()
    if rest and ("inputs" not in args or any(word.startswith("--") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # argparse leaves over the inputs that follow an option.
        args.inputs += rest
    with plain_exits():
        args.run(args)
    if getattr(args, "exit_at_once", False):
        # All is written. Freeing the model object by object would be a twentieth of a short run.
        sys.stderr.flush()
        os._exit(0)

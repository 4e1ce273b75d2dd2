"""The `jointud` command, which starts without torch or AllenNLP."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from jointud_plugin.commands.annotating import (
    add_annotate_options,
    annotator_options,
    write_annotated,
)
from jointud_plugin.commands.exits import plain_exits
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # Too slow to import at every start.

        print(f"jointud {version('jointud')}")
        parser.exit()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="jointud",
        description="Annotate with a JointUD model. To train one, see `allennlp train`.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("annotate", help="write lemmas, tags, features and trees")
    command.add_argument("model", help="a model.tar.gz")
    command.add_argument(
        "inputs", nargs="*", metavar="input", help="files, or - for standard input"
    )
    add_annotate_options(command)
    command.add_argument(
        "--include-package",
        action="append",
        default=[],
        metavar="NAME",
        help="import your own parts",
    )
    command.set_defaults(run=_annotate)

    command = commands.add_parser("init", help="write out the experiments and the demo treebank")
    command.add_argument("folder", type=Path)
    command.set_defaults(run=_init)

    args, rest = parser.parse_known_args()
    if rest and (args.run is not _annotate or any(word.startswith("--") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # argparse leaves over the inputs that follow an option.
        args.inputs += rest
    with plain_exits():
        args.run(args)
    if args.run is _annotate and not args.include_package:
        # All is written. Freeing the model object by object would be a twentieth of a short run.
        sys.stderr.flush()
        os._exit(0)


def _annotate(args: argparse.Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread for each core.
    # The word store's huge pages can take a virtual machine longer to clear than they save.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    from jointud_plugin.annotation.annotator import Annotator

    for package in args.include_package:
        import_module("allennlp.common.util").import_module_and_submodules(package)
    write_annotated(
        Annotator.load(args.model, **annotator_options(args)), args.inputs or ["-"], args
    )


def _init(args: argparse.Namespace) -> None:
    package = Path(__file__).parents[1]
    # A wheel has them inside the package; a checkout, beside it.
    root = package / "resources" if (package / "resources").is_dir() else package.parent
    found = [*root.glob("experiments/**/*sonnet"), *root.glob("fixtures/*.*")]
    copies = {args.folder / file.relative_to(root): file.read_bytes() for file in found}
    if changed := [
        path for path, data in copies.items() if path.exists() and path.read_bytes() != data
    ]:
        raise JointUDError(f"{changed[0]}: exists and differs; nothing was written")
    for path, data in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    say(f"Wrote {args.folder / 'experiments'} and {args.folder / 'fixtures'}.")

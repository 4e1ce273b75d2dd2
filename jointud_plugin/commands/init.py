"""`jointud init`."""

import argparse
from pathlib import Path

from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.shipped import shipped_folder


def add_parser(commands: argparse._SubParsersAction) -> None:
    """Add the subcommand and its options."""
    parser = commands.add_parser("init", help="write out the experiments and the demo treebank")
    parser.add_argument("folder", type=Path)
    parser.set_defaults(run=_init)


def _init(args: argparse.Namespace) -> None:
    root = shipped_folder()
    resources = [*root.glob("experiments/**/*sonnet"), *root.glob("fixtures/*.*")]
    copies = {args.folder / file.relative_to(root): file.read_bytes() for file in resources}
    if changed := [
        path for path, data in copies.items() if path.exists() and path.read_bytes() != data
    ]:
        raise JointUDError(f"{changed[0]}: exists and differs; nothing was written")
    for path, data in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    say(f"Wrote {args.folder / 'experiments'} and {args.folder / 'fixtures'}.")

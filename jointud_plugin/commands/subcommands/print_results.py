"""`allennlp print-results`."""

import argparse
import json
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.commands.print_results import PrintResults, print_results_from_args

from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.errors import JointUDError


@Subcommand.register("print-results", exist_ok=True)
class PrintDevScores(PrintResults):
    """AllenNLP's table of runs, which shows their dev scores unless other keys are asked for."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """AllenNLP's options."""
        subparser = super().add_subparser(parser)
        adapt(
            subparser,
            "Print a line of figures for each finished run in a folder.",
            path="a run's folder, or a folder of runs",
            keys="keys of metrics.json to print (default: the best epoch and its dev scores)",
        )
        subparser.set_defaults(func=_print_results)
        return subparser


def _print_results(args: argparse.Namespace) -> None:
    files = sorted(Path(args.path).rglob(args.metrics_filename))
    if not files:
        raise JointUDError(f"{args.path}: no finished run here, with a {args.metrics_filename}")
    keys = dict.fromkeys(key for file in files for key in _keys(file))
    best = [key for key in keys if key.startswith("best_") and not key.endswith("_loss")]
    args.keys = args.keys or best or list(keys)
    print_results_from_args(args)


def _keys(file: Path) -> list[str]:
    try:
        return list(json.loads(file.read_bytes()).keys())
    except (ValueError, AttributeError) as error:
        raise JointUDError(f"{file}: not a JSON object of figures") from error

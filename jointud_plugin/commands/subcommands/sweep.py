"""`allennlp sweep`."""

import argparse
import shutil
from pathlib import Path

from allennlp.commands import Subcommand

from jointud_plugin import cache
from jointud_plugin.commands.annotating import positive
from jointud_plugin.commands.subcommands.train import add_source_options, sources
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.run import MODEL


@Subcommand.register("sweep")
class SweepSettings(Subcommand):
    """Trains an experiment with many settings, and keeps the best model."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the command and its options to AllenNLP's parser."""
        summary = "Search an experiment's settings on dev data. Repeat the command to resume."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("sweep", help="a sweep, such as experiments/sweeps/demo.jsonnet")
        subparser.add_argument(
            "-s",
            "--serialization-dir",
            metavar="DIR",
            help="the sweep's folder (default: in runs/)",
        )
        subparser.add_argument("--trials", type=positive, metavar="N", help="the study's total")
        subparser.add_argument(
            "--jobs", type=positive, default=1, metavar="N", help="trials at once"
        )
        subparser.add_argument(
            "--storage", metavar="URL", help="a database shared with other workers"
        )
        subparser.add_argument(
            "-o", "--overrides", default="", help="new values for the file's keys"
        )
        add_source_options(subparser)
        subparser.set_defaults(func=_sweep)
        return subparser


def _sweep(args: argparse.Namespace) -> None:
    # The other subcommands need not wait for Optuna to load.
    from jointud_plugin.sweep import results, storage
    from jointud_plugin.sweep.definition import read_sweep
    from jointud_plugin.sweep.folders import claim_folder
    from jointud_plugin.sweep.report import write_sweep_report
    from jointud_plugin.sweep.worker import Worker

    sweep = read_sweep(args.sweep, args.overrides, sources(args))
    folder = Path(args.serialization_dir or Path("runs", sweep.name))
    total = sweep.total(args.trials)
    claim_folder(folder, "sweep", sweep.name, sweep.experiment)
    with storage.plain_storage_errors(args.storage):
        study = storage.open_study(folder, args.storage, sweep)
        say(f"Sweeping in {folder}, to a total of {total} trials.")
        try:
            Worker(sweep, study, folder, total, args.include_package).run(args.jobs)
        finally:
            with results.locked(folder):
                results.keep_best_model(study, folder)
                if rows := results.table(sweep, study):
                    results.write_table(folder / "trials.csv", rows)
                    write_sweep_report(folder / "report.html", sweep, study, rows)
                if best := results.best_trial(study):
                    results.write_best(folder / "best.jsonnet", sweep, best)

    if running := sum(row["state"] == "running" for row in rows):
        say(f"{running} still running elsewhere. Repeat this command later to gather them.")
    else:
        shutil.rmtree(folder / cache.FOLDER, ignore_errors=True)
    if not best and not running:
        raise JointUDError(f"no trial finished: the reasons are in {folder / 'trials.csv'}")
    if best:
        scores, here = results.summary(best.user_attrs["scores"]), (folder / MODEL).exists()
        say(f"Best: trial {best.number} ({results.describe(best.params)})")
        say(f"Dev {sweep.metric}: {scores}")
        say(f"Report: {folder / 'report.html'}\nExperiment: {folder / 'best.jsonnet'}")
        say(
            f"Model: {folder / MODEL if here else 'with the worker at ' + best.user_attrs['place']}"
        )

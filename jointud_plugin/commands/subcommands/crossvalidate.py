"""`allennlp crossvalidate`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from allennlp.commands import Subcommand
from filelock import FileLock, Timeout

from jointud_plugin.commands.annotating import positive
from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.commands.subcommands.train import add_source_options, sources
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import write_text

if TYPE_CHECKING:
    from jointud_plugin.crossvalidation.plan import Plan

_REFUSED = {
    "dev": "each fold takes its dev data from the other folds; name the file with --treebank",
    **dict.fromkeys(("teacher", "text"), "a teacher may have learned the sentences of a fold"),
}


@Subcommand.register("crossvalidate")
class CrossValidate(Subcommand):
    """Annotates every sentence of a treebank with a model that never saw it."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the command and its options to AllenNLP's parser."""
        summary = "Score a treebank fold by fold, and list its likeliest errors."
        subparser = parser.add_parser(self.name, help=summary)
        add = subparser.add_argument
        add("experiment", help="an experiment, such as experiments/joint.jsonnet")
        add("-s", "--serialization-dir", metavar="DIR", help="for the results (default: in runs/)")
        add("--folds", type=positive, default=5, metavar="K", help="how many (default: 5)")
        add("--jobs", type=positive, default=1, metavar="N", help="trainings at once")
        add(
            "--learning-curve",
            action="store_true",
            help="also train on a half, a quarter and an eighth of the data",
        )
        add("--raw", action="store_true", help="also train segmenters, and score from raw text")
        add("-o", "--overrides", default="", help="new values for the experiment's dotted keys")
        add_source_options(subparser)
        adapt(
            subparser,
            f"{summary} Repeat the command to resume.",
            treebank="a folder (all its files), a file, or ud:NAME; repeat it to pool several",
            **dict.fromkeys(_REFUSED, argparse.SUPPRESS),
        )
        subparser.set_defaults(func=_crossvalidate)
        return subparser


def _crossvalidate(args: argparse.Namespace) -> None:
    # The other subcommands need not wait for these to load.
    from jointud_plugin.crossvalidation.plan import CURVE_STEPS, read_plan
    from jointud_plugin.crossvalidation.predictions import predict_folds
    from jointud_plugin.sweep.folders import claim_folder

    for option, reason in _REFUSED.items():
        if getattr(args, option):
            raise JointUDError(f"crossvalidate takes no --{option}: {reason}")
    if args.folds < 2:
        raise JointUDError("--folds must be at least 2")
    plan = read_plan(args.experiment, args.overrides, sources(args), args.folds, args.raw)
    steps = CURVE_STEPS if args.learning_curve else (1,)
    trainings = [training for step in reversed(steps) for training in plan.trainings(step)]
    folder = Path(args.serialization_dir or Path("runs", f"crossvalidation-{plan.name}"))
    claim_folder(folder, "crossvalidation", plan.name, plan.experiment)
    try:
        in_use = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise JointUDError(f"{folder}: another command is at work in it") from error
    with in_use:
        unit = "whole documents" if plan.folds.by_document else "neighbouring sentences"
        say(f"Cross-validating in {folder}, with {args.folds} folds of {unit}.")
        predict_folds(plan, trainings, folder, args.jobs, args.include_package)
        _show_results(plan, folder, steps)


def _show_results(plan: Plan, folder: Path, steps: tuple[int, ...]) -> None:
    """Write the files of a cross-validation whose folds are done, and print its scores."""
    from jointud_plugin.crossvalidation.predictions import PREDICTED, read_alternatives
    from jointud_plugin.crossvalidation.report import write_crossvalidation_report
    from jointud_plugin.crossvalidation.scores import score_folds
    from jointud_plugin.crossvalidation.suspects import find_suspects, write_suspects
    from jointud_plugin.evaluation.report import write_report
    from jointud_plugin.evaluation.tables import score_table

    scores = score_folds(plan, folder, steps)
    write_text(folder / "scores.json", [json.dumps(scores.record(), indent=2), "\n"])
    write_text(folder / PREDICTED, map(str, scores.overall.predicted))
    write_report(folder / "errors.html", scores.overall, f"The models' errors: {plan.name}")
    findings = find_suspects(plan.entries, read_alternatives(plan, folder))
    write_suspects(folder / "suspects.tsv", findings.suspects)
    write_crossvalidation_report(folder / "report.html", plan, scores, findings)

    print(score_table(scores.overall), flush=True)
    if scores.from_raw_text:
        print(f"\nFrom raw text:\n{score_table(scores.from_raw_text)}", flush=True)
    say(f"Report: {folder / 'report.html'}")
    say(f"Suspects: {folder / 'suspects.tsv'} ({len(findings.suspects):,} values)")

"""`allennlp evaluate`."""

import argparse
import json
import os

from allennlp.commands import Subcommand
from allennlp.commands.evaluate import Evaluate

from jointud_plugin.commands.annotating import add_running_options
from jointud_plugin.commands.subcommand import adapt, open_annotator
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.examples import read_gold
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.treebanks import resolve

_UNSUPPORTED = ("batch_weight_key", "extend_vocab", "embedding_sources_mapping", "auto_names")


@Subcommand.register("evaluate", exist_ok=True)
class EvaluateOfficially(Evaluate):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        adapt(
            subparser,
            "Score a model on a gold CoNLL-U file with the official CoNLL 2018 scorer.",
            input_file="the gold CoNLL-U file",
            output_file="write the scores here as JSON",
            predictions_output_file="write the model's CoNLL-U here",
            **dict.fromkeys(_UNSUPPORTED, argparse.SUPPRESS),
        )
        subparser.add_argument(
            "--raw", action="store_true", help="start from the text, not the tokens"
        )
        subparser.add_argument(
            "--report", metavar="FILE", help="write an HTML analysis of the errors"
        )
        add_running_options(subparser)
        subparser.set_defaults(func=_evaluate, auto_names=None)
        return subparser


def _evaluate(args: argparse.Namespace) -> None:
    from jointud_plugin.evaluation.official import evaluate

    for name in _UNSUPPORTED:
        if getattr(args, name):
            raise JointUDError(f"--{name.replace('_', '-')} does not apply to a JointUD model")
    path = resolve(args.input_file) if args.input_file != "-" else "-"
    gold = [sentence for sentence, _ in read_gold(path)]
    annotator = open_annotator(args)
    for output in filter(None, (args.output_file, args.predictions_output_file, args.report)):
        if any(
            os.path.realpath(output) == os.path.realpath(own) for own in (path, args.archive_file)
        ):
            raise JointUDError(f"{output}: is an input of this command, and would be lost")
    evaluation = evaluate(annotator, gold, path, args.raw)
    print(f"{'Metric':<10} {'F1':>6}")
    for metric, score in evaluation.scores.items():
        print(f"{metric:<10} {'n/a' if score is None else format(score, '.2f'):>6}", flush=True)
    if args.output_file:
        write_text(args.output_file, [json.dumps(evaluation.scores, indent=2), "\n"])
    if args.predictions_output_file:
        write_text(args.predictions_output_file, map(str, evaluation.predicted))
    if args.report:
        from jointud_plugin.evaluation.report import write_report

        write_report(args.report, evaluation, annotator.network.scheme.lexicon, args.input_file)

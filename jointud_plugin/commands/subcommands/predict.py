"""`allennlp predict`."""

import argparse

from allennlp.commands import Subcommand
from allennlp.commands.predict import Predict

from jointud_plugin.commands.annotating import add_annotate_options, corpus_of, write_corpus
from jointud_plugin.commands.own_predictors import (
    PredictorLines,
    has_own_analysis,
    has_own_lines,
    through_predictor,
)
from jointud_plugin.commands.subcommand import adapt, open_predictor
from jointud_plugin.errors import JointUDError


@Subcommand.register("predict", exist_ok=True)
class PredictConllu(Predict):
    """AllenNLP's command, with the inputs, outputs and options of `jointud annotate`."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the subcommand."""
        subparser = super().add_subparser(parser)
        without_effect = ("use_dataset_reader", "dataset_reader_choice", "multitask_head")
        adapt(
            subparser,
            "Annotate CoNLL-U, raw text or documents with a trained model.",
            input_file="a file, which may be .gz, a folder, or - for standard input",
            **dict.fromkeys(without_effect, argparse.SUPPRESS),
        )
        subparser.add_argument("more_files", nargs="*", default=[], help="further input files")
        add_annotate_options(subparser)
        subparser.set_defaults(func=_predict)
        return subparser


def _predict(args: argparse.Namespace) -> None:
    if args.silent and not (args.output_file or args.output_dir):
        raise JointUDError("--silent needs --output-file")
    corpus = corpus_of([args.input_file, *args.more_files], args)
    predictor, annotator = open_predictor(args)
    corpus.also_depends_on = [args.weights_file] if args.weights_file else []
    corpus.other_settings = args.overrides, args.predictor, args.predictor_args
    is_own = has_own_lines(predictor) or has_own_analysis(predictor)
    if args.ray and (is_own or args.overrides or args.weights_file):
        raise JointUDError(
            "--ray runs the archive as it is: not with -o, --weights-file or your own --predictor"
        )
    if has_own_lines(predictor):
        if args.output_dir or args.output_format:
            raise JointUDError(
                f"{args.predictor} has its own format, so --output-dir and --output-format do not "
                "apply"
            )
        corpus = PredictorLines(corpus, predictor)
    elif is_own:
        annotator = through_predictor(annotator, predictor)
    write_corpus(corpus, annotator)

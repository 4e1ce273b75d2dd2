"""`allennlp predict`."""

import argparse

from allennlp.commands import Subcommand
from allennlp.commands.predict import Predict

from jointud_plugin.commands.annotating import add_annotate_options, corpus_of, write_corpus
from jointud_plugin.commands.subcommand import adapt, open_annotator
from jointud_plugin.errors import JointUDError


@Subcommand.register("predict", exist_ok=True)
class PredictConllu(Predict):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        without_effect = ("use_dataset_reader", "dataset_reader_choice", "multitask_head")
        adapt(
            subparser,
            "Annotate CoNLL-U or raw text with a trained model, and write CoNLL-U.",
            input_file="a CoNLL-U or text file, which may be .gz, or - for standard input",
            **dict.fromkeys(without_effect, argparse.SUPPRESS),
        )
        subparser.add_argument("more_files", nargs="*", default=[], help="further input files")
        add_annotate_options(subparser)
        subparser.set_defaults(func=_predict)
        return subparser


def _predict(args: argparse.Namespace) -> None:
    if args.silent and not args.output_file:
        raise JointUDError("--silent needs --output-file")
    write_corpus(corpus_of([args.input_file, *args.more_files], args), open_annotator(args))

"""`allennlp evaluate`, which imports torch only if the model or an option needs it."""

import argparse
from dataclasses import replace

from jointud_plugin import archive
from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.commands.annotating import (
    add_package_option,
    add_running_options,
    annotator_options,
    import_packages,
)
from jointud_plugin.commands.scoring import (
    add_output_options,
    check_outputs,
    local_file,
    read_annotated,
    show_results,
)
from jointud_plugin.evaluation.official import evaluate
from jointud_plugin.ud.files import write_text

SUMMARY = "Score a model on a gold CoNLL-U file, or compare two models."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's arguments and options: AllenNLP's, where they apply, and our own."""
    parser.add_argument(
        "archive_file", metavar="MODEL", help="a model.tar.gz, a run's folder, a URL or hf:// name"
    )
    parser.add_argument("input_file", metavar="GOLD", help="the correct CoNLL-U")
    parser.add_argument("--raw", action="store_true", help="start from the text, not the tokens")
    parser.add_argument("--against", metavar="MODEL", help="a second model to compare it with")
    add_output_options(parser)
    parser.add_argument(
        "--predictions-output-file", metavar="FILE", help="write the first model's CoNLL-U here"
    )
    add_running_options(parser)
    parser.add_argument(
        "--cuda-device",
        type=int,
        metavar="N",
        help="a GPU's number, or -1 (default: a GPU if one works and the model needs torch)",
    )
    parser.add_argument("--weights-file", metavar="FILE", help="other weights for the first model")
    parser.add_argument(
        "-o", "--overrides", default="", help="new values for the first model's settings"
    )
    add_package_option(parser)
    # AllenNLP's commands all take it. This one draws no progress bar.
    parser.add_argument("--file-friendly-logging", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> None:
    """Let one or two models annotate the gold file's text, and score them."""
    models = [args]
    if args.against:
        changes = {"archive_file": args.against, "overrides": "", "weights_file": None}
        models.append(argparse.Namespace(**vars(args) | changes))
    gold_path = local_file(args.input_file)
    archives = [archive.locate(model.archive_file) for model in models]
    check_outputs(
        [args.output_file, args.predictions_output_file, args.report],
        [gold_path, *archives, args.weights_file, args.lexicon, args.udpipe],
    )
    gold = read_annotated(gold_path)
    import_packages(args)
    annotators = list(map(_open, models))  # A fault in the second shows before the first has run.
    evaluations = [
        replace(
            evaluate(annotator, gold, gold_path, args.raw), name=archive.shown(model.archive_file)
        )
        for model, annotator in zip(models, annotators, strict=True)
    ]
    if args.predictions_output_file:
        write_text(args.predictions_output_file, map(str, evaluations[0].predicted))
    show_results(evaluations, args.input_file, args)


def _open(args: argparse.Namespace) -> Annotator:
    asks_for_gpu = args.cuda_device is not None and args.cuda_device >= 0
    if not (asks_for_gpu or args.overrides or args.weights_file) and _is_exported(
        args.archive_file
    ):
        return Annotator.load(args.archive_file, **annotator_options(args))
    from allennlp.common.plugins import import_plugins

    from jointud_plugin.commands.subcommand import open_annotator

    import_plugins()
    return open_annotator(args)


def _is_exported(model: str) -> bool:
    scheme, manifest = (f"{archive.FOLDER}/{name}" for name in (archive.SCHEME, archive.MANIFEST))
    return scheme in archive.read_archive(model, {scheme, manifest}.__contains__)

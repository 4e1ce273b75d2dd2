"""What the `allennlp` subcommands that open a model share."""

import argparse
import json

from allennlp.common.checks import ConfigurationError
from allennlp.predictors import Predictor

from jointud_plugin import archive
from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.archival import load_model
from jointud_plugin.commands.annotating import annotator_options
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.errors import JointUDError
from jointud_plugin.predictor import JointUDPredictor
from jointud_plugin.training.devices import pick_device


def adapt(parser: argparse.ArgumentParser, description: str, **helps: str) -> None:
    """Let options be replaced, and reword AllenNLP's help where it speaks of JSON lines."""
    parser.description = description
    for container in (parser, *parser._action_groups):
        container.conflict_handler = "resolve"
    parser._mutually_exclusive_groups.clear()
    for action in parser._actions:
        action.container = parser._optionals  # type: ignore[attr-defined]
        action.help = helps.get(action.dest, action.help)
        if action.dest == "cuda_device":
            action.default, action.help = None, "a GPU's number, or -1 (default: a GPU if visible)"


def open_predictor(args: argparse.Namespace) -> tuple[Predictor, Annotator]:
    """The Predictor that the command names, and the Annotator that reads and labels for it."""
    try:
        arguments = dict(json.loads(getattr(args, "predictor_args", "").strip() or "{}"))
    except (ValueError, TypeError) as error:
        raise JointUDError(f"--predictor-args: expected a JSON object ({error})") from error
    try:
        kind = Predictor.by_name(getattr(args, "predictor", None) or "jointud")
    except ConfigurationError:
        raise JointUDError(
            f"--predictor: nothing is registered as {args.predictor}; name the module that "
            "registers it with --include-package"
        ) from None
    device = pick_device(args.cuda_device)
    model = load_model(args.archive_file, device, args.overrides, args.weights_file)
    # The archive's graphs know nothing of other weights or settings.
    in_torch = {"exported": False} if args.overrides or args.weights_file else {}
    if issubclass(kind, JointUDPredictor):
        predictor = stock = kind(model, TreebankReader(), **in_torch | arguments)
    else:
        predictor = kind(model, TreebankReader(), **arguments)
        stock = JointUDPredictor(model, TreebankReader(), exported=False)
    stock.annotator = stock.annotator.with_options(**annotator_options(args))
    stock.annotator.path = archive.locate(args.archive_file).absolute()
    return predictor, stock.annotator


def open_annotator(args: argparse.Namespace) -> Annotator:
    """The Annotator of the model's registered Predictor."""
    return open_predictor(args)[1]

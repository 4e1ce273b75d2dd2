"""What the `allennlp` subcommands that open a model share."""

import argparse
import json

import torch
from allennlp.predictors import Predictor

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.archival import load_model
from jointud_plugin.commands.annotating import annotator_options
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.errors import JointUDError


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


def open_annotator(args: argparse.Namespace) -> Annotator:
    """The Annotator of the model's registered Predictor."""
    device = args.cuda_device
    if device is None:
        device = 0 if torch.cuda.is_available() else -1
    model = load_model(args.archive_file, device, args.overrides, args.weights_file)
    # The archive's graphs know nothing of other weights or settings.
    options = annotator_options(args) | {"exported": not (args.overrides or args.weights_file)}
    try:
        options |= json.loads(getattr(args, "predictor_args", "") or "{}")
    except ValueError as error:
        raise JointUDError(f"--predictor-args: {error}") from error
    predictor = Predictor.by_name(getattr(args, "predictor", None) or model.default_predictor)
    return predictor(model, TreebankReader(), **options).annotator

"""`allennlp find-lr`: AllenNLP's search, on the trainer that `allennlp train` would use."""

import argparse
import math
import tempfile
from pathlib import Path

from allennlp.commands import Subcommand, find_learning_rate
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import prepare_environment

from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.commands.subcommands.train import add_source_options, sources
from jointud_plugin.errors import JointUDError
from jointud_plugin.training import experiment

_PLOT = "lr-losses.png"
_FEWEST_BATCHES = 11
_SMOOTHING = 0.98


@Subcommand.register("find-lr", exist_ok=True)
class FindLearningRate(find_learning_rate.FindLearningRate):
    """Plots the loss against a rising learning rate. It deletes nothing, unlike AllenNLP's."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """AllenNLP's options, and those that name a treebank."""
        subparser = super().add_subparser(parser)
        adapt(
            subparser,
            "Train on a few batches with a rising learning rate, and plot the loss.",
            param_path="an experiment, such as experiments/fast.jsonnet",
            serialization_dir=f"the folder for {_PLOT}",
            force=f"replace {_PLOT} if it is there",
            overrides="new values for dotted keys, as in `allennlp train`",
        )
        add_source_options(subparser)
        subparser.set_defaults(func=_find_learning_rate)
        return subparser


def _find_learning_rate(args: argparse.Namespace) -> None:
    plot = Path(args.serialization_dir, _PLOT)
    if plot.exists() and not args.force:
        raise JointUDError(f"{plot}: exists; replace it with --force")
    if args.num_batches < _FEWEST_BATCHES:
        raise JointUDError(f"--num-batches must be at least {_FEWEST_BATCHES}")
    if not 0 < args.start_lr < args.end_lr:
        raise JointUDError("--start-lr must be above 0, and --end-lr above it")
    config = experiment.read_jsonnet(args.param_path, args.overrides)
    chosen = experiment.read_overrides(args.overrides)
    config = experiment.with_sources(config, sources(args), chosen)
    experiment.check(config)
    plot.parent.mkdir(parents=True, exist_ok=True)
    rates, losses = _search(config, args)
    losses = find_learning_rate._smooth(losses, _SMOOTHING)
    find_learning_rate._save_plot(rates, losses, str(plot))
    finite = [pair for pair in zip(losses, rates, strict=True) if math.isfinite(pair[0])]
    if finite:
        print(f"The loss was lowest at a learning rate of {min(finite)[1]:.2g}.")
    print(f"Plot: {plot}")


def _search(config: experiment.Config, args: argparse.Namespace) -> tuple[list[float], list[float]]:
    """The learning rates that were tried, and the loss at each."""
    prepare_environment(Params(dict(config)))
    settings = {
        key: value for key, value in config.items() if key not in experiment.READ_BY_ALLENNLP
    }
    settings["trainer"]["callbacks"] = []
    with tempfile.TemporaryDirectory() as folder:
        training = TrainModel.from_params(Params(settings), serialization_dir=folder, local_rank=0)
        return find_learning_rate.search_learning_rate(
            training.trainer,
            start_lr=args.start_lr,
            end_lr=args.end_lr,
            num_batches=args.num_batches,
            linear_steps=args.linear,
            stopping_factor=args.stopping_factor,
        )

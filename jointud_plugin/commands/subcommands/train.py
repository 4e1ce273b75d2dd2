"""`allennlp train`."""

import argparse
from dataclasses import fields
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.commands.train import Train

from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.training import experiment, run
from jointud_plugin.training.progress import describe_scores


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--treebank", metavar="PATH", help="a UD folder, or one training file")
    parser.add_argument(
        "--dev", metavar="FILE", help="dev data (default: the folder's, or held out)"
    )
    parser.add_argument(
        "--vectors", metavar="FILE", help="fastText vectors: .vec, .vec.gz or a URL"
    )
    parser.add_argument("--udpipe", metavar="FILE", help="store this UDPipe model; train none")
    parser.add_argument("--from-model", metavar="MODEL", help="continue from this model.tar.gz")


def sources(args: argparse.Namespace) -> experiment.Sources:
    return experiment.Sources(*(getattr(args, field.name) for field in fields(experiment.Sources)))


@Subcommand.register("train", exist_ok=True)
class TrainOnTreebank(Train):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        adapt(
            subparser,
            "Train a model on a Universal Dependencies treebank.",
            param_path="an experiment, such as experiments/fast.jsonnet",
            force="replace the run that is in the folder",
            overrides="""new values for dotted keys, such as '{"trainer.num_epochs": 10}'""",
        )
        subparser.add_argument(
            "-s",
            "--serialization-dir",
            metavar="DIR",
            help="the run's folder (default: new, in runs/)",
        )
        add_source_options(subparser)
        subparser.set_defaults(func=_train)
        return subparser


def _train(args: argparse.Namespace) -> None:
    config = experiment.read_jsonnet(args.param_path, args.overrides)
    if config.get("type") != "jointud":
        raise JointUDError(
            f"{args.param_path}: not a JointUD experiment. A sweep needs `allennlp sweep`, and "
            "another AllenNLP model needs `python -m allennlp`"
        )
    config = experiment.with_sources(config, sources(args))
    if args.serialization_dir:
        run.check_folder(Path(args.serialization_dir), config, args.recover, args.force)
    elif args.recover:
        raise JointUDError("--recover needs the run's folder: name it with -s")
    experiment.check(config)
    experiment.announce_held_out(config)
    folder = Path(args.serialization_dir or run.new_folder(Path(args.param_path).stem))
    say(f"Training in {folder} (details go to its out.log).")
    options = ("node_rank", "include_package", "dry_run", "file_friendly_logging")
    try:
        metrics = run.train(
            config, folder, args.force, **{name: getattr(args, name) for name in options}
        )
    except KeyboardInterrupt:
        say(f"Interrupted. To finish, repeat the command with -s {folder} --recover.")
        raise
    if metrics:
        scores = describe_scores(metrics, "best_validation_")
        say(f"Best epoch {metrics['best_epoch'] + 1}, dev accuracy on gold tokens: {scores}")
        if scores := describe_scores(metrics, "test_"):
            say(f"Test accuracy on gold tokens: {scores}")
        say(f"Report: {folder / 'report.html'}\nModel: {folder / run.MODEL}")

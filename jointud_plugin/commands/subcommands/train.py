"""`allennlp train`."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from allennlp.commands import Subcommand
from allennlp.commands.train import Train

from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.training import experiment, run
from jointud_plugin.training.devices import CPU, pick_device
from jointud_plugin.training.failures import NO_ROOM
from jointud_plugin.training.progress import describe_scores
from jointud_plugin.ud.treebanks import named_treebanks


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Add an option for each field of `experiment.Sources`."""
    parser.add_argument(
        "--treebank",
        metavar="PATH",
        action="append",
        help="a UD folder, a training file or ud:Greek-GDT@2.12. The first is the target",
    )
    parser.add_argument(
        "--dev", metavar="FILE", help="dev data (default: the folder's, or held out)"
    )
    parser.add_argument(
        "--vectors", metavar="FILE", help="word vectors: .vec, .vec.gz, a URL or a spaCy pipeline"
    )
    parser.add_argument("--udpipe", metavar="FILE", help="store this UDPipe model; train none")
    parser.add_argument("--from-model", metavar="MODEL", help="continue from this model.tar.gz")
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    parser.add_argument("--teacher", metavar="MODEL", help="learn from its labels too", **several)
    parser.add_argument(
        "--text",
        metavar="FILE",
        help="files or folders of text for the teacher to label",
        **several,
    )


def sources(args: argparse.Namespace) -> experiment.Sources:
    """What the options of `add_source_options` were given."""
    return experiment.Sources(*(getattr(args, field.name) for field in fields(experiment.Sources)))


@Subcommand.register("train", exist_ok=True)
class TrainOnTreebank(Train):
    """AllenNLP's `train`, with options for the data and checks before any file is touched."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """Add the subcommand and its options."""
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
    chosen = experiment.read_overrides(args.overrides)
    config = experiment.with_sources(config, sources(args), chosen)
    if args.serialization_dir:
        folder = Path(args.serialization_dir)
        run.check_folder(folder, config, args.recover, args.force, args.node_rank)
    elif args.recover:
        raise JointUDError("--recover needs the run's folder: name it with -s")
    experiment.check(config)
    _check_devices(config)
    experiment.announce_held_out(config)
    if len(names := list(named_treebanks(config["train_data_path"]))) > 1:
        say(f"The target is {names[0]}. The other treebanks are {', '.join(names[1:])}.")
    folder = Path(args.serialization_dir or run.new_folder(Path(args.param_path).stem))
    say(f"Training in {folder} (details go to its out.log).")
    options = ("node_rank", "include_package", "dry_run", "file_friendly_logging")
    repeat = f"repeat the command with -s {folder} --recover"
    repeat += ", and without --force" if args.force else ""
    try:
        metrics = run.train(
            config, folder, args.force, **{name: getattr(args, name) for name in options}
        )
    except KeyboardInterrupt:
        say(f"Interrupted. To finish, {repeat}.")
        raise
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise JointUDError(
            f"{error.filename}: {error.strerror}. Make room; then {repeat}"
        ) from error
    if metrics:
        run.tidy(folder)
        scores = describe_scores(metrics, "best_validation_")
        say(f"Best epoch {metrics['best_epoch'] + 1}, dev accuracy on gold tokens: {scores}")
        if scores := describe_scores(metrics, "test_"):
            say(f"Test accuracy on gold tokens: {scores}")
        say(f"Report: {folder / 'report.html'}\nModel: {folder / run.MODEL}")


def _check_devices(config: experiment.Config) -> None:
    """Refuse a GPU that was asked for and does not work, and say so if the CPU must stand in."""
    workers = (config.get("distributed") or {}).get("cuda_devices")
    for asked in workers or [config["trainer"].get("cuda_device")]:
        if pick_device(asked) == CPU and asked is None and torch.cuda.device_count():
            say("There is a GPU, but torch cannot use it: training on the CPU.")

"""`allennlp count-instances`."""

import argparse

from allennlp.commands import Subcommand
from allennlp.commands.count_instances import CountInstances
from allennlp.common import Params
from allennlp.training.util import data_loaders_from_params

from jointud_plugin.commands.subcommand import adapt
from jointud_plugin.commands.subcommands.train import add_source_options, sources
from jointud_plugin.training import experiment


@Subcommand.register("count-instances", exist_ok=True)
class CountSentences(CountInstances):
    """Counts what `allennlp train` would train on, given the same options."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        """AllenNLP's options, and those that name a treebank."""
        subparser = super().add_subparser(parser)
        adapt(
            subparser,
            "Count the sentences and words that an experiment would train on.",
            param_path="an experiment, such as experiments/fast.jsonnet",
            overrides="new values for dotted keys, as in `allennlp train`",
        )
        add_source_options(subparser)
        subparser.set_defaults(func=_count)
        return subparser


def _count(args: argparse.Namespace) -> None:
    config = experiment.read_jsonnet(args.param_path, args.overrides)
    config = experiment.with_sources(config, sources(args))
    loader = data_loaders_from_params(Params(config), validation=False, test=False)["train"]
    lengths = [len(instance["sentences"].metadata) for instance in loader.iter_instances()]
    print(f"The treebank data has {len(lengths)} instances (sentences) and {sum(lengths)} words.")

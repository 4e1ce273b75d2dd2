"""An epoch's cost on one core: with and without the paper's decoder, and on tenfold data."""

import argparse
import gc
import tempfile
import warnings
from itertools import count
from pathlib import Path
from statistics import median
from timeit import repeat
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params

from jointud_plugin.training.experiment import Sources, overridden, read_jsonnet, with_sources
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import read_sentences

EXPERIMENTS = Path(__file__).parents[1] / "experiments"


def epoch_seconds(experiment: str, treebank: str, changes: dict[str, Any]) -> float:
    """The median of three passes over the training data, after one that compiles kernels."""
    config = with_sources(
        read_jsonnet(str(EXPERIMENTS / experiment)), Sources(treebank, dev=treebank)
    )
    config = overridden(config, {"trainer.callbacks": [], "data_loader.min_batches": 1, **changes})
    settings = {
        key: value for key, value in config.items() if not key.endswith(("_seed", "_archive"))
    }
    with tempfile.TemporaryDirectory() as folder:
        trainer = TrainModel.from_params(
            Params(settings), serialization_dir=folder, local_rank=0
        ).trainer
        epochs = count(1)
        trainer._train_epoch(0)
        return median(
            repeat(lambda: trainer._train_epoch(next(epochs)), gc.enable, number=1, repeat=3)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper_data", help="a training file for the paper's model")
    parser.add_argument(
        "large_data", help="a training file, compared with every tenth sentence of it"
    )
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    whole, without = (
        epoch_seconds("sv_lines.jsonnet", args.paper_data, c) for c in ({}, {"model.lemma": None})
    )
    print(f"paper: {whole:.1f} s with the decoder, {without:.1f} s without: {whole / without:.2f}x")
    with tempfile.NamedTemporaryFile() as tenth:
        write_text(tenth.name, map(str, list(read_sentences(args.large_data))[::10]))
        large, small = (
            epoch_seconds("fast.jsonnet", data, {}) for data in (args.large_data, tenth.name)
        )
    print(f"fast: {large:.1f} s on all the data, {small:.1f} s on a tenth: {large / small:.2f}x")


if __name__ == "__main__":
    main()

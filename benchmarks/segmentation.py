"""Trains the segmenter alone, as `allennlp train` does, and scores it on each treebank's test set.

    python benchmarks/segmentation.py UD_Swedish-LinES UD_Tamil-TTB [--encoder ACCURATE_MODEL]

A treebank without a training file is trained on its dev file. With `--encoder`, there is also a
score with `accurate`'s judge, which reads that model's transformer. With `--udpipe`, that model's
scores and speed are given beside ours.
"""

import argparse
import time
import warnings
from pathlib import Path

import torch
from allennlp.common import Params

from jointud_plugin import archive
from jointud_plugin.encoders import open_encoder
from jointud_plugin.evaluation.official import score
from jointud_plugin.segmentation.passages import passages
from jointud_plugin.segmentation.protocol import SEGMENTER_JUDGE
from jointud_plugin.segmentation.splitter import Splitter
from jointud_plugin.training.experiment import read_jsonnet
from jointud_plugin.training.segmenters.gold import gold_sentences
from jointud_plugin.training.segmenters.network import NetworkTraining
from jointud_plugin.ud.sentences import Sentence, read_sentences
from jointud_plugin.ud.spacing import running_text

EXPERIMENT = Path(__file__).parents[1] / "experiments/accurate.jsonnet"


def scores_of(splitter: Splitter, gold: list[Sentence]) -> str:
    """Words and Sentences, and words a second of the processor's time."""
    splitter.check("text")
    started = time.process_time()
    split = splitter.sentences(list(passages(running_text(gold), "text")), "text")
    seconds = time.process_time() - started
    sentences = [sentence for passage in split for sentence in passage]
    scores = score(gold, sentences, [], "the test set")
    speed = sum(len(sentence.words) for sentence in sentences) / seconds
    return f"{scores['Words']:.2f}\t{scores['Sentences']:.2f}\t{speed:.0f}"


def main() -> None:
    """Print a line for each treebank and segmenter."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="+", type=Path)
    parser.add_argument("--encoder", help="an `accurate` model, for the judge")
    parser.add_argument("--udpipe", help="a UDPipe model to compare with")
    parser.add_argument("--part", choices=("test", "dev"), default="test", help="what to score")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    experiment = read_jsonnet(str(EXPERIMENT))
    training = NetworkTraining.from_params(
        Params({k: v for k, v in experiment["segmenter"].items() if k != "type"})
    )
    encoder = args.encoder and open_encoder(archive.own_files(archive.read_archive(args.encoder)))
    print("treebank\tsegmenter\tWords\tSentences\twords/s")
    for folder in args.treebanks:
        data = next(folder.glob("*-ud-train.conllu"), None) or next(folder.glob("*-ud-dev.conllu"))
        gold = list(read_sentences(next(folder.glob(f"*-ud-{args.part}.conllu"))))
        sentences = gold_sentences(list(read_sentences(data)))
        files = training.train(sentences, experiment["random_seed"], encoder)
        splitters = {"ours": Splitter(files)}
        if SEGMENTER_JUDGE in files:
            splitters["judged"] = Splitter(files, open_encoder=lambda: encoder)
        if args.udpipe:
            splitters["UDPipe"] = Splitter({}).with_udpipe(args.udpipe)
        for name, splitter in splitters.items():
            print(folder.name, name, scores_of(splitter, gold), sep="\t", flush=True)


if __name__ == "__main__":
    main()

"""Prints the seconds that one of JointUD's interfaces takes on a file, once its model is loaded."""

import os
import sys
import time
import warnings
from collections import deque

from jointud_plugin import Annotator
from jointud_plugin.annotation.corpus import Corpus
from jointud_plugin.commands.annotating import write_corpus
from jointud_plugin.ud.sentences import FORM, read_sentences


def main(interface: str, model: str, path: str) -> None:
    warnings.simplefilter("ignore")
    if interface == "predict":
        from jointud_plugin.archival import load_model
        from jointud_plugin.dataset_reader import TreebankReader
        from jointud_plugin.predictor import JointUDPredictor

        annotator = JointUDPredictor(load_model(model), TreebankReader()).annotator
    else:
        annotator = Annotator.load(model)
    forms = [[word[FORM] for word in sentence.words] for sentence in read_sentences(path)]
    start = time.perf_counter()
    if interface == "stream":
        deque(annotator.stream(forms), 0)
    elif interface == "calls":
        deque((annotator.annotate(words) for words in forms), 0)
    elif interface == "predict":
        write_corpus(Corpus([path], output_file=os.devnull), annotator)
    else:
        deque(annotator.annotate_files([path]), 0)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What teaching costs apart from the network: labelling a text, and reading the labels back.

python benchmarks/teaching_cost.py TEACHER TREEBANK TEXT [--epochs N]

Labels are kept in JOINTUD_CACHE if that is set, so a second run times the reading alone.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from allennlp.common import Params

from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training.data_loader import SentenceLoader
from jointud_plugin.training.experiment import Sources, read_jsonnet, with_sources
from jointud_plugin.training.teaching.course import Course
from jointud_plugin.training.teaching.labels import label_texts
from jointud_plugin.training.teaching.settings import pop_teaching

JOINT = Path(__file__).parents[1] / "experiments" / "joint.jsonnet"


def report(step: str, words: int, seconds: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{step}: {words:,} words, {words / seconds:,.0f} a second; peak {peak:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("teacher", "treebank", "text"):
        parser.add_argument(name)
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()
    sources = Sources(args.treebank, teacher=[args.teacher], text=[args.text])
    config = with_sources(read_jsonnet(str(JOINT)), sources)
    train, dev = config["train_data_path"], config["validation_data_path"]
    teaching = pop_teaching(Params(config))
    assert teaching
    with tempfile.TemporaryDirectory() as run:
        start = time.perf_counter()
        labels = label_texts(teaching, run, train, dev)
        print(labels.describe())
        report("labelling, by the clock", labels.words, time.perf_counter() - start)

        course = Course.plan(teaching, labels, gold_words=0)
        settings = {key: value for key, value in config["data_loader"].items() if key != "type"}
        loader = SentenceLoader(TreebankReader(), train, course=course, **settings)
        for epoch in range(1, args.epochs + 1):
            start = time.process_time()
            words = sum(len(sentence) for batch in loader for sentence in batch["sentences"])
            report(f"reading epoch {epoch}, in CPU time", words, time.process_time() - start)


if __name__ == "__main__":
    main()

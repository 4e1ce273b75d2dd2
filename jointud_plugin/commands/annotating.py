"""What `jointud annotate` and `allennlp predict` share: their options and their output."""

import argparse
import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from jointud_plugin.ud.files import write_bytes
from jointud_plugin.ud.formats import FORMATS

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def add_running_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--udpipe", metavar="FILE", help="a UDPipe model to split raw text with")
    parser.add_argument("--threads", type=positive, metavar="N", help="cores to use (default: all)")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="form, optional UPOS and lemma to enforce"
    )
    parser.add_argument(
        "--batch-size", type=positive, metavar="N", help="most sentences in a batch (same result)"
    )


def add_annotate_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-file", metavar="FILE", help="instead of standard output")
    parser.add_argument(
        "--input-format", choices=FORMATS, help="default: text for .txt files, otherwise conllu"
    )
    add_running_options(parser)
    parser.add_argument(
        "--fill-gaps", action="store_true", help="keep the values that the input has"
    )
    parser.add_argument("--confidence", action="store_true", help="add probabilities to MISC")


def annotator_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("udpipe", "threads", "lexicon", "batch_size", "fill_gaps", "confidence")
    return {name: getattr(args, name) for name in names if hasattr(args, name)}


def write_annotated(
    annotator: "Annotator", inputs: Sequence[str], args: argparse.Namespace
) -> None:
    # Rows hold no cycles, and searching thousands of them for some would take a tenth of the time.
    gc.freeze()
    gc.set_threshold(200_000)
    blocks = annotator.annotate_blocks(inputs, args.input_format)
    to_file = args.output_file not in (None, "-")
    if sys.stderr.isatty() and (to_file or not sys.stdout.isatty()):
        blocks = _with_progress(blocks)
    encoded = (block for block, _ in blocks)
    if to_file:
        write_bytes(args.output_file, encoded)
    else:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.writelines(encoded)


def _with_progress(blocks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    from tqdm import tqdm

    with tqdm(unit=" words", unit_scale=True, leave=True) as bar:
        for block, words in blocks:
            bar.update(words)
            yield block, words

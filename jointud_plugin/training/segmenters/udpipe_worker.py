"""Trains UDPipe. It holds Python's lock while it does, so this runs as a process of its own."""

import json
import os
import select
import shutil
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO
from unicodedata import normalize

from ufal import udpipe

from jointud_plugin import archive
from jointud_plugin.cache import cached
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.segmenters.gold import NO_SPACING, shows_spacing, token_spacing
from jointud_plugin.ud.files import replacing
from jointud_plugin.ud.sentences import DEPREL, DEPS, HEAD, ID, MISC, Sentence
from jointud_plugin.ud.treebanks import DataPath, read_data

NONE = udpipe.Trainer.NONE


def train(run: str, train_data: DataPath, dev_data: DataPath | None, options: list[str]) -> None:
    """`options` are UDPipe's own, for the tokenizer, the tagger and the parser."""
    if (stored := Path(run, archive.FOLDER, archive.UDPIPE)).exists():
        return  # The run is being recovered.
    parts = [
        [sentence for sentence, _ in read_data(data)] if data else []
        for data in (train_data, dev_data)
    ]
    if options[0] != NONE and not shows_spacing(parts[0]):
        raise JointUDError(NO_SPACING)
    if options[2] != NONE:
        parts = [list(filter(_has_tree, part)) for part in parts]
        if not parts[0]:
            raise JointUDError("the data has no trees for UDPipe's parser")
    texts = [normalize("NFC", "".join(map(_for_udpipe, part))) for part in parts]

    def make(file: IO[bytes]) -> None:
        error = udpipe.ProcessingError()
        model = udpipe.Trainer.train(
            "morphodita_parsito", *map(read_conllu, texts), *options, error
        )
        if error.occurred():
            raise JointUDError(error.message)
        file.write(model)

    trained = cached(run, "udpipe", [*options, *texts], make)
    with open(trained, "rb") as source, replacing(stored) as target:
        shutil.copyfileobj(source, target)


def _has_tree(sentence: Sentence) -> bool:
    return all("_" not in (word[HEAD], word[DEPREL]) for word in sentence.words)


def _for_udpipe(sentence: Sentence) -> str:
    """Without what UDPipe refuses, and with SpaceAfter=No wherever `# text` shows it."""
    tokens = list(sentence.tokens())
    spacing = token_spacing(sentence, [token for token, _ in tokens])
    for (token, words), spaced in zip(tokens, spacing, strict=True):
        if token is not words[0]:
            token[2:] = ["_"] * 8
        for word in words:
            word[2:] = [cell.replace(" ", "\xa0") for cell in word[2:DEPS]] + ["_", "_"]
        token[MISC] = "_" if spaced else "SpaceAfter=No"
    return str(Sentence([row for row in sentence.rows if len(row) == 1 or "." not in row[ID]], []))


def read_conllu(conllu: str) -> Iterable[udpipe.Sentence]:
    """CoNLL-U as the sentences that UDPipe trains on."""
    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(conllu)
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.push_back(sentence)
    if error.occurred():
        raise JointUDError(error.message)
    return sentences


def _end_with_parent() -> None:
    """No thread can watch for the parent's death while UDPipe trains, but the kernel can.

    The parent holds the other end of standard input, whose closing then sends a fatal SIGIO.
    """
    if os.name == "posix":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)
        if select.select([0], [], [], 0)[0]:
            sys.exit("the training has ended")


if __name__ == "__main__":
    _end_with_parent()
    try:
        train(*json.loads(sys.argv[1]))
    except JointUDError as fault:
        sys.exit(f"\n{fault}")

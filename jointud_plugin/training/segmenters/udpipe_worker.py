"""Trains UDPipe. It holds Python's lock while it does, so this runs as a process of its own."""

import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO
from unicodedata import normalize

from ufal import udpipe

from jointud_plugin import archive
from jointud_plugin.cache import cached
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import replacing
from jointud_plugin.ud.sentences import DEPREL, DEPS, FORM, HEAD, ID, MISC, Sentence
from jointud_plugin.ud.spacing import text_comment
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
    shows_spacing = any(text_comment(s) or "SpaceAfter=No" in str(s) for s in parts[0])
    if options[0] != NONE and not shows_spacing:
        raise JointUDError("the data has neither `# text` nor SpaceAfter=No to learn spacing from")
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
    text = text_comment(sentence)
    for token, words in sentence.tokens():
        joined = "SpaceAfter=No" in token[MISC].split("|")
        if text.startswith(token[FORM]):
            text = text.removeprefix(token[FORM])
            joined = not text[0].isspace() if text else joined
            text = text.lstrip()
        else:
            text = ""
        if token is not words[0]:
            token[2:] = ["_"] * 8
        for word in words:
            word[2:] = [cell.replace(" ", "\xa0") for cell in word[2:DEPS]] + ["_", "_"]
        token[MISC] = "SpaceAfter=No" if joined else "_"
    return str(Sentence([row for row in sentence.rows if len(row) == 1 or "." not in row[ID]], []))


def read_conllu(conllu: str) -> Iterable[udpipe.Sentence]:
    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(conllu)
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.push_back(sentence)
    if error.occurred():
        raise JointUDError(error.message)
    return sentences


if __name__ == "__main__":
    try:
        train(*json.loads(sys.argv[1]))
    except JointUDError as fault:
        sys.exit(f"\n{fault}")

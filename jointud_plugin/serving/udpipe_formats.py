"""The input and output formats that only UDPipe's protocol has, done by UDPipe's own library."""

import re
from collections.abc import Iterable, Iterator

from ufal import udpipe

from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.layout import SPACE_RUN
from jointud_plugin.ud.sentences import Sentence, parse_sentences

INPUTS = ("horizontal", "vertical", "generic_tokenizer")
OUTPUTS = ("conllu", "horizontal", "vertical", "plaintext", "matxin")

_ESCAPE = re.compile(r"\\\\|\\u([0-9A-F]{4})")
_SPACING_NOTE = re.compile(r"(?<=[\t|])Spaces(?:After|Before|InToken)=[^|\t\n]*")


def read(text: str, input_format: str) -> Iterator[Sentence]:
    """The sentences of `text`. The format is one of `INPUTS`, with any options after `=`."""
    reader = udpipe.InputFormat.newInputFormat(input_format)
    if reader is None:
        raise JointUDError(f"input: {input_format[:40]!r} has options that UDPipe does not know")
    reader.setText(text)
    to_conllu = udpipe.OutputFormat.newConlluOutputFormat()
    for sentence in _sentences(reader):
        yield from parse_sentences(to_conllu.writeSentence(sentence).split("\n"), "data")


def write(conllu: Iterable[str], output_format: str) -> Iterator[str]:
    """Runs of sentences in another format: one of `OUTPUTS`, with any options after `=`."""
    writer = udpipe.OutputFormat.newOutputFormat(output_format)
    if writer is None:
        raise JointUDError(f"output: {output_format[:40]!r} has options that UDPipe does not know")
    reader = udpipe.InputFormat.newConlluInputFormat()
    for text in conllu:
        reader.setText(_SPACING_NOTE.sub(_with_udpipe_escapes, text))
        yield "".join(map(writer.writeSentence, _sentences(reader)))
    yield writer.finishDocument()


def _with_udpipe_escapes(note: re.Match[str]) -> str:
    """UDPipe writes a space such as U+00A0 as it is, and would not understand our `\\u00A0`."""
    return _ESCAPE.sub(_as_written, note[0])


def _as_written(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else ""
    is_space = SPACE_RUN.match(character) and character not in "\t\r\n"
    return character if is_space else escape[0]


def _sentences(reader: udpipe.InputFormat) -> Iterator[udpipe.Sentence]:
    sentence, error = udpipe.Sentence(), udpipe.ProcessingError()
    while reader.nextSentence(sentence, error):
        yield sentence
    if error.occurred():
        raise JointUDError(f"data: {error.message}")

"""UDPipe's `/process`: from a request's parameters to its reply."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.documents.writing import convert_conllu
from jointud_plugin.errors import JointUDError
from jointud_plugin.serving import udpipe_formats
from jointud_plugin.serving.admission import Job
from jointud_plugin.serving.models import COLUMNS_OF_COMPONENT, ServedModel, choose_model
from jointud_plugin.ud.sentences import COLUMNS, MISC, Sentence, sentences_of
from jointud_plugin.version import VERSION

MAX_SENTENCE_WORDS = 1000
"""As in UDPipe. A parser's time and memory grow with the square of a sentence's length."""

INPUTS = ("conllu", *udpipe_formats.INPUTS)
OUTPUTS = (*udpipe_formats.OUTPUTS, "tsv")
TOKENIZER_OPTIONS = ("presegmented", "ranges", "normalized_spaces", "joint_with_parsing")

_ROWS_A_TURN = 4000
"""Enough to fill batches with sentences of like length, and soon done."""
_BYTES_A_PIECE = 100_000
"""A reply is sent in pieces of about this size, and its job pauses after making each."""
_EXACT_SPACING = ("SpacesAfter=", "SpacesBefore=", "SpacesInToken=")


def process(models: Sequence[ServedModel], parameters: Mapping[str, str]) -> Job:
    """Make the JSON reply. None of it is sent before all is made, so an error is always a 400."""
    if "data" not in parameters:
        raise JointUDError("data: the parameter is missing; it holds the text to annotate")
    model = choose_model(models, parameters.get("model", ""))
    columns = _wanted_columns(model, parameters)
    annotator = model.annotator.with_options(confidence="confidence" in parameters)
    turns = _turns(_read(annotator, parameters, columns))
    conllu = (_annotated(annotator, sentences, columns) for sentences in turns)

    # The result goes into the JSON piece by piece, so that it is never held twice.
    pieces = [json.dumps({"model": model.name, "acknowledgements": [], "result": ""})[:-2].encode()]
    for text in _written(conllu, model, parameters):
        pieces[-1] += json.dumps(text, ensure_ascii=False)[1:-1].encode()
        if len(pieces[-1]) > _BYTES_A_PIECE:
            pieces.append(b"")
            yield
    pieces[-1] += b'"}'
    return pieces


def _wanted_columns(model: ServedModel, parameters: Mapping[str, str]) -> set[str]:
    columns: set[str] = set()
    for component in ("tokenizer", *COLUMNS_OF_COMPONENT):
        if component in parameters:
            if component not in model.components:
                raise JointUDError(f"{component}: the model {model.name} has none")
            columns.update(COLUMNS_OF_COMPONENT.get(component, ()))
    if "parser" in parameters and "tokenizer" not in parameters and model.annotator.udpipe_parses:
        raise JointUDError(f"parser: the model {model.name} parses only what it has tokenized")
    return columns


def _read(
    annotator: Annotator, parameters: Mapping[str, str], columns: Collection[str]
) -> Iterator[Sentence]:
    text = parameters["data"]
    if "tokenizer" in parameters:
        return _tokenize(annotator, text, parameters["tokenizer"], columns)
    input_format = parameters.get("input") or "conllu"
    name = input_format.partition("=")[0]
    _check_choice("input", name, INPUTS)
    if name == "conllu":
        return _with_hint(sentences_of(text, "data"))
    return udpipe_formats.read(text, input_format)


def _with_hint(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    """Advise a client in the protocol's terms, where the reader would name a command's option."""
    try:
        yield from sentences
    except JointUDError as error:
        cause = str(error).replace("--input-format text", "the parameter tokenizer")
        raise JointUDError(cause) from None


def _tokenize(
    annotator: Annotator, text: str, options_text: str, columns: Collection[str]
) -> Iterator[Sentence]:
    options = [option.partition("=")[0] for option in options_text.split(";") if option]
    for option in options:
        _check_choice("tokenizer", option, TOKENIZER_OPTIONS)
    input_format = "lines" if "presegmented" in options else "text"
    if "ranges" in options:
        annotator = annotator.with_options(offsets=True)
    for sentence in annotator.split([text], input_format):
        if annotator.udpipe_parses:  # Such a model has tagged and parsed it already.
            sentence.blank(column for column in COLUMNS[2:8] if column not in columns)
        if "normalized_spaces" in options:
            _remove_notes(sentence, _EXACT_SPACING)
        yield sentence


def _check_choice(parameter: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise JointUDError(f"{parameter}: {value[:40]!r} is not one of {', '.join(choices)}")


def _turns(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """The sentences in lists that are each one turn's work."""
    turn: list[Sentence] = []
    rows = 0
    for number, sentence in enumerate(sentences, 1):
        if len(sentence.words) > MAX_SENTENCE_WORDS:
            raise JointUDError(
                f"data: sentence {number:,} has {len(sentence.words):,} words, "
                f"past the limit of {MAX_SENTENCE_WORDS:,}"
            )
        turn.append(sentence)
        rows += sentence.size
        if rows >= _ROWS_A_TURN:
            yield turn
            turn, rows = [], 0
    if turn:
        yield turn


def _annotated(annotator: Annotator, sentences: list[Sentence], columns: Collection[str]) -> str:
    """CoNLL-U with `columns` predicted. The model writes all it knows, so the rest is put back."""
    unwanted = [column for column in annotator.columns if column not in columns]
    if unwanted == annotator.columns:
        return "".join(map(str, sentences))
    words = [word for sentence in sentences for word in sentence.words]
    before = {index: [word[index] for word in words] for index in map(COLUMNS.index, unwanted)}
    probabilities = tuple(f"{column.capitalize()}Prob=" for column in unwanted)
    for sentence in annotator.label(sentences):
        if probabilities:
            _remove_notes(sentence, probabilities)
    for index, values in before.items():
        for word, value in zip(words, values, strict=True):
            word[index] = value
    return "".join(map(str, sentences))


def _remove_notes(sentence: Sentence, starts: tuple[str, ...]) -> None:
    for row in sentence.rows:
        if len(row) > 1 and row[MISC] != "_":
            notes = [note for note in row[MISC].split("|") if not note.startswith(starts)]
            row[MISC] = "|".join(notes) or "_"


def _written(
    conllu: Iterator[str], model: ServedModel, parameters: Mapping[str, str]
) -> Iterator[str]:
    """Runs of sentences in the format that `output` names."""
    output_format = parameters.get("output") or "conllu"
    name = output_format.partition("=")[0]
    _check_choice("output", name, OUTPUTS)
    if name == "tsv":
        yield from convert_conllu(conllu, name, "ranges" in parameters.get("tokenizer", ""))
    elif output_format not in ("conllu", "conllu=v2"):
        yield from udpipe_formats.write(conllu, output_format)
    elif first := next(conllu, ""):  # Comments without a sentence would not be CoNLL-U.
        if output_format == "conllu":
            yield (
                f"# generator = JointUD {VERSION}\n"
                f"# udpipe_model = {model.name}\n"
                f"# udpipe_model_licence = {model.licence}\n"
            )
        yield first
        yield from conllu

"""`allennlp predict` through the methods of a user's own Predictor.

The stock predictor's methods only call its Annotator, so the command does that directly, which is
several times as fast. Whatever a subclass overrides is called, for one sentence or a batch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from allennlp.common.util import JsonDict, lazy_groups_of
from allennlp.predictors import Predictor

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.annotation.corpus import Corpus
from jointud_plugin.annotation.streams import processed
from jointud_plugin.annotation.work import Outcome, Work
from jointud_plugin.documents.formats import OutputFormat
from jointud_plugin.documents.identity import Numbering, add_id, identified, one_line
from jointud_plugin.documents.pieces import Part, Piece, SourceEnd
from jointud_plugin.documents.reading import read_sources
from jointud_plugin.documents.writing import Block, render
from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.predictor import JointUDPredictor, inputs_for, sentences_from
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.ud.files import read_lines, source_name
from jointud_plugin.ud.sentences import FORM, MISC, Sentence

_JSON_METHODS = ("predict_json", "predict_batch_json")
_INSTANCE_METHODS = ("predict_instance", "predict_batch_instance")
_BATCH_SIZE = 256


def overrides(predictor: Predictor, *methods: str) -> bool:
    """Whether the predictor has its own version of any of these methods."""
    stock = JointUDPredictor if isinstance(predictor, JointUDPredictor) else Predictor
    return any(getattr(type(predictor), name) is not getattr(stock, name) for name in methods)


def has_own_analysis(predictor: Predictor) -> bool:
    """Whether it changes how a sentence is annotated."""
    return overrides(predictor, *_JSON_METHODS, *_INSTANCE_METHODS)


def has_own_lines(predictor: Predictor) -> bool:
    """Whether it reads or writes in a format of its own."""
    is_ours = isinstance(predictor, JointUDPredictor)
    return not is_ours or overrides(predictor, "load_line", "dump_line")


def through_predictor(annotator: Annotator, predictor: Predictor) -> Annotator:
    """A copy of `annotator` whose files are labelled by the predictor's methods."""
    copy = annotator.with_options(offsets=annotator.work.offsets)
    copy.work = PredictorWork(**vars(copy.work), predictor=predictor, numbering=Numbering())
    copy.workers = 1
    return copy


def _takes_instances(predictor: Predictor) -> bool:
    is_ours = isinstance(predictor, JointUDPredictor)
    return is_ours and has_own_analysis(predictor) and not overrides(predictor, *_JSON_METHODS)


def _predict(predictor: Predictor, batch: list[JsonDict]) -> list[JsonDict]:
    """Call the method for a batch, unless only the one for a single input is overridden."""
    single, batched = _JSON_METHODS
    if _takes_instances(predictor):
        single, batched = _INSTANCE_METHODS
        batch = [predictor._dataset_reader.text_to_instance(inputs["words"]) for inputs in batch]
    if overrides(predictor, single) and not overrides(predictor, batched):
        return list(map(getattr(predictor, single), batch))
    return getattr(predictor, batched)(batch)


@dataclass(frozen=True, kw_only=True)
class PredictorWork(Work):
    """Has a predictor label the sentences. It numbers them first, so it must be the only worker."""

    predictor: Predictor
    numbering: Numbering

    def write(
        self, window: Sequence[Piece], writer: OutputFormat
    ) -> list[Block | JointUDError | None]:
        """The predictor's answers as output."""
        outcomes = self.read(window)
        inputs = map(inputs_for, self._numbered(window, outcomes))
        batches = lazy_groups_of(inputs, self.labeller.max_sentences or _BATCH_SIZE)
        answers = iter([answer for batch in batches for answer in _predict(self.predictor, batch)])
        results: list[Any] = list(outcomes)
        for index, (part, sentences) in enumerate(zip(window, outcomes, strict=True)):
            if isinstance(part, Part) and isinstance(sentences, list):
                answered = [new for old in sentences for new in self._answer(old, next(answers))]
                results[index] = render(answered, part.origin, writer)
        return results

    def _numbered(self, window: Sequence[Piece], outcomes: list[Outcome]) -> Iterator[Sentence]:
        for part, sentences in zip(window, outcomes, strict=True):
            if isinstance(part, Part) and isinstance(sentences, list):
                for sentence in sentences:
                    if isinstance(part.content, TextPassage):
                        add_id(sentence, part.origin, next(self.numbering.numbers(part.origin)))
                    yield sentence

    def _answer(self, asked: Sentence, outputs: JsonDict) -> list[Sentence]:
        if "conllu" not in outputs:
            raise JointUDError('the predictor gives no "conllu", so it needs its own dump_line')
        sentences = sentences_from(outputs)
        if _takes_instances(self.predictor):  # An instance holds the words alone.
            if not self.labeller.fill_gaps:
                asked.blank(self.labeller.network.scheme.columns)
            sentences = [_with_values(asked, sentences)]
        comments = [
            [f"# {one_line(key)} = {one_line(value)}"]
            for key, value in outputs.items()
            if key not in ("conllu", "sentences")
        ]
        for sentence in sentences[:1]:
            end = len(sentence.comments())
            sentence.rows[end:end] = comments
        return sentences


def _with_values(asked: Sentence, answers: list[Sentence]) -> Sentence:
    """The sentence that was asked about, with the answer's comments, and its values in the gaps."""
    words = [word for answer in answers for word in answer.words]
    if len(words) != len(asked.words):
        raise JointUDError(f"the predictor gives {len(words)} words for {len(asked.words)}")
    for word, answered in zip(asked.words, words, strict=True):
        notes = [note for note in (word[MISC], answered[MISC]) if note != "_"]
        pairs = zip(word[FORM:MISC], answered[FORM:MISC], strict=True)
        word[FORM:] = [*(new if old == "_" else old for old, new in pairs), "|".join(notes) or "_"]
    asked.rows[:0] = [[comment] for answer in answers for comment in answer.comments()]
    return asked


class PredictorLines(Corpus):
    """A job whose output is what `dump_line` writes, as in stock AllenNLP."""

    def __init__(self, job: Corpus, predictor: Predictor) -> None:
        """The inputs and the destination are those of `job`."""
        vars(self).update(vars(job))
        self.predictor = predictor

    def blocks(self, annotator: Annotator) -> Iterator[Block]:
        """A block for each batch."""
        size = annotator.options.get("batch_size") or _BATCH_SIZE
        for batch in lazy_groups_of(self._inputs(annotator), size):
            answers = _predict(self.predictor, batch)
            yield Block([self.predictor.dump_line(answer).encode() for answer in answers])
            yield Block([])

    def _inputs(self, annotator: Annotator) -> Iterator[JsonDict]:
        is_json = all(source.input_format == "jsonl" for source in self.sources)
        is_ours = isinstance(self.predictor, JointUDPredictor)
        if overrides(self.predictor, "load_line") or (is_json and not is_ours):
            yield from self._loaded_lines()
            return
        pieces = read_sources(self.sources, self.encoding, self.text_field)
        for piece, sentences in identified(processed(pieces, annotator.work.read, 1)):
            if isinstance(piece, SourceEnd) and piece.fault:
                raise piece.fault
            yield from map(inputs_for, sentences)

    def _loaded_lines(self) -> Iterator[JsonDict]:
        for source in self.sources:
            for number, line in enumerate(read_lines(source.path, self.encoding or "UTF-8"), 1):
                try:
                    if line.strip():
                        yield self.predictor.load_line(line + "\n")
                except ValueError as error:
                    raise at_line(source_name(source.path), number, str(error)) from error

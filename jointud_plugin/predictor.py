"""The Predictor: AllenNLP's way in to the Annotator."""

from collections.abc import Iterator
from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.predictors import Predictor

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.annotation.loading import graph_network
from jointud_plugin.annotation.network import Network
from jointud_plugin.annotation.objects import string_pieces
from jointud_plugin.annotation.streams import processed
from jointud_plugin.annotation.token_lists import apply_tokens, from_item, to_token_list
from jointud_plugin.documents.identity import identified
from jointud_plugin.documents.pieces import CLOSING, Opening, Origin, Part, Piece
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import JointUD
from jointud_plugin.ud.sentences import FORM, Sentence, sentences_of


class _Unedited(str):
    """The type of `conllu` as the Predictor gives it. Any edit makes a plain `str`."""


@Predictor.register("jointud")
class JointUDPredictor(Predictor):
    """Takes `text`, `words` or `conllu`, and gives `{"conllu": ..., "sentences": ...}`.

    On a CPU it runs the archive's graphs, unless `exported` is false. `options` are those of
    `Annotator.load`.
    """

    def __init__(
        self,
        model: JointUD,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        exported: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        network: Network = model.network
        if exported and self.cuda_device < 0:
            network = graph_network(model.files) or network
        self.annotator = Annotator(network, model.files, **options)

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        """The analysis of one text or sentence."""
        return self._predict([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        """What `predict_json` gives for each input, with all their sentences batched together."""
        return self._predict(inputs)

    def predict_instance(self, instance: Instance) -> JsonDict:
        """The analysis of the words of an instance of the `jointud` reader."""
        return self._predict([_words_of(instance)])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        """The same for several, batched together."""
        return self._predict(list(map(_words_of, instances)))

    def _predict(self, batch: list[JsonDict]) -> list[JsonDict]:
        pieces = (piece for inputs in batch for piece in self._pieces(inputs))
        outputs, document = [], []
        for piece, result in processed(
            pieces, self.annotator.work.annotate, self.annotator.workers
        ):
            document.append((piece, result))
            if piece is CLOSING:
                sentences = [sentence for _, some in identified(document) for sentence in some]
                outputs.append(_outputs_for(sentences))
                document = []
        return outputs

    def _pieces(self, inputs: JsonDict) -> Iterator[Piece]:
        if "text" in inputs:
            opening = Opening(Origin(inputs.get("input_format", "text")), {})
            yield from string_pieces(self.annotator.work, str(inputs["text"]), opening)
            return
        for sentence in _sentences_in(inputs):
            yield Part(sentence, Origin("words"), sentence.size)
        yield CLOSING


def inputs_for(sentence: Sentence) -> JsonDict:
    """What `allennlp predict` gives a predictor for each sentence."""
    return {"words": [word[FORM] for word in sentence.words], "conllu": str(sentence)}


def sentences_from(outputs: JsonDict) -> list[Sentence]:
    """What a predictor has answered, be it `conllu` or `sentences` that a subclass has edited."""
    sentences = list(sentences_of(outputs["conllu"], "<the predictor's output>"))
    if isinstance(outputs["conllu"], _Unedited):
        for sentence, tokens in zip(sentences, outputs.get("sentences", []), strict=False):
            apply_tokens(sentence, tokens)
    return sentences


def _sentences_in(inputs: JsonDict) -> list[Sentence]:
    """`conllu` brings the comments and the given values; `words`, if there too, gives the forms."""
    if "conllu" not in inputs and "words" not in inputs:
        raise JointUDError('the input needs "text", "words" or "conllu"')
    sentences = list(sentences_of(inputs.get("conllu", ""), "<conllu>"))
    if "words" in inputs:
        bare = from_item(inputs["words"], "words")
        if [len(sentence.words) for sentence in sentences] != [len(bare.words)]:
            return [bare]
        for word, given in zip(sentences[0].words, bare.words, strict=True):
            word[FORM] = given[FORM]
    return sentences


def _outputs_for(sentences: list[Sentence]) -> JsonDict:
    return {
        "conllu": _Unedited("".join(str(sentence) for sentence in sentences if sentence.rows)),
        "sentences": [list(map(dict, to_token_list(sentence))) for sentence in sentences],
    }


def _words_of(instance: Instance) -> JsonDict:
    return {"words": instance["sentences"].metadata.form}

"""The Predictor: AllenNLP's way in to the Annotator."""

from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.predictors import Predictor

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.annotation.loading import graph_network
from jointud_plugin.annotation.network import Network
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import JointUD


@Predictor.register("jointud")
class JointUDPredictor(Predictor):
    """Takes `{"text": "..."}` or `{"words": [...]}`, and gives `{"conllu": ..., "sentences": ...}`.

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
        if "text" in inputs:
            found = self.annotator.annotate(str(inputs["text"]), inputs.get("input_format", "text"))
        elif "words" in inputs:
            found = [self.annotator.annotate(list(inputs["words"]))]
        else:
            raise JointUDError('the input needs "text" or "words"')
        return {
            "conllu": "".join(sentence.serialize() for sentence in found),
            "sentences": [[dict(token) for token in sentence] for sentence in found],
        }

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return [self.predict_json(item) for item in inputs]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_json({"words": instance["sentences"].metadata.form})

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return [self.predict_instance(instance) for instance in instances]

"""AllenNLP's training loop, with what makes the run's folder a complete model."""

import json
import shutil
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_global_primary
from allennlp.data import DataLoader

from jointud_plugin import archive, cache
from jointud_plugin.annotation.loading import graph_network
from jointud_plugin.console import say
from jointud_plugin.export.dev_runs import fit_calibration, run_over
from jointud_plugin.training import data_loader, optimization, progress, trainer  # noqa: F401
from jointud_plugin.training.segmenters.base import SegmenterTraining
from jointud_plugin.training.segmenters.choice import segmenter_training
from jointud_plugin.training.warm_start import copy_weights
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.files import PathLike, replacing, write_text
from jointud_plugin.ud.treebanks import DataPath

_FROM_MODEL_RATE = 0.1
"""At the full learning rate, a model forgets most of what it knew."""
_MAX_CHECKED_WORDS = 40_000
_MAX_RANGE_WORDS = 10_000


def write_manifest(run: PathLike) -> None:
    folder = Path(run, archive.FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"format_version": archive.FORMAT_VERSION, "jointud": version("jointud")}
    write_text(folder / archive.MANIFEST, [json.dumps(manifest)])


@TrainModel.register("jointud", constructor="from_partial_objects")
class JointUDTraining(TrainModel):
    _segmenter: SegmenterTraining | None
    _data: tuple[DataPath, DataPath | None]
    _int8: bool

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> "JointUDTraining":
        """Take out this class's own settings; the others are AllenNLP's."""
        segmenter, from_model = segmenter_training(params), params.pop("from_model", None)
        rate = params.pop_float("from_model_rate", _FROM_MODEL_RATE)
        if from_model and "lr" in (optimizer := params["trainer"].get("optimizer", {})):
            optimizer["lr"] *= rate
        int8 = params.pop_bool("int8", True)
        data = tuple(params.params.get(f"{part}_data_path") for part in ("train", "validation"))
        params.params.setdefault("datasets_for_vocab_creation", ["train"])
        training = super().from_params(params, *args, **extras)
        training._segmenter, training._int8, training._data = segmenter, int8, data
        if from_model:
            copy_weights(from_model, training.model)
        return training

    def run(self) -> dict[str, Any]:
        segmenter: AbstractContextManager[None] = nullcontext()
        if is_global_primary():
            write_manifest(self.serialization_dir)
            if self.model.unlearned:
                tasks = ", ".join(self.model.unlearned)
                say(f"Absent from the training data, so not learned: {tasks}.")
            if self._segmenter:
                segmenter = self._segmenter.running(self.serialization_dir, *self._data)
        with segmenter:
            if embedder := self.model.network.sentence_embedder:
                for examples in filter(None, self._examples()):
                    embedder.prepare([example.form for example in examples])
            return super().run()

    def finish(self, metrics: dict[str, Any]) -> None:
        # ONNX and the plotting library are slow to import, and only a run's end needs them.
        from jointud_plugin.export.graphs import export
        from jointud_plugin.training.report import write_training_report

        super().finish(metrics)
        train, dev = self._examples()
        checked, network = _first(dev or train, _MAX_CHECKED_WORDS), self.model.eval().network
        graphs = export(network, _first(train, _MAX_RANGE_WORDS), checked, self._int8)
        files = {f"{stage}.onnx": graph for stage, graph in graphs.items()}
        if graphs:
            files[archive.SCHEME] = network.scheme.to_json().encode()
        if dev:
            network = graph_network(files) or network
            weights = fit_calibration(network, run_over(network, checked))
            files[archive.CALIBRATION] = json.dumps(weights).encode()
        for name, data in files.items():
            with replacing(Path(self.serialization_dir, archive.FOLDER, name)) as file:
                file.write(data)
        write_training_report(Path(self.serialization_dir))
        shutil.rmtree(Path(self.serialization_dir, cache.FOLDER), ignore_errors=True)

    def _examples(self) -> tuple[list[Example], list[Example]]:
        return _all(self.trainer.data_loader), _all(self.trainer._validation_data_loader)


def _all(loader: DataLoader | None) -> list[Example]:
    return [i["sentences"].metadata for i in loader.iter_instances()] if loader is not None else []


def _first(examples: list[Example], words: int) -> list[Example]:
    return examples[: 1 + sum(total < words for total in accumulate(map(len, examples)))]

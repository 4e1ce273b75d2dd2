"""AllenNLP's training loop, with what makes the run's folder a complete model."""

import json
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_global_primary
from allennlp.data import DataLoader

from jointud_plugin import archive
from jointud_plugin.archive.facts import Facts, read_facts
from jointud_plugin.console import say
from jointud_plugin.training import optimization, progress, tensorboard, trainer  # noqa: F401
from jointud_plugin.training.devices import pick_device
from jointud_plugin.training.folder import write_manifest
from jointud_plugin.training.mixture import SIZE_EXPONENT, first_words, sampled_sizes
from jointud_plugin.training.record import inherit, training_record
from jointud_plugin.training.segmenters.base import SegmenterJob, SegmenterTraining
from jointud_plugin.training.segmenters.choice import segmenter_training
from jointud_plugin.training.teaching.course import Course
from jointud_plugin.training.teaching.labels import label_texts
from jointud_plugin.training.teaching.settings import pop_teaching
from jointud_plugin.training.warm_start import copy_weights
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.files import replacing
from jointud_plugin.ud.treebanks import DataPath, named_treebanks, read_data, target_of

_FROM_MODEL_RATE = 0.1
"""At the full learning rate, a model forgets most of what it knew."""
_MAX_CHECKED_WORDS = 40_000
_MAX_RANGE_WORDS = 10_000


@TrainModel.register("jointud", constructor="from_partial_objects")
class JointUDTraining(TrainModel):
    """Trains the network and the segmenter, then exports, calibrates and describes the model."""

    _segmenter: SegmenterTraining | None
    _data: tuple[DataPath, DataPath | None]
    _int8: bool
    _course: Course | None
    _parent: Facts | None = None
    """The model that this one continues from."""

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> JointUDTraining:
        """Take out this class's own settings; the others are AllenNLP's."""
        segmenter, from_model = segmenter_training(params), params.pop("from_model", None)
        rate = params.pop_float("from_model_rate", _FROM_MODEL_RATE)
        if from_model and "lr" in (optimizer := params["trainer"].get("optimizer", {})):
            optimizer["lr"] *= rate
        int8 = params.pop_bool("int8", True)
        data: Any = [params.params.get(f"{part}_data_path") for part in ("train", "validation")]
        params.params.setdefault("datasets_for_vocab_creation", ["train"])
        course = _enrol(params, extras["serialization_dir"], *data)
        params["trainer"]["cuda_device"] = pick_device(params["trainer"].get("cuda_device", None))
        training = super().from_params(params, *args, **extras)
        training._course = course
        training._segmenter, training._int8, training._data = segmenter, int8, tuple(data)
        if from_model:
            copy_weights(from_model, training.model)
            training._parent = read_facts(from_model)
        return training

    def run(self) -> dict[str, Any]:
        """Train the network and the segmenter."""
        segmenter: AbstractContextManager[None] = nullcontext()
        if is_global_primary():
            write_manifest(self.serialization_dir)
            if self.model.unlearned:
                tasks = ", ".join(self.model.unlearned)
                say(f"Absent from the training data, so not learned: {tasks}.")
            if self._segmenter:
                segmenter = self._running(self._segmenter)
        with segmenter:
            if embedder := self.model.network.sentence_embedder:
                for examples in filter(None, self._examples()):
                    embedder.prepare([example.form for example in examples])
            return super().run()

    def _running(self, segmenter: SegmenterTraining) -> AbstractContextManager[None]:
        """Treebanks split text differently, so the segmenter learns from the target alone."""
        (train, dev), embedder = self._data, self.model.network.sentence_embedder
        taught = [file.path for file in self._course.labels.files] if self._course else []
        return segmenter.running(
            SegmenterJob(self.serialization_dir, target_of(train), dev, embedder, taught)
        )

    def finish(self, metrics: dict[str, Any]) -> None:
        """Write the files that the archive has besides the weights, and the report."""
        # ONNX and the plotting library are slow to import, and only a run's end needs them.
        from jointud_plugin.export.files import exported_files
        from jointud_plugin.training.report import write_training_report

        trainer.save_state(round_weights(self.model), Path(self.serialization_dir, "best.th"))
        super().finish(metrics)
        train, dev = self._examples()
        network = self.model.eval().network
        # A lone treebank has no vector, and so is not in the vocabulary, but `--style` may name it.
        network.scheme.styles = network.scheme.styles or list(named_treebanks(self._data[0]))
        samples = first_words(train, _MAX_RANGE_WORDS), first_words(dev, _MAX_CHECKED_WORDS)
        files = exported_files(network, *samples, self._int8)
        columns = network.scheme.columns
        record = training_record(self._data[0], train, self._course, metrics, columns)
        if self._parent:
            inherit(record, self._parent)
        files[archive.TRAINING] = json.dumps(record, ensure_ascii=False, indent=2).encode()
        for name, data in files.items():
            with replacing(Path(self.serialization_dir, archive.FOLDER, name)) as file:
                file.write(data)
        write_training_report(Path(self.serialization_dir))

    def _examples(self) -> tuple[list[Example], list[Example]]:
        return _all(self.trainer.data_loader), _all(self.trainer._validation_data_loader)


def _enrol(experiment: Params, run: str, train: DataPath, dev: DataPath | None) -> Course | None:
    """If the experiment has a teacher, plan its course, and set the loader and epochs by it."""
    if not (teaching := pop_teaching(experiment)):
        return None
    treebanks = named_treebanks(train).values()
    sizes = [sum(len(example) for _, example in read_data(data)) for data in treebanks]
    loader, loop = experiment.params["data_loader"], experiment.params["trainer"]
    gold_words = sum(sampled_sizes(sizes, loader.get("size_exponent", SIZE_EXPONENT)))
    labels = label_texts(teaching, run, train, dev or [])
    course = Course.plan(teaching, labels, gold_words, loop.get("num_epochs"))
    if not experiment.params.get("validation_data_loader"):  # It would have the course too.
        experiment.params["validation_data_loader"] = dict(loader)
    loader["course"], loop["num_epochs"] = course, course.epochs
    return course


@torch.no_grad()
def round_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Round the learned matrices to 16 bits, and give a state that holds them in half the room.

    The model changes too, so that its graphs are exported from what the archive has.
    """
    state = model.state_dict()
    for name, weights in model.named_parameters():
        if weights.requires_grad and weights.dim() > 1 and weights.half().isfinite().all():
            state[name] = weights.half()
            weights.copy_(state[name])
    return state


def _all(loader: DataLoader | None) -> list[Example]:
    return [i["sentences"].metadata for i in loader.iter_instances()] if loader is not None else []

"""What a cross-validation trains, checked before anything does."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from jointud_plugin.crossvalidation.folds import (
    Entry,
    Folds,
    make_folds,
    read_entries,
    training_entries,
)
from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep.folders import (
    DATA_KEYS,
    map_files,
    study_name,
    without_data,
    without_test_data,
)
from jointud_plugin.training import experiment
from jointud_plugin.training.experiment import Config, Sources
from jointud_plugin.ud.treebanks import all_files, resolve

CURVE_STEPS = (8, 4, 2, 1)
"""A learning curve's models train on every eighth sentence, every fourth, and so on."""
_NO_SEGMENTER = {"udpipe": None, "segmenter": None}


class Training(NamedTuple):
    """One model of a cross-validation."""

    fold: int
    """The fold that it predicts, from 0."""
    step: int = 1
    """It trains on every `step`th sentence of the other folds."""

    def folder(self, root: Path) -> Path:
        """Where its predictions are kept, in the cross-validation's folder `root`."""
        return root / "folds" / f"{self.fold + 1}{f'-every-{self.step}' if self.step > 1 else ''}"

    def __str__(self) -> str:
        return f"Fold {self.fold + 1}{f' (1/{self.step} of its data)' if self.step > 1 else ''}"


@dataclass
class Plan:
    """An experiment, and the treebank that it is cross-validated on."""

    name: str
    """The experiment file's, with a digest of all that the folds' predictions depend on."""
    experiment: Config
    """It names no data."""
    entries: list[Entry]
    folds: Folds
    raw: bool
    """Whether each fold is also annotated from its raw text."""

    def trainings(self, step: int = 1) -> list[Training]:
        """A training for each fold."""
        return [Training(fold, step) for fold in range(len(self.folds.members))]

    def held_out(self, training: Training) -> list[Entry]:
        """The sentences that a model predicts."""
        return [self.entries[index] for index in self.folds.members[training.fold]]

    def learned(self, training: Training) -> list[Entry]:
        """The sentences that a model trains on, and chooses its best epoch and calibration on."""
        return training_entries(self.entries, self.folds.members[training.fold])[:: training.step]

    def config(self, training: Training, data: Path) -> Config:
        """The experiment for a model whose `learned` sentences are in the file `data`."""
        config = experiment.with_sources(self.experiment, Sources(treebank=[str(data.resolve())]))
        return config if training.step == 1 else config | _NO_SEGMENTER


def read_plan(path: str, overrides: str, sources: Sources, folds: int, raw: bool) -> Plan:
    """Read an experiment and its treebank, and refuse them if a fold could not be trained."""
    config = experiment.read_jsonnet(path, overrides)
    if config.get("type") != "jointud":
        raise JointUDError(f"{path}: not a JointUD experiment")
    files = list(_files(config, sources))
    entries = read_entries(files)
    division = make_folds(entries, folds)

    config = without_test_data(config) | ({} if raw else _NO_SEGMENTER)
    config = experiment.with_sources(config, replace(sources, treebank=[str(files[0])]))
    if raw and not any(config.get(key) for key in _NO_SEGMENTER):
        raise JointUDError(f"{path}: --raw needs a segmenter, and this experiment has none")
    if config.get("teaching"):
        raise JointUDError(f"{path}: names a teacher, which may have learned a fold's sentences")
    experiment.check(config)
    config = map_files(without_data(config), os.path.abspath)

    settings = {"experiment": config, "folds": division.members}
    name = study_name(path, settings, (entry.sentence for entry in entries))
    plan = Plan(name, config, entries, division, raw)
    for training in plan.trainings():
        if not plan.learned(training):
            raise JointUDError(f"{training}: the other folds hold only copies of its sentences")
    return plan


def _files(config: Config, sources: Sources) -> Iterator[Path]:
    """Every file of the treebanks on the command line or, without any, of the experiment's own."""
    if sources.treebank:
        for name in [sources.treebank] if isinstance(sources.treebank, str) else sources.treebank:
            yield from _plain_folder(Path(name)) or all_files(name)
        return
    paths = [config[key] for key in (*DATA_KEYS, "test_data_path") if config.get(key)]
    if not paths or not all(isinstance(path, str) for path in paths):
        raise JointUDError("name the treebank to cross-validate with --treebank")
    yield from map(resolve, paths)


def _plain_folder(folder: Path) -> list[Path]:
    """The files of a treebank in the making: a folder of CoNLL-U that is not laid out as UD's."""
    files = sorted(folder.glob("[!.]*.conllu"))
    return [] if any("-ud-" in file.name for file in files) else files

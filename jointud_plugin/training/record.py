"""What a model was trained on and how well it did, for its archive and its model card."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

from jointud_plugin import archive
from jointud_plugin.archive.facts import Facts
from jointud_plugin.training.mixture import by_treebank
from jointud_plugin.training.teaching.course import Course
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.licences import licence_in
from jointud_plugin.ud.treebanks import DataPath, named_treebanks, treebank_folder

_DEV = "best_validation_"


def training_record(
    data: DataPath,
    examples: Sequence[Example],
    course: Course | None,
    metrics: Mapping[str, Any],
    columns: Sequence[str],
) -> dict[str, Any]:
    """The content of `archive.TRAINING`. It has names and counts, but no path and no text."""
    treebanks = zip(named_treebanks(data).items(), by_treebank(examples), strict=False)
    teachers = course.teaching.teachers if course else []
    return {
        "treebanks": [
            {
                "name": name,
                "licence": _licence(treebank_folder(part)),
                "words": sum(map(len, sentences)),
                "sentences": len(sentences),
            }
            for (name, part), sentences in treebanks
        ],
        "teachers": list(map(_teacher_name, teachers)),
        "model_labelled_words": course.labels.words if course else 0,
        "dev_scores": {
            name.removeprefix(_DEV): round(score, 2)
            for name, score in metrics.items()
            if name.startswith(_DEV) and not name.endswith("loss")
        },
        "columns": list(columns),
    }


def inherit(record: dict[str, Any], parent: Facts) -> None:
    """Add what the model of `--from-model` learned from: its words and its terms carry over."""
    for key, entries in ("treebanks", map(asdict, parent.treebanks)), ("teachers", parent.teachers):
        record[key] += [entry for entry in entries if entry not in record[key]]
    record["model_labelled_words"] += parent.model_labelled_words


def _teacher_name(teacher: str) -> str:
    """Its file's name or, as every run's model is called the same, its run's name too."""
    path = PurePath(teacher.partition("?")[0])
    return (
        f"{path.parent.name}/{path.name}".lstrip("/") if path.name == archive.MODEL else path.name
    )


def _licence(folder: Path | None) -> str | None:
    return licence_in(folder) if folder else None

"""What a model is and what it learned from: for `jointud info`, model cards and the server."""

import json
import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from jointud_plugin import archive
from jointud_plugin.ud.files import PathLike

_SMALL_ENDINGS = (".json", "_tags.txt", "analysis_labels.txt")


@dataclass
class Treebank:
    """One of a model's treebanks. What the archive does not record is None."""

    name: str
    licence: str | None = None
    words: int | None = None
    sentences: int | None = None


@dataclass
class Facts:
    """What an archive says about itself."""

    release: str
    format_version: int
    columns: list[str]
    treebanks: list[Treebank]
    needs_torch: bool
    splits_text: bool
    encoder: str | None
    """The pretrained transformer's name, if the model has one."""
    teachers: list[str] = field(default_factory=list)
    model_labelled_words: int = 0
    dev_scores: dict[str, float] = field(default_factory=dict)
    """Accuracy in percent, on gold tokens."""


def read_facts(model: PathLike) -> Facts:
    """The facts of a model of any format, without loading its network."""
    names = []

    def wanted(name: str) -> bool:
        names.append(name.removeprefix(f"{archive.FOLDER}/"))
        return name.endswith(_SMALL_ENDINGS)

    files = archive.read_archive(model, wanted)
    own_files = archive.own_files(files)
    manifest = archive.read_json(own_files, archive.MANIFEST)
    encoder = archive.read_json(own_files, f"{archive.ENCODER}.json").get("name")
    record = archive.read_json(own_files, archive.TRAINING) or _deduced_record(files)
    with archive.parsing(files, archive.TRAINING):
        return Facts(
            release=str(manifest.get("jointud", "unknown")),
            format_version=int(manifest["format_version"]),
            columns=list(map(str, record["columns"])),
            treebanks=list(map(_treebank, record["treebanks"])),
            needs_torch=archive.SCHEME not in names,
            splits_text=any(name.startswith(("segmenter", archive.UDPIPE)) for name in names),
            encoder=str(encoder) if encoder else None,
            teachers=list(map(str, record.get("teachers", []))),
            model_labelled_words=int(record.get("model_labelled_words", 0)),
            dev_scores={name: float(score) for name, score in record.get("dev_scores", {}).items()},
        )


def describe(facts: Facts) -> list[tuple[str, str]]:
    """The facts as labelled lines of plain text."""
    lines = [("Columns", ", ".join(column.upper() for column in facts.columns))]
    lines += [("Treebank", _describe_treebank(treebank)) for treebank in facts.treebanks]
    if facts.teachers:
        words = f"{facts.model_labelled_words:,} model-labelled words"
        lines.append(("Taught by", f"{', '.join(facts.teachers)} ({words})"))
    if facts.encoder:
        lines.append(("Encoder", facts.encoder))
    scores = ", ".join(
        f"{name.upper()} {score:.2f}"
        for name, score in facts.dev_scores.items()
        if name != "accuracy"  # The mean of the others, by which the best epoch was chosen.
    )
    lines += [
        ("Dev scores", f"{scores} (accuracy on gold tokens)" if scores else "not recorded"),
        ("Raw text", "yes" if facts.splits_text else "no: give it tokens, CoNLL-U or --udpipe"),
        ("Runs with", "jointud" if facts.needs_torch else "jointud or jointud-runtime"),
        ("Made by", f"JointUD {facts.release} (archive format {facts.format_version})"),
    ]
    # The archive may be anyone's, and a terminal obeys control characters.
    return [(label, re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)) for label, text in lines]


def _describe_treebank(treebank: Treebank) -> str:
    details = [f"licence: {treebank.licence or 'not recorded'}"]
    if treebank.words and treebank.sentences:
        details.insert(0, f"{treebank.words:,} words in {treebank.sentences:,} sentences")
    return f"{treebank.name} ({'; '.join(details)})"


def _treebank(entry: dict[str, Any]) -> Treebank:
    licence, words, sentences = map(entry.get, ("licence", "words", "sentences"))
    return Treebank(
        str(entry["name"]),
        licence and str(licence),
        words and int(words),
        sentences and int(sentences),
    )


def _deduced_record(files: archive.Files) -> dict[str, Any]:
    """Format 1 has no record of its training, but its settings and vocabulary tell a part."""
    config = archive.read_json(files, archive.CONFIG)
    with archive.parsing(files, archive.CONFIG):
        data = config["train_data_path"]
        path = PurePath(data if isinstance(data, str) else data["path"])
        folder = path.parent.name.removeprefix("ud:")
        name = folder.removeprefix("UD_") if folder.startswith("UD_") else path.name
        parts = {part for part, settings in config["model"].items() if settings}

    def entries(namespace: str) -> list:
        lines = files.get(f"vocabulary/{namespace}.txt", b"").splitlines()
        return list(map(json.loads, lines))

    # A column that was empty throughout the treebank was not learned.
    with archive.parsing(files, "vocabulary"):
        values = {tag: entries(f"{tag}_tags") for tag in ("upos", "xpos", "feats")}
        values = {"lemma": [lemma for _, lemma, *_ in entries("analysis_labels")], **values}
        values["parser"] = entries("deprel_tags")
        learned = [part for part in values if part in parts and set(values[part]) - {"", "_"}]
    columns = [c for part in learned for c in (["head", "deprel"] if part == "parser" else [part])]
    return {"columns": columns, "treebanks": [{"name": name}]}

"""The folder of a piece of work that is resumed by repeating its command."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from jointud_plugin.archive import MODEL
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.experiment import Config
from jointud_plugin.training.teaching.teachers import content_digest
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.sentences import Sentence

FORMAT_VERSION = 1
DATA_KEYS = ("train_data_path", "validation_data_path")
_FILE_KEYS = (*DATA_KEYS, *"path data file pretrained_file from_model model teachers texts".split())


def study_name(file: str, settings: Config, sentences: Iterable[Sentence]) -> str:
    """The name of a jsonnet `file`, with a digest of the settings and data that it is run with.

    Folders are left out of paths, so that workers may keep the same data in different places.
    """
    portable = settings | {"experiment": map_files(settings["experiment"], os.path.basename)}
    digest = hashlib.sha256(json.dumps(portable, sort_keys=True).encode())
    for sentence in sentences:
        digest.update(str(sentence).encode())
    return f"{Path(file).stem}-{digest.hexdigest()[:8]}"


def map_files(setting: Any, change: Callable[[str], str], key: str = "") -> Any:
    """A copy of an experiment, or of a part of one, with `change` applied to each file's path."""
    if isinstance(setting, dict):
        return {name: map_files(value, change, name) for name, value in setting.items()}
    if isinstance(setting, list):
        return [map_files(value, change, key) for value in setting]
    is_file = key in _FILE_KEYS and isinstance(setting, str) and os.path.exists(setting)
    return change(setting) if is_file else setting


def without_data(config: Config) -> Config:
    """An experiment without its training and dev data."""
    return {key: value for key, value in config.items() if key not in DATA_KEYS}


def without_test_data(config: Config) -> Config:
    """An experiment without the settings that would have it read a test set."""
    return {key: value for key, value in config.items() if "test" not in key.split("_")}


def claim_folder(folder: Path, kind: str, study: str, config: Config) -> None:
    """Mark `folder` as that of `study`, or refuse it if it holds anything else.

    `kind`, such as "sweep", names the work in messages, and the file that is the mark.
    """
    marker, inputs = folder / f"{kind}.json", _input_digests(config)
    if not marker.exists():
        # Another worker may be writing the marker at this moment.
        if any(marker.name not in file.name for file in folder.glob("*")) and not marker.exists():
            raise JointUDError(f"{folder}: not empty, and not a {kind}'s folder; choose another")
        folder.mkdir(parents=True, exist_ok=True)
        claim = {"format_version": FORMAT_VERSION, "study": study, "inputs": inputs}
        write_text(marker, [json.dumps(claim)])
    try:
        claim = json.loads(marker.read_bytes())
        is_newer, owner = claim["format_version"] > FORMAT_VERSION, claim.get("study")
    except (ValueError, KeyError, TypeError) as error:
        raise JointUDError(f"{marker}: damaged; delete the folder, or choose another") from error
    if is_newer:
        raise JointUDError(f"{folder}: the {kind} was made by a newer release; upgrade jointud")
    if owner != study or claim.get("inputs", inputs) != inputs:  # Release 0.1.0 wrote none.
        raise JointUDError(
            f"{folder}: holds a {kind} with other settings or data; choose another folder"
        )


def _input_digests(config: Config) -> list[str]:
    """Of the models, vectors and texts of an experiment. A study's name has only their names."""
    paths: list[str] = []

    def note(path: str) -> str:
        paths.append(path)
        return path

    map_files(without_data(config), note)
    files = (path for path in paths if os.path.isfile(path) or Path(path, MODEL).is_file())
    return sorted(set(map(content_digest, files)))

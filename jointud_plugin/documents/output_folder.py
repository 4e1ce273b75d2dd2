"""A folder of results that mirrors the inputs, and knows which of them are up to date."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from jointud_plugin.documents.sources import Source
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike, is_gzip, replacing

JOURNAL = ".jointud-journal"
"""A line of JSON for each file that was written. It holds nothing but names and checksums."""


class _Entry(NamedTuple):
    target: str
    content: str
    """The checksum of what was written."""
    recipe: str
    """The checksum of all that it was made from."""
    source: str
    """The checksum of the input's real path."""


def checksum(path: PathLike) -> str:
    """A file's SHA-256, shortened."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _checksum_of(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def targets_of(sources: Sequence[Source], ending: str) -> dict[Source, str]:
    """Each input's output, relative to the folder: `1901/a.txt` gives `1901/a.conllu`.

    Inputs that differ only in their endings keep them, as in `a.txt.conllu`.
    """
    stems = {}
    for source in sources:
        if source.path == "-" or (os.path.exists(source.path) and _is_stream(source.path)):
            raise JointUDError(f"{source.path}: --output-dir needs files or folders to mirror")
        path = source.relative_path
        stems[source] = os.path.splitext(path[:-3] if is_gzip(path) else path)[0]
    uses = Counter(stem.lower() for stem in stems.values())  # Some file systems ignore case.
    targets = {
        source: (stem if uses[stem.lower()] == 1 else source.relative_path) + ending
        for source, stem in stems.items()
    }
    owners: dict[str, Source] = {}
    for source, target in targets.items():
        if (other := owners.setdefault(target, source)) != source:
            raise JointUDError(f"{other.path} and {source.path} would both be written to {target}")
    return targets


def _is_stream(path: str) -> bool:
    return not os.path.isfile(path) and not os.path.isdir(path)


class OutputFolder:
    """Writes each input's result, and never overwrites what it did not write itself."""

    def __init__(self, path: PathLike, targets: dict[Source, str], settings: object) -> None:
        """`settings` is all that the results depend on besides the inputs."""
        self._path, self._targets, self._settings = Path(path), targets, settings
        self._path.mkdir(parents=True, exist_ok=True)
        self._recipes: dict[Source, str] = {}
        self._entries: dict[str, list[_Entry]] = {}
        if (journal := self._path / JOURNAL).exists():
            for line in journal.read_bytes().splitlines():
                try:
                    entry = _Entry(*json.loads(line))
                except ValueError, TypeError:  # A run was killed as it wrote the line.
                    continue
                self._entries.setdefault(entry.target, []).append(entry)

    def is_up_to_date(self, source: Source) -> bool:
        """Whether the output is there, and was made from this input, model and options."""
        try:
            recipe = _checksum_of(self._settings, source[1:], checksum(source.path))
            self._recipes[source] = recipe
            target, entries = self._target(source), self._entries.get(self._targets[source])
            if not entries or not target.is_file():
                return False
            if written := self._entry_for(source):
                return written.recipe == recipe
            # Someone has corrected it by hand, unless a power cut has emptied it.
            return entries[-1].recipe == recipe and target.stat().st_size > 0
        except OSError:  # Reading or writing it will name the fault.
            return False

    def write(self, source: Source, content: Iterable[bytes]) -> Path | None:
        """Write an input's result. A file of the user's in its place is moved: this says where."""
        target, digest, moved_to = self._target(source), hashlib.sha256(), None
        target.parent.mkdir(parents=True, exist_ok=True)
        # Waiting for the disk would take longer than annotating a short file.
        with replacing(target, sync=False) as file:
            for data in content:
                digest.update(data)
                file.write(data)
            entry = _Entry(
                self._targets[source],
                digest.hexdigest()[:32],
                self._recipes.get(source, ""),
                _checksum_of(os.path.realpath(source.path)),
            )
            if target.is_file() and target.stat().st_size and checksum(target) != entry.content:
                earlier = self._entry_for(source)
                if not earlier or earlier.source != entry.source:
                    names = (Path(f"{target}.{number}.bak") for number in count(1))
                    moved_to = target.rename(next(name for name in names if not name.exists()))
            # Noted before it appears, so that no file of ours is ever taken for the user's.
            with open(self._path / JOURNAL, "a", encoding="ascii") as journal:
                journal.write("\n" + json.dumps(entry))
        return moved_to

    def _target(self, source: Source) -> Path:
        return self._path / self._targets[source]

    def _entry_for(self, source: Source) -> _Entry | None:
        """The last entry that describes the output as it is now."""
        content = checksum(self._target(source))
        entries = reversed(self._entries.get(self._targets[source], []))
        return next((entry for entry in entries if entry.content == content), None)

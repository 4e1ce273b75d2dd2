"""Finding a treebank's files, and reading the data that an experiment names."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.ud.examples import Example, read_gold
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.releases import PREFIX, resolve
from jointud_plugin.ud.sentences import Sentence

DataPath = str | list[str] | dict[str, Any]
"""What `train_data_path` and its like may be:

- a file, `ud:` files included, or a list of files;
- `{"path": either, "part": "train" or "held_out"}`;
- `{"treebanks": [{"name": ..., "data": any of the above}, ...]}`, the target first.
"""

_HOLD_OUT_EVERY = 10
_MAX_WORDLESS_SHARE = 0.1
"""A real sentence may be nothing but underscores, but not this many."""
_UD_FILE = re.compile(
    r"(?P<code>[^.].*)-ud-(?P<part>train|dev|test)(?P<piece>-[\w-]+)?\.conllu(?P<gz>\.gz)?", re.I
)


class Treebank(NamedTuple):
    """A treebank's files. A large one's training data is split over several."""

    train: list[str]
    dev: list[str]
    test: list[str]


def find_treebank(source: PathLike) -> Treebank:
    """The files of a UD folder or `ud:` treebank, or one training file of any name."""
    treebank = _files(str(source))
    if not treebank.train:
        raise JointUDError(f"{source}: no *-ud-train.conllu here; name the training file itself")
    return treebank


def all_files(source: PathLike) -> list[Path]:
    """The train, dev and test files of a treebank, which need not have all three."""
    if not (files := list(chain.from_iterable(_files(str(source))))):
        raise JointUDError(f"{source}: no *-ud-train.conllu, dev or test file here; name a file")
    return list(map(resolve, files))


def _files(source: str) -> Treebank:
    source = source.rstrip("/") if source.startswith(PREFIX) else str(Path(source))
    if not (folder := resolve(source)).is_dir():
        return Treebank([source], [], [])
    matches = list(filter(None, map(_UD_FILE.fullmatch, sorted(os.listdir(folder)))))
    join = "/".join if source.startswith(PREFIX) else lambda parts: str(Path(*parts))
    parts = (_part_files(source, matches, part) for part in Treebank._fields)
    return Treebank(*([join((source, name)) for name in names] for names in parts))


def _part_files(source: str, matches: list[re.Match[str]], part: str) -> list[str]:
    """A whole file is preferred to its pieces, and a plain file to its compressed copy."""
    matches = [match for match in matches if match["part"].lower() == part]
    if len({match["code"] for match in matches}) > 1:
        raise JointUDError(f"{source}: {len(matches)} files match *-ud-{part}.conllu; name one")
    names: dict[str | None, str] = {}
    for match in matches:
        names.setdefault(match["piece"], match[0])
    return [names[None]] if None in names else list(names.values())


def as_data_path(files: list[str]) -> DataPath | None:
    """How an experiment names `files`."""
    return files if len(files) > 1 else next(iter(files), None)


def files_of(data: DataPath) -> list[str]:
    """The files of one treebank's data."""
    if isinstance(data, Mapping):
        return files_of(data["path"])
    return [data] if isinstance(data, str) else list(data)


def treebank_folder(data: DataPath) -> Path | None:
    """The folder that `data` is from, if its files are named as UD names them."""
    file = resolve(files_of(data)[0])
    return Path(os.path.abspath(file)).parent if _UD_FILE.fullmatch(file.name) else None


def treebank_name(data: DataPath) -> str:
    """`English-GUM` for data in `UD_English-GUM`, and otherwise the start of the file's name."""
    folder, file = treebank_folder(data), Path(files_of(data)[0]).name
    if folder and folder.name.startswith("UD_"):
        return folder.name.removeprefix("UD_")
    return match["code"] if (match := _UD_FILE.fullmatch(file)) else file.partition(".")[0] or file


def joined(treebanks: Sequence[DataPath]) -> DataPath:
    """The data of one or more treebanks as one setting. Each gets a name of its own."""
    if len(treebanks) == 1:
        return treebanks[0]
    named: dict[str, DataPath] = {}
    seen: set[str] = set()
    for data in treebanks:
        for file in files_of(data):
            if (real := os.path.realpath(resolve(file))) in seen:
                raise JointUDError(f"{file}: this treebank is named twice")
            seen.add(real)
        name = stem = treebank_name(data)
        copies = 1
        while name in named:
            copies += 1
            name = f"{stem}-{copies}"
        named[name] = data
    return {"treebanks": [{"name": name, "data": data} for name, data in named.items()]}


def named_treebanks(data: DataPath) -> dict[str, DataPath]:
    """Each treebank in `data` by its name, the target first."""
    if isinstance(data, Mapping) and "treebanks" in data:
        return {treebank["name"]: treebank["data"] for treebank in data["treebanks"]}
    return {treebank_name(data): data}


def target_of(data: DataPath) -> DataPath:
    """The first treebank in `data`, whose conventions the model follows."""
    return next(iter(named_treebanks(data).values()))


def read_data(data: DataPath) -> Iterator[tuple[Sentence, Example]]:
    """The sentences of `data`. If it has several treebanks, `Example.style` says which."""
    if not isinstance(data, Mapping):
        yield from chain.from_iterable(map(_read_file, files_of(data)))
    elif "treebanks" not in data:
        yield from _part(read_data(data["path"]), held_out=data["part"] == "held_out")
    else:
        for name, treebank in named_treebanks(data).items():
            for sentence, example in read_data(treebank):
                example.style = name
                yield sentence, example


def _read_file(file: str) -> Iterator[tuple[Sentence, Example]]:
    sentences, wordless_lines = 0, []
    for sentence, example in read_gold(resolve(file)):
        sentences += 1
        if example.form.count("_") == len(example):
            wordless_lines.append(sentence.line)
        yield sentence, example
    if len(wordless_lines) > _MAX_WORDLESS_SHARE * sentences:
        cause = (
            f"every FORM is _ here and in {len(wordless_lines) - 1:,} more sentences, as in "
            "treebanks whose text is licensed apart; put the words back as its README says"
        )
        raise at_line(file, wordless_lines[0], cause)


def _part[T](items: Iterable[T], held_out: bool) -> Iterator[T]:
    """Every tenth item, or the others. Fewer than ten are too few to split: both get all."""
    items = iter(items)
    first = list(islice(items, _HOLD_OUT_EVERY))
    for number, item in enumerate(chain(first, items), 1):
        if len(first) < _HOLD_OUT_EVERY or (number % _HOLD_OUT_EVERY == 0) == held_out:
            yield item

"""Making a model ready to share: its card, and a copy that says nothing of its maker's machine."""

import gzip
import io
import json
import re
import tarfile
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

from huggingface_hub import ModelCard

from jointud_plugin import archive
from jointud_plugin.archive.facts import Facts, describe

_START, _END = "<!-- jointud: written anew by each push -->", "<!-- /jointud -->"
_METADATA = {"library_name": "allennlp", "pipeline_tag": "token-classification"}
_TAGS = ["allennlp", "jointud", "universal-dependencies"]
_SECTION = """
# {title}

A JointUD model, which annotates text in the manner of Universal Dependencies.

| | |
|---|---|
{table}

The model derives from its treebanks{encoder}, and their terms apply to it.

## How to use it

```sh
jointud annotate {name} {input}
```

```python
from jointud_plugin import Annotator

annotator = Annotator.load("{name}")
print(annotator.annotate(["Your", "words", "here"]).serialize())
```
"""
_SETTINGS = (archive.CONFIG, f"{archive.FOLDER}/{archive.ENCODER}.json")


def model_card(facts: Facts, name: str, old_card: str = "") -> str:
    """The card of the model called `name`. What its owner has added to `old_card` is kept."""
    section = _SECTION.format(
        name=name,
        title=_as_text(name.rpartition("/")[2]),
        table="\n".join(f"| {label} | {_as_text(text)} |" for label, text in describe(facts)),
        encoder=" and its encoder" if facts.encoder else "",
        input="text.txt" if facts.splits_text else "sentences.conllu",
    )
    card = ModelCard(old_card if old_card.startswith("---") else f"---\n{{}}\n---\n{old_card}")
    before, _, rest = card.text.partition(_START)
    after = rest.partition(_END)[2]
    card.text = f"{before}\n{_START}{section}{_END}{after}".replace(f"\n\n{_START}", f"\n{_START}")
    for key, value in _METADATA.items():
        card.data[key] = card.data.get(key) or value
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), *_TAGS]))
    return card.content


def write_shareable(model: str, target: Path) -> None:
    """Copy an archive without the folders, user name, times and secrets of URLs that it records.

    The same model always gives the same bytes, so the hub stores it once.
    """
    files = archive.read_archive(model)
    for name in files.keys() & _SETTINGS:
        files[name] = json.dumps(_without_places(archive.read_json(files, name)), indent=2).encode()
    with (
        target.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=file, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as copy,
    ):
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            copy.addfile(member, io.BytesIO(data))


def _without_places(setting: Any) -> Any:
    """`setting` with only the last name of each absolute path, and a treebank's UD folder."""
    if isinstance(setting, dict):
        return {key: _without_places(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return list(map(_without_places, setting))
    if not isinstance(setting, str):
        return setting
    if setting.lower().startswith(("http://", "https://")):
        url = urlsplit(setting)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    path = PureWindowsPath(setting)  # It reads both kinds of separator.
    if not (path.root or setting.startswith("~")):
        return setting
    kept = path.parts[-2:] if path.parent.name.startswith("UD_") else path.parts[-1:]
    return "/".join(
        [".", *kept]
    )  # Without the dot, an encoder's folder would be a name on the hub.


def _as_text(text: str) -> str:
    """`text` with what Markdown and HTML would act on escaped."""
    return re.sub(r"([\\`*_\[\]<>|&!$~])", r"\\\1", text)

"""The licence that a treebank's folder states."""

import re
from pathlib import Path

_README_FIELD = re.compile(r"^License:[ \t]*(\S.{0,100}?)\s*$", re.MULTILINE)
_CREATIVE_COMMONS = re.compile(
    r"(?:Attribution(?:-\s*(?:NonCommercial|ShareAlike|NoDeriv\w+))*"
    r"|(?:\bCC.|Commons |licenses/)BY(?:-(?:NC|SA|ND))*)"
    r"[\s/]+(?P<version>\d\.\d)\b",
    re.IGNORECASE,
)
_TERMS = {"NC": "noncommercial|-nc", "SA": "sharealike|-sa", "ND": "noderiv|-nd"}
_LGPL_LR = "lesser general public license for linguistic resources"


def licence_in(folder: Path) -> str | None:
    """A short name such as `CC BY-SA 4.0`: from the README's metadata, or else from LICENSE."""
    for file in sorted(folder.glob("README*")):
        if field := _README_FIELD.search(_read(file)):
            return field[1]
    for file in sorted(folder.glob("LICEN[SC]E*")):
        text = _read(file)
        if text.lower().lstrip().startswith(_LGPL_LR):
            return "LGPL-LR"
        if named := _CREATIVE_COMMONS.search(text):
            terms = [term for term, words in _TERMS.items() if re.search(words, named[0].lower())]
            return f"CC {'-'.join(['BY', *terms])} {named['version']}"
        return f"see the treebank's {file.name}"
    return None


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""

"""A user's own lemmas, which overrule the model's."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from jointud_plugin.errors import at_line
from jointud_plugin.ud.files import PathLike, read_lines

_ANY = "_"
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()


class UserLexicon:
    """Lines of `form, lemma` or `form, UPOS, lemma`, separated by tabs; or as a header says."""

    def __init__(self, path: PathLike, model_tags: Sequence[str] = ()) -> None:
        self._lemmas: dict[str, dict[str, str]] = {}
        order: list[int] = []
        for number, line in enumerate(read_lines(path), 1):
            cells = [_unquote(cell.strip()) for cell in normalize("NFC", line).rstrip().split("\t")]
            names = [cell.lower() for cell in cells]
            if not any(cells) or (line.startswith("#") and len(cells) == 1):
                continue
            if not self._lemmas and {"form", "lemma"} <= set(names):
                order = [names.index(name) for name in ("form", "upos", "lemma") if name in names]
                continue
            if order and len(cells) >= max(order):  # Only the last cell may have been left off.
                cells = [[*cells, ""][index] for index in order]
            if fault := self._add(cells, [*_UPOS, *model_tags]):
                raise at_line(str(path), number, fault)

    def _add(self, cells: list[str], tags: Sequence[str]) -> str | None:
        if len(cells) not in (2, 3) or not (cells[0] and cells[-1]):
            return "expected a form, an optional UPOS and a lemma, separated by tabs"
        form, upos, lemma = cells if len(cells) == 3 else (cells[0], _ANY, cells[1])
        upos = upos if upos in tags else upos.upper() or _ANY
        if upos != _ANY and upos not in tags:
            return f"{cells[1]} is not a UPOS tag; the columns are form, UPOS and lemma"
        if len(cells) == 2 and lemma in tags and lemma.lower() != form.lower():
            return f"{form} has the UPOS {lemma} but no lemma"
        if (earlier := self._lemmas.setdefault(form, {}).setdefault(upos, lemma)) != lemma:
            return f"{form} already has the lemma {earlier}"
        return None

    def look_up(self, form: str, upos: str) -> str | None:
        """The form as it is goes before its lower case; its UPOS goes before none."""
        for key in (form, form.lower()):
            if (entry := self._lemmas.get(key)) and (lemma := entry.get(upos) or entry.get(_ANY)):
                return lemma
        return None


def _unquote(cell: str) -> str:
    """Undo a spreadsheet's quoting."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell

"""A word's value in a column: one of CoNLL-U's, such as `upos`, or a key of MISC, such as `NER`."""

from jointud_plugin.ud.sentences import COLUMNS, MISC, Row


def misc_value(misc: str, key: str) -> str:
    """What `key` has in the MISC cell `misc`, or `_` if it is not there."""
    prefix = f"{key}="
    values = (note[len(prefix) :] for note in misc.split("|") if note.startswith(prefix))
    return next(values, "") or "_"


def read_cell(word: Row, column: str) -> str:
    """The value that `word` has in `column`, or `_`."""
    return word[COLUMNS.index(column)] if column in COLUMNS else misc_value(word[MISC], column)


def write_misc_value(word: Row, key: str, value: str) -> None:
    """Set `key` in the word's MISC, where it is or else at the end. The value `_` removes it."""
    notes, prefix = word[MISC].split("|"), f"{key}="
    place = next((i for i, note in enumerate(notes) if note.startswith(prefix)), len(notes))
    notes[place : place + 1] = [prefix + value]
    word[MISC] = "|".join(note for note in notes if note not in ("_", f"{key}=_")) or "_"

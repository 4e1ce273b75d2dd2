"""How the start of a word may change in its lemma: only as the treebank's own words do.

A decoder chooses each letter's edit by itself, and the ending by itself too. Unchecked, it could
drop `up` from `uppblåst`, or move a particle to the end and also leave it where it was.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

_MIN_WORDS = 3


def start_of(text: str, pieces: Sequence[str]) -> tuple[int, str]:
    """How many letters at the start are rewritten, and the name of that change: `ge>` or empty.

    `pieces` is what each letter of the stem has become.
    """
    # Dropping the second and third letter damages a start as much as dropping the first.
    first = int(len(pieces) > 2 and text[0] in pieces[0] and not (pieces[1] or pieces[2]))
    end = first
    while end < len(pieces) and text[end] not in pieces[end]:
        end += 1
    return end, f"{text[:end]}>{''.join(pieces[:end])}".lower() if end else ""


def useful_pairs(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str | None]]:
    """From the (start, ending) of each word, what `StartRules` needs. None is any ending."""
    counts = Counter(pairs)
    plain_endings = {ending for start, ending in counts if not start}
    support = Counter[str]()
    for (start, ending), words in counts.items():
        support[start] += words * (ending in plain_endings)
    free = {start for start, words in support.items() if words >= _MIN_WORDS} | {""}
    bound = [(start, ending) for start, ending in counts if start not in free]
    free_endings = {ending for start, ending in counts if start in free}
    return [*((s, None) for s in sorted(free)), *bound, *(("", e) for e in sorted(free_endings))]


class StartRules:
    """Which changes of a start go with which endings. Without any `pairs`, all do."""

    def __init__(self, pairs: Sequence[Sequence[str | None]]) -> None:
        self._pairs = pairs

    def allows(self, start: str, ending: str) -> bool:
        """Whether the treebank has the two together, or has each freely with others."""
        known = self._known
        both_free = (start, None) in known and ("", ending) in known
        return not known or both_free or (start, ending) in known

    @cached_property
    def _known(self) -> set[tuple[str | None, ...]]:
        return set(map(tuple, self._pairs))

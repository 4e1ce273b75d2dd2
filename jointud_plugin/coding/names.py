"""What a treebank shows of the endings that names, and words with signs in them, can lose."""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import chain
from os.path import commonprefix
from unicodedata import category

from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Tags

_INFLECTED = 0.5
"""If this share of the names with some tags differ from their lemma, a new one probably does."""


class NameEndings:
    """Judges a guessed lemma. `Kina` ends like a plural, but no name has lost its `a`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def checked(self, form: str, lemma: str, tags: Tags) -> str:
        """`lemma` in the right case if there is evidence for it, and otherwise `form`."""
        return self._cased(form, lemma, tags) if self._supports(form, lemma, tags) else form

    def _supports(self, form: str, lemma: str, tags: Tags) -> bool:
        """Whether there is evidence for what `lemma` takes from `form`, case aside."""
        if not form.isalpha() and (sign := _lost_last_sign(form, lemma)):
            return sign in self._last_signs
        if tags[0] != "PROPN" or (change := _change(form, lemma)) == ("", ""):
            return True
        seen = self._changes.get(tags) or self._changes.get(tags[:1])
        return not seen or change in seen or seen["", ""] <= (1 - _INFLECTED) * seen.total()

    def _cased(self, form: str, lemma: str, tags: Tags) -> str:
        """`lemma`, with the capital of its name if the treebank's names keep theirs."""
        loses_capital = tags[0] == "PROPN" and form[0].isupper() and lemma[0] == form[0].lower()
        return form[0] + lemma[1:] if loses_capital and self._keeps_capitals else lemma

    @cached_property
    def _keeps_capitals(self) -> bool:
        names = (lemmas.items() for tags, lemmas in self._lexicon.entries if tags[0] == "PROPN")
        kept = [lemma[0].isupper() for form, lemma in chain(*names) if lemma and form[0].isupper()]
        return 2 * sum(kept) > len(kept)

    @cached_property
    def _changes(self) -> dict[Tags, Counter[tuple[str, str]]]:
        """By all their tags, and by UPOS alone: how many names change in each way."""
        changes: dict[Tags, Counter[tuple[str, str]]] = defaultdict(Counter)
        for tags, lemmas in self._lexicon.entries:
            if tags[0] == "PROPN":
                counted = Counter(_change(form, lemma) for form, lemma in lemmas.items() if lemma)
                changes[tags].update(counted)
                changes[tags[:1]].update(counted)
        return dict(changes)

    @cached_property
    def _last_signs(self) -> set[str]:
        entries = (pair for _, lemmas in self._lexicon.entries for pair in lemmas.items())
        return {
            _lost_last_sign(form, lemma) for form, lemma in entries if lemma and not form.isalpha()
        }


def _lost_last_sign(form: str, lemma: str) -> str:
    """The sign that ends `form`, as in `C++`, if `lemma` has fewer of it."""
    sign = form[-1]
    return sign if category(sign)[0] in "PS" and lemma.count(sign) < form.count(sign) else ""


def _change(form: str, lemma: str) -> tuple[str, str]:
    """What is left of each after their common start, in lower case."""
    form, lemma = form.lower(), lemma.lower()
    stem = len(commonprefix([form, lemma]))
    return form[stem:], lemma[stem:]

"""What a treebank shows of the endings that names, and words with signs in them, can lose."""

from collections import Counter, defaultdict
from collections.abc import Container
from functools import cached_property
from itertools import chain
from os.path import commonprefix
from unicodedata import category

from jointud_plugin.coding.characters import Remembered
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Tags
from jointud_plugin.ud.features import split_features

NAME: Tags = ("PROPN",)
"""In place of a name's tags: those of any name."""

Change = tuple[str, str]
"""An ending, and what the lemma has in its place."""
_UNCHANGED: Change = "", ""

_REGULAR = 0.75
"""If this share of the names with some tags change alike, a new one does too, or not at all."""
_INFLECTED = 0.5
"""If this share of the names with some tags differ from their lemma, a new one probably does."""
_MIN_NAMES, _MIN_SHARE = 2, 0.01
"""An ending that fewer of those names have is a slip, or is no name's ending."""
_ENDING_MARKS = ":'-"
"""They only join an ending to its word, as in `BBC:s` and `Ankara'da`, and so go with it."""


class NameEndings:
    """Judges a guessed lemma. `Kina` ends like a plural, but no name has lost its `a`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._changes_for = Remembered(self._changes_of_like_names)

    def checked(self, form: str, lemma: str, tags: Tags) -> str:
        """`lemma` in the right case if there is evidence for it, and otherwise `form`."""
        if not form.isalpha() and (sign := _lost_last_sign(form, lemma)):
            return lemma if sign in self._last_signs else form
        if tags[:1] == NAME:
            lemma = _with_evidence(form, lemma, self._changes_for[tags])
            if form[0].isupper() and lemma[0] == form[0].lower() and self._keeps_capitals:
                lemma = form[0] + lemma[1:]
        if lemma[-1] in _ENDING_MARKS and len(lemma) > 1:
            removed, added = _change(form, lemma)
            return lemma[:-1] if removed.isalpha() and not added else lemma
        return lemma

    def is_mistaken(self, letters: str, known_lemmas: Container[str]) -> bool:
        """Whether a capitalised word within a sentence is a name, although it is not tagged so.

        It is not if the `letters` of its guessed lemma are a known word. To end in one is not
        enough: many names do, as `Kungsgatan` and `Sovjetunionen`.
        """
        is_word = letters in known_lemmas or letters.lower() in known_lemmas
        return not is_word and self._capitals_mark_names

    def _changes_of_like_names(self, tags: Tags) -> Counter[Change]:
        """Of the names with these tags, or else with a subset of these features, or else all."""
        if tags in self._changes:
            return self._changes[tags]
        features, like = split_features(tags[2]).items(), Counter[Change]()
        for other, changes in self._changes.items():
            if other != NAME and other[2] != "_" and split_features(other[2]).items() <= features:
                like += changes
        return like or self._changes.get(NAME, like)

    @cached_property
    def _capitals_mark_names(self) -> bool:
        """Whether the words that are only ever capitalised are mostly names, unlike in German."""
        forms = self._lexicon.forms
        is_name = [
            tags[:1] == NAME
            for tags, lemmas in self._lexicon.entries
            for form in filter(str.istitle, lemmas)
            if form.lower() not in forms
        ]
        return 2 * sum(is_name) > len(is_name)

    @cached_property
    def _keeps_capitals(self) -> bool:
        names = (lemmas.items() for tags, lemmas in self._lexicon.entries if tags[:1] == NAME)
        kept = [lemma[0].isupper() for form, lemma in chain(*names) if lemma and form[0].isupper()]
        return 2 * sum(kept) > len(kept)

    @cached_property
    def _changes(self) -> dict[Tags, Counter[Change]]:
        """By all their tags, and for any `NAME`: how many names change in each way."""
        changes: dict[Tags, Counter[Change]] = defaultdict(Counter)
        for tags, lemmas in self._lexicon.entries:
            if tags[:1] == NAME:
                counted = Counter(_change(form, lemma) for form, lemma in lemmas.items() if lemma)
                changes[tags].update(counted)
                changes[NAME].update(counted)
        return dict(changes)

    @cached_property
    def _last_signs(self) -> set[str]:
        entries = (pair for _, lemmas in self._lexicon.entries for pair in lemmas.items())
        return {
            _lost_last_sign(form, lemma) for form, lemma in entries if lemma and not form.isalpha()
        }


def _with_evidence(form: str, lemma: str, seen: Counter[Change]) -> str:
    """The guessed `lemma` of a name, or a likelier one, if names like it changed as in `seen`."""
    change, names = _change(form, lemma), seen.total()
    if not seen or change == _UNCHANGED or seen[change] >= max(_MIN_NAMES, _MIN_SHARE * names):
        return lemma
    if seen[_UNCHANGED] > (1 - _INFLECTED) * names:
        return form
    [((ending, replacement), alike)] = seen.most_common(1)
    if alike < max(_MIN_NAMES, _REGULAR * names):
        return lemma
    stem = len(form) - len(ending)
    return form[:stem] + replacement if stem > 0 and form[stem:].lower() == ending else form


def _lost_last_sign(form: str, lemma: str) -> str:
    """The sign that ends `form`, as in `C++`, if `lemma` has fewer of it."""
    sign = form[-1]
    return sign if category(sign)[0] in "PS" and lemma.count(sign) < form.count(sign) else ""


def _change(form: str, lemma: str) -> Change:
    """What is left of each after their common start, in lower case."""
    form, lemma = form.lower(), lemma.lower()
    stem = len(form) if form == lemma else len(commonprefix([form, lemma]))
    return form[stem:], lemma[stem:]

"""The lemmas of the training data, by form and tags."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count, repeat
from operator import not_

import numpy as np

from jointud_plugin.coding.tags import Tags

_NO_ENTRIES: dict[str, str] = {}


@dataclass
class Lexicon:
    """Every form of the training data, with the tags and lemmas that it had."""

    entries: list[tuple[Tags, dict[str, str]]]
    """The forms seen with some tags, and their commonest lemma: empty if they have none."""
    by_style: dict[str, Lexicon] = field(default_factory=dict)
    """With several treebanks, each one's own entries for the forms that have several lemmas."""

    @classmethod
    def from_analyses(cls, analyses: Iterable[tuple[str, str, Tags]]) -> Lexicon:
        """From (form, lemma, tags), the commonest first. A lemma may be empty."""
        seen: dict[Tags, dict[str, str]] = {}
        for form, lemma, tags in analyses:
            forms = seen.setdefault(tags, {})
            forms[form] = forms.get(form) or lemma
        return cls(list(seen.items()))

    @classmethod
    def from_json(cls, entries: list, by_style: Mapping[str, list]) -> Lexicon:
        """From `entries`, and those of each style, after JSON has made lists of their tuples."""
        parts = {style: cls.from_json(part, {}) for style, part in by_style.items()}
        return cls([(tuple(tags), forms) for tags, forms in entries], parts)

    def look_up(self, forms: Sequence[str], tags: Sequence[Tags], style: str = "") -> list[str]:
        """The lemma of each word by all its tags, or by its UPOS if that settles it; else empty.

        What the treebank `style` says goes before what they all say together.
        """
        tables = map(self._by_tags.get, tags, repeat(_NO_ENTRIES))
        lemmas = list(map(dict.get, tables, forms, repeat("")))
        for index in compress(count(), map(not_, lemmas)):
            lemmas[index] = self._by_upos.get(tags[index][0], _NO_ENTRIES).get(forms[index], "")
        if preferred := self.by_style.get(style):
            disputed = list(compress(count(), map(preferred.forms.__contains__, forms)))
            answers = preferred.look_up([forms[i] for i in disputed], [tags[i] for i in disputed])
            for index, lemma in zip(disputed, answers, strict=True):
                lemmas[index] = lemma or lemmas[index]
        return lemmas

    def unseen(self, forms: Sequence[str]) -> np.ndarray:
        """For each word (N), whether its form is absent from the training data."""
        return np.array([form not in self.forms for form in forms])

    def analyses(self, form: str) -> Sequence[tuple[Tags, str]]:
        """Every (tags, lemma) that `form` had in training."""
        return self._by_form.get(form, ())

    @cached_property
    def forms(self) -> set[str]:
        """Every form of the training data."""
        return set().union(*(forms for _, forms in self.entries))

    @cached_property
    def _by_tags(self) -> dict[Tags, dict[str, str]]:
        return dict(self.entries)

    @cached_property
    def _by_upos(self) -> dict[str, dict[str, str]]:
        table: dict[str, dict[str, str]] = {}
        for tags, forms in self.entries:
            lemmas = table.setdefault(tags[0], {})
            varying = [form for form in forms.keys() & lemmas.keys() if forms[form] != lemmas[form]]
            lemmas.update(forms)
            lemmas.update(dict.fromkeys(varying, ""))
        return table

    @cached_property
    def _by_form(self) -> dict[str, list[tuple[Tags, str]]]:
        table: dict[str, list[tuple[Tags, str]]] = {}
        for tags, forms in self.entries:
            for form, lemma in forms.items():
                table.setdefault(form, []).append((tags, lemma))
        return table

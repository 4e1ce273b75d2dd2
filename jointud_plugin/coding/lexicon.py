"""The lemmas of the training data, by form and tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, repeat
from operator import not_

from jointud_plugin.coding.tags import Tags

_NO_ENTRIES: dict[str, str] = {}


@dataclass
class Lexicon:
    entries: list[tuple[Tags, dict[str, str]]]
    """The forms seen with some tags, and their commonest lemma: empty if they have none."""

    @classmethod
    def from_analyses(cls, analyses: Iterable[tuple[str, str, Tags]]) -> "Lexicon":
        """From (form, lemma, tags), the commonest first. A lemma may be empty."""
        seen: dict[Tags, dict[str, str]] = {}
        for form, lemma, tags in analyses:
            forms = seen.setdefault(tags, {})
            forms[form] = forms.get(form) or lemma
        return cls(list(seen.items()))

    def look_up(self, forms: Sequence[str], tags: Sequence[Tags]) -> list[str]:
        """The lemma of each word by all its tags, or by its UPOS if that settles it; else empty."""
        tables = map(self._by_tags.get, tags, repeat(_NO_ENTRIES))
        lemmas = list(map(dict.get, tables, forms, repeat("")))
        for index in compress(count(), map(not_, lemmas)):
            lemmas[index] = self._by_upos.get(tags[index][0], _NO_ENTRIES).get(forms[index], "")
        return lemmas

    def analyses(self, form: str) -> Sequence[tuple[Tags, str]]:
        """Every (tags, lemma) that `form` had in training."""
        return self._by_form.get(form, ())

    @cached_property
    def forms(self) -> set[str]:
        return set().union(*(forms for _, forms in self.entries))

    @cached_property
    def _by_tags(self) -> dict[Tags, dict[str, str]]:
        return dict(self.entries)

    @cached_property
    def _by_upos(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for tags, forms in self.entries:
            own = found.setdefault(tags[0], {})
            varying = [form for form in forms.keys() & own.keys() if forms[form] != own[form]]
            own.update(forms)
            own.update(dict.fromkeys(varying, ""))
        return found

    @cached_property
    def _by_form(self) -> dict[str, list[tuple[Tags, str]]]:
        found: dict[str, list[tuple[Tags, str]]] = {}
        for tags, forms in self.entries:
            for form, lemma in forms.items():
                found.setdefault(form, []).append((tags, lemma))
        return found

"""Choosing each word's lemma: from the lexicon, by copying, or from the decoder."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, filterfalse
from operator import eq, not_
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.characters import is_plain_word, plain
from jointud_plugin.coding.edits import Guesses, ScriptLabels
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.names import NAME, NameEndings
from jointud_plugin.coding.tags import Tags
from jointud_plugin.coding.words import MAX_CHARACTERS, WordCoder

_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]*://|www\.|mailto:|[^@\s]+@[^@\s]+\.\w")
_OPENERS = frozenset("\"'“”‘’«»„([:-–—.!?•")
"""After these a capital may only open a quotation or an item."""
_LETTER = re.compile(r"[^\W\d_]")


@dataclass
class LemmaCoder:
    """Decides which words go to the decoder, and which of its guesses are kept."""

    words: WordCoder
    lexicon: Lexicon
    use_lexicon: bool
    labels: ScriptLabels
    """Those of a decoder that predicts scripts; empty for any other."""

    def decode(
        self,
        forms: Sequence[str],
        tags: Sequence[Tags],
        guess: Callable[[list[int], list[str]], Guesses],
        style: str = "",
        sentence_starts: Container[int] = (0,),
    ) -> tuple[list[str], np.ndarray]:
        """Lemmas and their probabilities. `guess` gets the positions and letters of the rest."""
        lemmas = self.lexicon.look_up(forms, tags, style) if self.use_lexicon else [""] * len(forms)
        probabilities = np.ones(len(forms))
        rest = []
        for index in list(compress(count(), map(not_, lemmas))):
            lemmas[index] = form = forms[index]
            if len(form) <= MAX_CHARACTERS and is_plain_word(form) and not form.isupper():
                rest.append(index)
            elif lemma := self._settle(form, tags[index], style):
                lemmas[index] = lemma
            else:
                lemmas[index] = self.words.seen(form)
                rest.append(index)
        if not rest:
            return lemmas, probabilities

        texts = list(self.words.as_letters([lemmas[index] for index in rest]))
        guesses = guess(rest, texts)
        chosen = list(guesses.lemmas)
        if self.use_lexicon:
            self._prefer_known(chosen, guesses, [tags[index][0] for index in rest])
        checks_names = self.words.plain and self.use_lexicon
        is_best = list(map(eq, chosen, guesses.lemmas, strict=True))
        for word, (index, text, lemma) in enumerate(zip(rest, texts, chosen, strict=True)):
            if lemma == text:
                continue
            form, lemma = lemmas[index], lemma.strip()
            if lemma in ("", "_") or "  " in lemma or not self._is_harmless(text, lemma):
                is_best[word] = False
                continue
            lemmas[index] = composed = normalize("NFC", lemma)
            if checks_names and (form[0].isupper() or not form.isalpha()):
                is_inside = index not in sentence_starts and forms[index - 1] not in _OPENERS
                its_tags = (
                    self._tags_for_lemma(form, lemma, tags[index]) if is_inside else tags[index]
                )
                lemmas[index] = self._names.checked(form, composed, its_tags)
                is_best[word] &= lemmas[index] == composed
        # A lemma that was not the decoder's best has at most what that left over.
        best = guesses.probabilities
        probabilities[rest] = (
            best if all(is_best) else np.where(is_best, best, np.minimum(best, 1 - best))
        )
        return lemmas, probabilities

    def _tags_for_lemma(self, form: str, letters: str, tags: Tags) -> Tags:
        """The tags of a word within a sentence, or a name's if only they deny that it is one."""
        if tags[:1] == NAME or not form.istitle() or form.lower() == letters.lower():
            return tags
        known = self._known_lemmas.get(tags[0], ())
        return (*NAME, "", tags[2]) if self._names.is_mistaken(letters, known) else tags

    def _settle(self, form: str, tags: Tags, style: str) -> str:
        """The lemma of an unusual form, if it needs no decoder; otherwise empty."""
        if self.words.plain and self.use_lexicon:
            for spelling in self._other_spellings(form):
                if lemma := self.lexicon.look_up([spelling], [tags], style)[0]:
                    return lemma
        is_verbatim = len(form) > MAX_CHARACTERS or self._is_verbatim(form)
        return self._as_written(form) if is_verbatim else ""

    def _other_spellings(self, form: str) -> list[str]:
        """The form without its typography or its capitals."""
        seen = plain(form)
        spellings = [seen, seen.lower(), seen.capitalize()] if seen.isupper() else [seen]
        if not seen.isalnum():
            spellings += [self._typographic[s] for s in spellings if s in self._typographic]
        return [spelling for spelling in spellings if spelling != form]

    def _prefer_known(self, lemmas: list[str], guesses: Guesses, upos: Sequence[str]) -> None:
        """Replace each lemma that training never saw by the best alternative that it did."""
        known = self._known_lemmas
        for word, lemma in guesses.alternatives:
            if lemma in (with_upos := known.get(upos[word], ())) and lemmas[word] not in with_upos:
                lemmas[word] = lemma

    def _is_harmless(self, text: str, lemma: str) -> bool:
        """Whether `lemma` has the digits and the unseen characters that `text` has."""
        fixed = self._fixed_characters
        if not fixed.search(text + lemma):
            return True
        return fixed.findall(text.lower()) == fixed.findall(lemma.lower())

    def _as_written(self, form: str) -> str:
        """The form, and a number in the digits that the treebank's lemmas use."""
        return form.translate(self._digits) if self._digits and not _LETTER.search(form) else form

    @cached_property
    def _digits(self) -> dict[int, int]:
        """What each digit usually becomes in a lemma, if the treebank has several kinds."""
        has_other_digits = any(c.isdecimal() and not c.isascii() for c in self.words.alphabet)
        if not (self.words.plain and self.use_lexicon and has_other_digits):
            return {}
        pairs = Counter(
            pair
            for _, lemmas in self.lexicon.entries
            for form, lemma in lemmas.items()
            if form.isdecimal()
            and lemma.isdecimal()
            and list(map(int, form)) == list(map(int, lemma))
            for pair in zip(form, lemma, strict=True)
        )
        return {ord(old): ord(new) for (old, new), _ in reversed(pairs.most_common())}

    def _is_verbatim(self, form: str) -> bool:
        """Addresses, and new numbers and symbols, are their own lemma."""
        if _LETTER.search(form):
            return _ADDRESS.match(form) is not None
        return form not in self.lexicon.forms

    @cached_property
    def _known_lemmas(self) -> dict[str, set[str]]:
        """By UPOS, as letters."""
        by_upos: dict[str, set[str]] = {}
        for tags, forms in self.lexicon.entries:
            by_upos.setdefault(tags[0], set()).update(filter(None, forms.values()))
        return {upos: set(map(self.words.letters, lemmas)) for upos, lemmas in by_upos.items()}

    @cached_property
    def _typographic(self) -> dict[str, str]:
        """The treebank's words that have typography of their own, such as `l’`, by their view."""
        odd = (form for form in self.lexicon.forms if not form.isalnum() and _LETTER.search(form))
        return {plain(form): form for form in sorted(odd) if plain(form) != form}

    @cached_property
    def _names(self) -> NameEndings:
        return NameEndings(self.lexicon)

    @cached_property
    def _fixed_characters(self) -> re.Pattern[str]:
        changeable = "".join(filterfalse(str.isdecimal, self.words.alphabet))
        return re.compile(f"[^\\0{re.escape(changeable)}]")
